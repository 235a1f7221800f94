"""Read the diff of a generated page as a change in what a visitor sees."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

from msgspec.structs import replace

from indexer.answers import FileRow
from indexer.parse.diff import CUT_MARK, before_shortening
from indexer.parse.hunks import Hunk, Line, changed_blocks, read_hunks
from indexer.terms.generated import visible_text

# "unknown": nothing changed in the part that the mailer left.
Verdict = Literal["changed", "noise", "unknown"]

# What is left of a tag or an entity that the mailer cut.
_BROKEN_END = re.compile(r"(?:</?\w*|&#?\w*)$")
_TOKEN = re.compile(r"\w+|\S")
_MOST_TOKENS = 500
# How far ahead a removed line's twin is sought among the added ones.
_FARTHEST_TWIN = 50

_CLOCK = r"\d++(?::\d\d)++(?:\.\d++)?"
# What differs from one build to the next. Other numbers, such as versions and defaults, count.
_VOLATILE = re.compile(
    rf"""\b(?: 0x[0-9a-f]++ | [0-9a-f]{{7,}}+(?<![a-f]{{7}})(?:(?:-[0-9a-f]{{4,12}}){{4}})?
             | tmp\w{{8}} | [Nn]ode\d++ | {_CLOCK}
             | \d++(?:\.\d*+)?e[-+]?\d++ | \d++\.\d{{3,}}+ | \d++(?:\.\d++)?(?=%)
             | \d++(?:\.\d++)?\ ?(?:[mun]?s|seconds|minutes|[kMG]i?B?(?:/s)?|it/s)
             | (?:(?<=\.h:)|(?<=line\ ))\d++
         )\b""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"\d++(?:\.\d*+)?")
_LETTER = re.compile(r"[^\W\d]")
_LINE_NUMBER = re.compile(r"^\d++")
# What comes and goes with numbers: a minus sign, and the blocks of a progress bar.
_AROUND_NUMBERS = re.compile(r"(?<!\w)-(?=0)|[█-▏]")


def visible_hunks(hunks: Sequence[Hunk]) -> list[Hunk]:
    """Return the hunks without markup, leaving out those with no known visible change.

    A line that the mailer shortened keeps its mark, and is compared only as far as both sides go.
    """
    seen = (Hunk(hunk.header, "", _compared(hunk.lines, markup=True)) for hunk in hunks)
    return [hunk for hunk in seen if any(line.sign != " " for line in hunk.lines)]


def _compared(lines: Sequence[Line], *, markup: bool) -> list[Line]:
    shown = (replace(line, text=_text(line.text, markup)) for line in lines if line.sign != "\\")
    kept = [line for line in shown if line.text]
    compared: list[Line] = []
    done = 0
    for removed, added in changed_blocks(kept):
        compared += kept[done : min(removed + added)]
        compared += _aligned([kept[at] for at in removed], [kept[at] for at in added])
        done = max(removed + added) + 1
    return compared + kept[done:]


def _text(line: str, markup: bool) -> str:
    known = before_shortening(line)
    text = line if known is None else known
    if markup:
        text = visible_text(text if known is None else _BROKEN_END.sub("", text))
    return " ".join(text.split()) + ("" if known is None else CUT_MARK)


def _aligned(removed: list[Line], added: list[Line]) -> Iterator[Line]:
    """A block of changes, in which lines that read the same on both sides are context."""
    old_done = new_done = 0
    for at, old in enumerate(removed):
        ahead = range(new_done, min(len(added), new_done + _FARTHEST_TWIN))
        if len(removed) == len(added):
            ahead = range(at, at + 1)
        for twin in ahead:
            if (text := _shared_text(old.text, added[twin].text)) is not None:
                yield from _replaced(removed[old_done:at], added[new_done:twin])
                yield Line(" ", text, old.old, added[twin].new)
                old_done, new_done = at + 1, twin + 1
                break
    yield from _replaced(removed[old_done:], added[new_done:])


def _shared_text(old: str, new: str) -> str | None:
    """The text of two lines that agree as far as both go."""
    for one, other in (old, new), (new, old):
        known = one.removesuffix(CUT_MARK)
        if known != one and other.removesuffix(CUT_MARK).startswith(known):
            return one
    return new if old == new else None


def _replaced(removed: list[Line], added: list[Line]) -> list[Line]:
    if len(removed) != len(added):
        return removed + added
    pairs = list(map(_to_one_end, removed, added))
    return [pair[side] for side in (0, 1) for pair in pairs]


def _to_one_end(*pair: Line) -> Sequence[Line]:
    """Cut a line where its shortened partner ends, so that its rest is not shown as a change."""
    shortened = [line.text.endswith(CUT_MARK) for line in pair]
    if not any(shortened):
        return pair
    tokens = [list(_TOKEN.finditer(line.text.removesuffix(CUT_MARK))) for line in pair]
    old, new = ([token[0] for token in side[:_MOST_TOKENS]] for side in tokens)
    matches = SequenceMatcher(None, old, new).get_matching_blocks()[:-1]
    ends = [start + matches[-1].size for start in matches[-1][:2]] if matches else [0, 0]
    rest = min(len(tokens[side]) - ends[side] for side in (0, 1) if shortened[side])
    return [
        replace(line, text=line.text[: side[end + rest].start()].rstrip() + CUT_MARK)
        if end + rest < len(side)
        else line
        for line, side, end in zip(pair, tokens, ends, strict=True)
    ]


def judge(diff: str, file: FileRow) -> Verdict:
    """Whether a generated file changed in more than timings, hashes, coordinates and markup."""
    if not file.generated or file.status not in ("modified", None) or file.binary:
        return "changed"
    hunks = read_hunks(diff)
    lines = [line for hunk in hunks for line in _compared(hunk.lines, markup=file.is_markup)]
    removed, added = ([line.text for line in lines if line.sign == sign] for sign in "-+")
    old, new = ([_steady(text, file) for text in side] for side in (removed, added))
    # Layout orders a drawing's labels, and a table of timings is sorted by them.
    if file.path.endswith(".svg") or any(re.search(rf"\b{_CLOCK}", text) for text in added):
        same = sorted(old) == sorted(new)
    else:
        same = "".join(old) == "".join(new)
    # Where a page lost its indents, context that begins with a dash looks removed. If each line
    # that the diffstat counts is accounted for, the other such lines must be context.
    if not same and file.lossy and file.removed == file.added == len(new):
        unmatched = iter(old)
        same = all(text in unmatched for text in new)
    return "changed" if not same else "unknown" if file.cut else "noise"


def _steady(line: str, file: FileRow) -> str:
    text = _VOLATILE.sub("0", line)
    if file.path.endswith("_source.html"):  # Doxygen's listing of a header
        text = _LINE_NUMBER.sub("", text)
    if not _LETTER.search(text):  # a program's output, or a row of measurements
        text = _NUMBER.sub("0", text)
    return "".join(_AROUND_NUMBERS.sub("", text).split())
