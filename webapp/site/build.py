"""Export the site."""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from heapq import merge
from operator import itemgetter
from pathlib import Path

import numpy as np
from jinja2 import Environment
from markupsafe import Markup

from indexer.errors import BadInput
from indexer.export.output import new_folder
from indexer.export.selection import Selection
from indexer.formatting import iso_time
from indexer.index.bitmaps import Numbers, ranges
from indexer.index.rows import NO_TIME, FileRow, MailRow, Result, Row
from indexer.index.snapshot import Snapshot
from indexer.limits import MEGABYTE
from indexer.progress import Progress, no_progress, tracked
from indexer.search.present.results import archive_url, mail_body, result_view
from indexer.status import shortfall
from indexer.terms.generated import CUT_OFF
from indexer.terms.mentions import MIN_ID_LENGTH, mask_addresses
from indexer.terms.names import NAME, fold
from indexer.terms.paths import MAX_RUN_SEGMENTS
from indexer.terms.scripts import UNSPACED
from webapp.diffs.render import render_diff
from webapp.site.shards import Series, Shards
from webapp.site.terms import DOTTED_FIELDS, MAX_DOTTED_NAMES, ResolvedTerms, write_field
from webapp.templating import STATIC, create_templates

INDEX_FIELDS = ("word", "added", "removed", "documents", "path", "author")
REFERENCE_FIELDS = ("id", "mention", "number")
# Characters in a shard. A page of results loads many shards of labels and few of bodies.
LABEL_SHARD = 80_000
BODY_SHARD = 400_000

_HERE = Path(__file__).parent
_MARKER = "patchtrail-site.txt"
_OURS = re.compile(
    rf"index\.html|{re.escape(_MARKER)}|assets/(style\.css|icon\.svg|site\.css|(load|find|page)\.js)"
    r"|data/(site|times|[a-z-]+/(index|[0-9]+))\.js|(.*/)?(\.DS_Store|Thumbs\.db|desktop\.ini)"
)

# A browser stalls on a table much longer than this.
LONGEST_DIFF = 2 * MEGABYTE

_PROSE = Markup("<pre class=prose>{}</pre>")
_TOO_LONG = Markup(
    "<p class=no-lines>The rest of this diff is searched, but is too long to show here.</p>"
)


def export_site(
    snapshot: Snapshot,
    out: Path,
    query: str = "",
    *,
    force: bool = False,
    progress: Progress = no_progress,
) -> int:
    """Write the matching results, each with all its files, and return how many there are."""
    check = partial(_check_replaceable, out, force)
    check()
    selection = Selection(snapshot, query)
    ordinals = np.sort(np.array(selection.ordinals, np.intp))
    templates = create_templates(_HERE / "templates")
    stamp = os.urandom(6).hex()
    with new_folder(out, check) as root:
        shards = Shards(root / "data", stamp)
        with closing(ResolvedTerms(snapshot, root / "terms.sqlite")) as resolved:
            _write_pieces(shards, snapshot, ordinals, templates, resolved, progress)
            _write_terms(shards, snapshot, ordinals, resolved, progress)
        _write_layout(shards, snapshot, ordinals)
        facts = {"query": selection.query, "notes": shortfall(snapshot).notes()}
        _write_page(root, templates, stamp=stamp, results=len(ordinals), **facts)
    return len(ordinals)


def _check_replaceable(out: Path, force: bool) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise BadInput(f"{out} is a file, and a site is a folder. Choose another name.")
    if Path.cwd().is_relative_to(out.resolve()):
        raise BadInput(f"{out} is, or holds, the current folder. Name a new folder.")
    if not any(out.iterdir()):
        return
    if not (out / _MARKER).is_file():
        raise BadInput(f"{out} is not an earlier site, so not even --force replaces it.")
    for path in out.rglob("*"):
        name = path.relative_to(out).as_posix()
        if (path.is_symlink() or not path.is_dir()) and not _OURS.fullmatch(name):
            raise BadInput(f"{out} holds {name}, which is no part of a site. Move that away first.")
    if not force:
        raise BadInput(f"{out} exists. Use --force to replace it.")


def _write_pieces(
    shards: Shards,
    snapshot: Snapshot,
    ordinals: Numbers,
    templates: Environment,
    resolved: ResolvedTerms,
    progress: Progress,
) -> None:
    pieces = Pieces(snapshot, templates)
    labels, bodies = Series(shards, "labels", LABEL_SHARD), Series(shards, "bodies", BODY_SHARD)
    for ordinal in tracked(ordinals.tolist(), progress, "Writing diffs"):
        result = snapshot.result(ordinal)
        rows = snapshot.rows(result.rows)
        for label, body in pieces.of(result, rows):
            labels.add(label)
            bodies.add(body)
        for number, row in zip(result.rows, rows, strict=True):
            resolved.add(result, number, row)
    labels.close()
    bodies.close()


def _write_terms(
    shards: Shards,
    snapshot: Snapshot,
    ordinals: Numbers,
    resolved: ResolvedTerms,
    progress: Progress,
) -> None:
    layout = snapshot.layout
    counts = layout.count[ordinals].astype(np.int64)
    own = np.cumsum(counts + 1) - counts - 1
    slots = np.full(len(layout.ordinal_of), -1, np.int32)
    slots[layout.cover[ordinals]] = own
    slots[ranges(layout.first[ordinals], counts)] = ranges(own + 1, counts)
    fields = [*INDEX_FIELDS, *DOTTED_FIELDS, *REFERENCE_FIELDS]
    for field in tracked(fields, progress, "Writing terms"):
        indexed = ((term, r.to_array().tobytes()) for term, r in snapshot.postings.entries(field))
        write_field(
            shards, field, merge(indexed, resolved.entries(field), key=itemgetter(0)), slots
        )


def _write_layout(shards: Shards, snapshot: Snapshot, ordinals: Numbers) -> None:
    layout = snapshot.layout
    facts = {
        "counts": layout.count[ordinals].tolist(),
        "categories": layout.category[ordinals].tolist(),
        "cutOff": CUT_OFF,
        "minIdLength": MIN_ID_LENGTH,
        "maxSegments": MAX_RUN_SEGMENTS,
        "maxDottedNames": MAX_DOTTED_NAMES,
    }
    shards.write("site", facts | _alphabet())
    shards.write("times", [None if t == NO_TIME else t for t in layout.time[ordinals].tolist()])


@cache
def _alphabet() -> dict[str, object]:
    """What a name is made of, and how it folds. A browser may know another Unicode version."""
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    pairs = zip(everything, fold(everything), strict=True)
    return {
        "letters": [(run.start(), run.end() - 1) for run in NAME.finditer(everything)],
        "unspaced": UNSPACED,
        "folded": {letter: folded for letter, folded in pairs if letter != folded},
    }


def _write_page(root: Path, templates: Environment, **facts: object) -> None:
    (root / "assets").mkdir()
    for asset in [STATIC / "style.css", STATIC / "icon.svg", *(_HERE / "static").iterdir()]:
        shutil.copyfile(asset, root / "assets" / asset.name)
    page = templates.get_template("site.html").render(
        assets="assets/", home="#", exported=iso_time(int(time.time())), **facts
    )
    (root / "index.html").write_text(page, encoding="utf-8", errors="replace")
    (root / _MARKER).write_text("Open index.html. `patchtrail export` made this folder.\n")


class Pieces:
    def __init__(self, snapshot: Snapshot, templates: Environment) -> None:
        self._snapshot = snapshot
        self._labels = vars(templates.get_template("labels.html").module)

    def of(self, result: Result, rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
        """The label and body of the result's own slot, and then of each row's."""
        numbered = list(zip(result.rows, rows, strict=True))
        view = result_view(self._snapshot, result, numbered, len(rows))
        message = mask_addresses(result.text.partition("\n")[2].strip("\n"))
        yield self._labels["result"](view, archive_url(result)), message and _PROSE.format(message)
        for row, seen in zip(rows, view.mails or view.files, strict=True):
            if isinstance(row, FileRow):
                diff = self._snapshot.text(row.diff) if row.diff else ""
                yield self._labels["file"](seen), _diff(diff, row)
            else:
                yield self._labels["mail"](seen), self._mail(row)

    def _mail(self, mail: MailRow) -> str:
        return "".join(
            _diff(text, file) if file else _PROSE.format(text.strip("\n"))
            for text, file in mail_body(self._snapshot, mail)
            if text.strip()
        )


def _diff(text: str, file: FileRow) -> Markup:
    is_long = len(text) > LONGEST_DIFF
    shown = text[: text.rfind("\n", 0, LONGEST_DIFF) + 1] if is_long else text
    table = render_diff(shown, file)
    return table + _TOO_LONG if is_long else table
