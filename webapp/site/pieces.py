"""Write each slot's label and body, and gather what else needs the text of every diff."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, cast

from markupsafe import Markup
from msgspec import Struct

from indexer.index.rows import FileRow, MailRow, Result, Row
from indexer.index.snapshot import Snapshot
from indexer.limits import MEGABYTE
from indexer.search.plan.row_text import SIDES, RowText
from indexer.search.present.results import archive_url, mail_body, result_view
from indexer.terms.mentions import mask_addresses
from indexer.terms.names import fold, names
from indexer.terms.paths import known_part, segment_runs
from webapp.diffs.render import LONGEST_LINE, PLAIN, UNNUMBERED, render_diff
from webapp.site.page import macros
from webapp.site.shards import Extent, Series, Shards
from webapp.site.terms import ResolvedTerms, dotted_names

# Bytes in a shard. A page of results loads many shards of labels and few of bodies.
LABEL_SHARD = 80_000
BODY_SHARD = 400_000
# A browser stalls on a table much longer than this.
LONGEST_DIFF = 2 * MEGABYTE
# Of each stretch of results, so many of the commonest spellings are counted.
COUNTED_SPELLINGS = 5000

_KEYWORD = re.compile(r"[(, ]([a-z_]\w*+)=(?!=)")
_CHAIN = re.compile(r"(?<![\w.])[A-Za-z]\w*+(?:\.[A-Za-z]\w*+)++")
_PROSE = Markup("<pre class=prose>{}</pre>")
_TOO_LONG = Markup(
    "<p class=no-lines>The rest of this diff is searched, but is too long to show here.</p>"
)


class Body(NamedTuple):
    """What is shown of a slot, and what else quoted text is sought in."""

    html: str
    subject: str
    paths: tuple[str, ...]
    is_abridged: bool  # some of the text that the app searches is not here


class Written(Struct):
    labels: list[Extent]
    bodies: list[Extent]
    spellings: Counter[str]  # how many file diffs of source code have each, as `spellings` gives


def write_pieces(
    snapshot: Snapshot, shards: Shards, scratch: Path, start: int, covers: list[int]
) -> Written:
    """Write the pieces of consecutive results, the first of which has the slot `start`."""
    labels = Series(shards, "labels", LABEL_SHARD, start)
    bodies = Series(shards, "bodies", BODY_SHARD, start)
    used: Counter[str] = Counter()
    with closing(ResolvedTerms(scratch)) as resolved:
        for result in cast("list[Result]", snapshot.records(covers)):
            rows = list(zip(result.rows, snapshot.rows(result.rows), strict=True))
            for label, body in _pieces(snapshot, result, rows):
                labels.add(str(label))
                bodies.add(body)
            for number, row in rows:
                texts = RowText(snapshot, row)
                sides = {side: "\n".join(texts.at(side)) for side in SIDES}
                for side, lines in sides.items():
                    resolved.add(f"{side}-dotted", dotted_names(lines), number)
                _resolve_paths(snapshot, resolved, result, number, row)
                if isinstance(row, FileRow) and not row.generated:
                    used.update(spellings(row.path, sides["removed"]))
                    if row.path.endswith(".py"):
                        used.update(set(_CHAIN.findall(sides["added"])))
    commonest = sorted(used.items(), key=lambda each: (-each[1], each[0]))[:COUNTED_SPELLINGS]
    return Written(labels.close(), bodies.close(), Counter(dict(commonest)))


def spellings(path: str, code: str) -> set[str]:
    """Return the names in some code, and each of Python's keyword arguments as `name=`."""
    keywords = _KEYWORD.findall(code) if path.endswith(".py") else []
    return names(code) | {f"{name}=" for name in keywords}


def _resolve_paths(
    snapshot: Snapshot, resolved: ResolvedTerms, result: Result, number: int, row: Row
) -> None:
    for path in row.paths:
        resolved.add("file", [fold(known_part(path))], number)
        if snapshot.flagged("shortened") and (
            whole := snapshot.paths.completed(result.repo or "", path)
        ):
            resolved.add("file", [fold(known_part(whole))], number)
            resolved.add("path", segment_runs(whole), number)


def _pieces(
    snapshot: Snapshot, result: Result, rows: list[tuple[int, Row]]
) -> Iterator[tuple[str, Body]]:
    """The label and body of the result's own slot, and then of each row's."""
    label = macros("labels.html")
    view = result_view(snapshot, result, rows, len(rows))
    message = mask_addresses(result.text.partition("\n")[2].strip("\n"))
    html = str(message and _PROSE.format(message))
    yield label["result"](view, archive_url(result)), Body(html, view.subject, (), False)
    for (_, row), seen in zip(rows, view.mails or view.files, strict=True):
        if isinstance(row, FileRow):
            diff = snapshot.text(row.diff) if row.diff else ""
            body = Body(_diff(diff, row), "", row.paths, _is_abridged(diff, row))
            yield label["file"](seen), body
        else:
            body = Body(_mail(snapshot, row), mask_addresses(row.subject), row.paths, False)
            yield label["mail"](seen), body


def _mail(snapshot: Snapshot, mail: MailRow) -> str:
    return "".join(
        _diff(text, file) if file else _PROSE.format(text.strip("\n"))
        for text, file in mail_body(snapshot, mail)
        if text.strip()
    )


def _diff(text: str, file: FileRow) -> str:
    is_long = len(text) > LONGEST_DIFF
    shown = text[: text.rfind("\n", 0, LONGEST_DIFF) + 1] if is_long else text
    # Numbers pack badly, so the page counts the lines itself, unless some are left out.
    table = render_diff(shown, file, PLAIN if file.is_markup else UNNUMBERED)
    return str(table + _TOO_LONG if is_long else table)


def _is_abridged(diff: str, file: FileRow) -> bool:
    longest = max(map(len, diff.split("\n")))
    return file.is_markup or len(diff) > LONGEST_DIFF or longest > LONGEST_LINE
