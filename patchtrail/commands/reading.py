"""Commands that answer questions."""

from collections.abc import Iterable

import click

from indexer.folder import DataFolder
from indexer.limits import LISTED_SYMBOLS, MAX_CHECKED_TEXT, MEGABYTE
from patchtrail.failures import FAILED
from patchtrail.terminal import print_json, read_input, tell

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(min=0, max=10**9),
    default=20,
    metavar="N",
    show_default=True,
    help="How many results to list; 0 lists every result and file.",
)
@click.option("--facets", is_flag=True, help="Count by month, repository, author and directory.")
@json_option
@click.pass_obj
def search(
    folder: DataFolder, query: tuple[str, ...], limit: int, facets: bool, as_json: bool
) -> None:
    """Search commits and discussions.

    \b
    patchtrail search 'symbol:relax_vm date:2025-06'
    patchtrail search 'removed:"class Integer" path:include/'
    patchtrail search 'kv_cache -path:tests/ author:chen'
    python old.py 2>&1 | patchtrail search -
    """
    from indexer.answers import search
    from patchtrail import printing
    from patchtrail.commands.history import answer_lines
    from patchtrail.opening import open_index

    text = read_input() if query == ("-",) else " ".join(query)
    snapshot = open_index(folder)
    effort = MAX_CHECKED_TEXT if facets else 4 * MEGABYTE
    response = search(snapshot, text, limit=limit, facets=facets, with_answer=True, effort=effort)
    if as_json:
        print_json(response)
    else:
        if response.answer:
            _print([*answer_lines(response.answer), ""])
        for result in response.results:
            _print(printing.result_lines(result))
        if response.facets:
            _print(printing.facet_lines(response.facets))
        tell(printing.summary(response))
    if snapshot.is_empty and not snapshot.backlog():
        tell(f"There is no mail in {folder.root} yet. Run `patchtrail crawl` or `import`.")
    if response.stopped:
        raise SystemExit(FAILED)


@click.command()
@click.argument("id_prefix", metavar="ID")
@click.option("--stat", is_flag=True, help="List the files without their diffs.")
@click.option(
    "--symbols",
    type=click.IntRange(min=0, max=10**9),
    default=LISTED_SYMBOLS,
    metavar="N",
    show_default=True,
    help="How many symbols to list for each kind of change.",
)
@json_option
@click.pass_obj
def show(folder: DataFolder, id_prefix: str, stat: bool, symbols: int, as_json: bool) -> None:
    """Show one commit or thread, by any unique prefix of its id."""
    from indexer.answers import changed_symbols, files_of, find_result, related, show, whole_view
    from patchtrail import printing
    from patchtrail.opening import open_index

    snapshot = open_index(folder)
    result = find_result(snapshot, id_prefix)
    if as_json:
        print_json(show(snapshot, result, symbols=symbols))
        return
    view = whole_view(snapshot, result)
    _print(printing.whole_result_lines(view, related(snapshot, result)))
    if groups := changed_symbols(snapshot, result, view.files, symbols):
        _print(printing.symbol_lines(groups))
    for file in [] if stat else files_of(snapshot, result):
        if file.diff:
            _print(["", *printing.diff_lines(snapshot.text(file.diff))])


def _print(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines))
