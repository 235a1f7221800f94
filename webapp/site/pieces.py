"""Write each slot's label and body, and gather the dotted names of every text."""

from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import NamedTuple, cast

from msgspec import Struct

from indexer.index.rows import FileRow, MailRow, Result, Row
from indexer.index.snapshot import Snapshot
from indexer.limits import MEGABYTE
from indexer.parse.hunks import plain_hunks, read_hunks, sides_of
from indexer.search.plan.row_text import SIDES
from indexer.search.present.results import archive_url, mail_body, result_view
from indexer.search.views import FileView
from indexer.terms.generated import visible_text
from indexer.terms.mentions import mask_addresses
from webapp.diffs.colour import LANGUAGES, language_of
from webapp.diffs.generated import visible_hunks
from webapp.diffs.render import file_note
from webapp.site.page import macros
from webapp.site.shards import Extent, Series, Shards
from webapp.site.terms import ResolvedTerms, dotted_names

# Bytes in a shard. A page of results loads many shards of labels and few of bodies.
LABEL_SHARD = 80_000
BODY_SHARD = 250_000
# A browser stalls on a table much longer than this.
LONGEST_DIFF = 2 * MEGABYTE


class Diff(Struct, omit_defaults=True, rename="camel", gc=False):
    """One file's diff, for diff.js to show."""

    hunks: str  # as `plain_hunks` gives them, or the visible text of a generated page
    note: str = ""
    language: int | None = None  # its place in `LANGUAGES`
    numbers: list[tuple[int | None, int | None]] | None = None  # of each line, if some are left out
    is_long: bool = False  # its end is left out


class Body(NamedTuple):
    """What is shown of a slot, and what else quoted text is sought in."""

    parts: list[str | Diff]  # prose and diffs
    subject: str
    paths: tuple[str, ...]


class Written(Struct):
    labels: list[Extent]
    bodies: list[Extent]


def write_pieces(
    snapshot: Snapshot, shards: Shards, scratch: Path, start: int, covers: list[int]
) -> Written:
    """Write the pieces of consecutive results, the first of which has the slot `start`."""
    labels = Series(shards, "labels", LABEL_SHARD, start)
    bodies = Series(shards, "bodies", BODY_SHARD, start)
    with closing(ResolvedTerms(scratch)) as resolved:
        results = cast("list[Result]", snapshot.records(covers))
        for cover, result in zip(covers, results, strict=True):
            rows = list(zip(result.rows, snapshot.rows(result.rows), strict=True))
            for label in _labels(snapshot, result, rows):
                labels.add(str(label))
            text = mask_addresses(result.text)
            _add_message(resolved, cover, text)
            message = text.partition("\n")[2].strip("\n")
            bodies.add(Body([message] if message else [], mask_addresses(result.subject), ()))
            for number, row in rows:
                bodies.add(_body(snapshot, resolved, number, row))
    return Written(labels.close(), bodies.close())


def _labels(snapshot: Snapshot, result: Result, rows: list[tuple[int, Row]]) -> Iterator[str]:
    """The label of the result's own slot, and then of each row's."""
    label = macros("labels.html")
    view = result_view(snapshot, result, rows, len(rows))
    yield label["result"](view, archive_url(result))
    yield from map(label["mail"], view.mails) if view.mails else map(_file_label, view.files)


def _file_label(file: FileView) -> str:
    paths = f"{file.old_path} → {file.path}" if file.old_path else file.path
    facts = file.status, file.added, file.removed, file.path_inferred, file.cut, file.has_diff
    return f"<span class=path>{escape(paths)}</span>{_file_tags(*facts)}"


@lru_cache(maxsize=20_000)
def _file_tags(*facts: object) -> str:
    """A template is slow for millions of files, but few of them differ in more than their path."""
    return str(macros("labels.html")["file_tags"](*facts))


def _body(snapshot: Snapshot, resolved: ResolvedTerms, number: int, row: Row) -> Body:
    def diff(text: str, file: FileRow) -> Diff:
        hunks = plain_hunks(text)
        for reading in (visible_text(hunks), hunks) if file.is_markup else (hunks,):
            for side, lines in zip(SIDES, sides_of(reading), strict=True):
                resolved.add(f"{side}-dotted", dotted_names(lines), number)
        return diff_to_show(text, hunks, file)

    if not isinstance(row, MailRow):
        return Body([diff(snapshot.text(row.diff) if row.diff else "", row)], "", row.paths)
    subject, stretches = mask_addresses(row.subject), mail_body(snapshot, row)
    _add_message(resolved, number, "".join([subject, "\n", *(text for text, _ in stretches)]))
    parts = [diff(t, file) if file else t.strip("\n") for t, file in stretches if t.strip()]
    return Body(parts, subject, row.paths)


def _add_message(resolved: ResolvedTerms, number: int, text: str) -> None:
    # In prose, a name may run over the end of a line.
    resolved.add("message-dotted", dotted_names(text.replace("\n", " ")), number)


def diff_to_show(text: str, hunks: str, file: FileRow) -> Diff:
    """Return what the site shows of a file's diff, given its text and its `plain_hunks`."""
    diff = Diff(hunks.removesuffix("\n"), is_long=len(hunks) > LONGEST_DIFF)
    if diff.is_long:
        diff.hunks = hunks[: hunks.rfind("\n", 0, LONGEST_DIFF)]
    if file.is_markup:
        lines: list[str] = []
        diff.numbers = []
        for hunk in visible_hunks(read_hunks(diff.hunks)):
            lines += hunk.header, *(line.sign + line.text for line in hunk.lines)
            diff.numbers += ((line.old, line.new) for line in hunk.lines)
        diff.hunks = "\n".join(["", *lines])
    elif language := language_of(file.path):
        diff.language = LANGUAGES.index(language)
    diff.note = file_note(text, file, has_lines=bool(diff.hunks), visible=file.is_markup)
    return diff
