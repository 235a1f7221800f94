"""The `changes` command."""

import click

from indexer.folder import DataFolder
from patchtrail.terminal import plain, print_json, tell


@click.command()
@click.argument("range_", metavar="A..B")
@click.option("--repo", metavar="NAME", help="The repository. Default: the largest that has both.")
@click.option(
    "--path", metavar="P", help="Only what is in this file, directory, glob, module or header."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_obj
def changes(
    folder: DataFolder, range_: str, repo: str | None, path: str | None, as_json: bool
) -> None:
    """List how the public API differs between two revisions, as Markdown.

    Each is a release, branch, commit or date. Without B, it is the default branch.

    \b
    patchtrail changes v0.25.0..v0.26.0
    patchtrail changes 0.26.. --path include/tvm/runtime
    """
    from indexer import answers
    from indexer.upgrade.changes.markdown import markdown
    from patchtrail.opening import open_code

    from_, dots, to = range_.partition("..")
    if not (from_ and dots) or to.startswith(".") or ".." in to:
        raise click.UsageError(f"{range_} is no range. Write it like v0.25.0..v0.26.0 or v0.26.0..")
    found = answers.changes(open_code(folder), from_, to or None, repo=repo, path=path)
    if path and not (found.changes or found.unknown):
        tell(f"Nothing under {path} has changed, or there is no such path or module.")
    if as_json:
        print_json(found)
    else:
        click.echo(plain("\n".join(markdown(found))))
