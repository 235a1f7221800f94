"""The `check` command."""

from pathlib import Path

import click

from indexer.folder import DataFolder
from patchtrail.failures import FAILED
from patchtrail.terminal import print_json, tell


@click.command()
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(path_type=Path, readable=False),
)
@click.option(
    "--from",
    "from_",
    metavar="REV",
    help="The revision that the code works with. What had gone by then is not reported.",
)
@click.option(
    "--to",
    metavar="REV",
    help="A release, branch, commit or date to check against. Default: the default branch.",
)
@click.option("--repo", metavar="NAME", help="The repository. Default: the largest that has --to.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "sarif", "github"]),
    help="Text for people, SARIF, or annotations for GitHub Actions. Default: text.",
)
@click.option("--all", "in_full", is_flag=True, help="List every use, and not only the first few.")
@click.option("--unknown", is_flag=True, help="List the uses that could not be decided too.")
@click.option("--diff", is_flag=True, help="Print the verified renames as a patch for git apply.")
@click.option("--fix", is_flag=True, help="Make the verified renames, and report what is left.")
@click.pass_obj
def check(
    folder: DataFolder,
    paths: tuple[Path, ...],
    from_: str | None,
    to: str | None,
    repo: str | None,
    as_json: bool,
    form: str | None,
    in_full: bool,
    unknown: bool,
    diff: bool,
    fix: bool,
) -> None:
    """Find what in your Python and C++ breaks at a revision, and what to write.

    The code is read, never run. The exit status is 1 if something breaks or could not be read.

    \b
    patchtrail check . --to v0.26.0
    patchtrail check python/ cpp/ --fix
    """
    from indexer import answers
    from patchtrail import check_formats
    from patchtrail.opening import open_code

    if as_json + bool(form) + diff > 1:
        raise click.UsageError("Give only one of --json, --format and --diff.")
    done = answers.check(open_code(folder), paths, from_=from_, to=to, repo=repo)
    if diff:
        click.echo(done.patch(), nl=False)
    if fix:
        done.fix()
    report = done.report
    if as_json:
        print_json(report)
    elif form == "sarif":
        print_json(check_formats.sarif(report))
    elif form == "github":
        click.echo("".join(f"{line}\n" for line in check_formats.annotations(report)), nl=False)
    elif not diff:
        click.echo(
            "".join(f"{line}\n" for line in check_formats.text(report, in_full, unknown)), nl=False
        )
    for skipped in report.skipped:
        tell(f"Skipped {skipped.path}: {skipped.reason}")
    if not as_json:
        click.echo(check_formats.summary(report, to), err=diff or form == "sarif")
    if report.has_failed:
        raise SystemExit(FAILED)
