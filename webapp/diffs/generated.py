"""Read the diff of a generated page as a change in what a visitor sees."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from indexer.index.rows import FileRow
from indexer.parse.hunks import Hunk, Line, changed_text
from indexer.terms.markup import visible_text

# Numbers with their units, addresses, hashes, temporary names and the node names of graphs.
_VOLATILE = re.compile(
    r"\b(?:0x[0-9a-f]++|[0-9a-f]{7,}+(?<![a-f]{7})(?:(?:-[0-9a-f]{4,12}){4})?"
    r"|\d++(?:e-?\d++|[mun]?s|[kMG]i?B?)?|tmp\w{8}|[Nn]ode\d++)\b"
)
# What comes and goes with them: a minus sign, and the blocks of a progress bar.
_AROUND_NUMBERS = re.compile(r"(?<!\w)-(?=0)|[█-▏]")


def visible_hunks(hunks: Sequence[Hunk]) -> list[Hunk]:
    """Without markup, and without the lines and hunks in which nothing visible changed."""
    seen = (Hunk(hunk.header, "", list(_visible_lines(hunk.lines))) for hunk in hunks if hunk.lines)
    return [hunk for hunk in seen if any(line.sign != " " for line in hunk.lines)]


def _visible_lines(lines: Sequence[Line]) -> Iterator[Line]:
    texts = visible_text("\n".join(line.text for line in lines)).split("\n")
    shown = [
        Line(line.sign, " ".join(text.split()), line.old, line.new)
        for line, text in zip(lines, texts, strict=True)
        if text.strip() and line.sign != "\\"
    ]
    for _, run in groupby(shown, key=lambda line: line.sign == " "):
        block = list(run)
        removed, added = ([line for line in block if line.sign == sign] for sign in "-+")
        if not removed or len(removed) != len(added):
            yield from block
            continue
        for same, group in groupby(zip(removed, added, strict=True), _reads_the_same):
            pairs = list(group)
            if same:
                yield from (Line(" ", new.text, old.old, new.new) for old, new in pairs)
            else:
                yield from (pair[side] for side in (0, 1) for pair in pairs)


def _reads_the_same(pair: tuple[Line, Line]) -> bool:
    return pair[0].text == pair[1].text


def is_noise(diff: str, file: FileRow) -> bool:
    """Whether a generated file changed only in timings, hashes, coordinates or markup."""
    if not file.generated or file.status not in ("modified", None) or file.binary or file.cut:
        return False
    removed, added = changed_text(diff)
    if _steady_text(removed, file) == _steady_text(added, file):
        return True
    # Where a page lost its indents, context that begins with a dash looks removed. If each line
    # that the diffstat counts is accounted for, the other such lines must be context.
    if not (file.lossy and file.removed == file.added == added.count("\n") + 1):
        return False
    old, new = ([_steady_text(line, file) for line in s.split("\n")] for s in (removed, added))
    unmatched = iter(old)
    return all(line in unmatched for line in new)


def _steady_text(lines: str, file: FileRow) -> str:
    text = _VOLATILE.sub("0", visible_text(lines) if file.is_markup else lines)
    words = _AROUND_NUMBERS.sub("", text).split()
    # The order of a drawing's labels is a matter of layout.
    return "".join(sorted(words) if file.path.endswith(".svg") else words)
