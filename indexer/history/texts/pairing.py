"""Read from a diff's paired lines which name stands where another stood."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from msgspec import Struct

from indexer.history.texts.spelling import Spelling
from indexer.parse.hunks import Line, changed_blocks, read_hunks
from indexer.parse.line_pairs import LONGEST_LINE, are_partners, partners
from indexer.terms.definitions import is_comment
from indexer.terms.names import NAME

_TOKEN = re.compile(r"\w+(?:(?:\.|::)\w+)*|\S")
_HYPHENATED_TOKEN = re.compile(r"\w+(?:(?:[.-]|::)\w+)*|\S")
_SEPARATOR = re.compile(r"(\.|::)")
_NEARBY_LINES = 15
_ALIKE = 0.6


class Pair(Struct, frozen=True):
    """A line that had a name, and the line that has another in its place."""

    old: Line
    new: Line
    replacement: str
    written: str  # the replacement with any qualifier that it brought, as in `ffi::Array`
    is_exact: bool  # nothing else on the line changed
    is_anchored: bool  # the lines around it stayed, or changed as little


def pairs(text: str, diff: str) -> Iterator[Pair]:
    """Yield each removed line of a diff that has a name, with the added line that it became."""
    name = Spelling(text)
    for olds, news in _blocks(diff, text):
        places = [place for place, line in enumerate(olds) if name.pattern.search(line.text)]
        if not places:
            continue
        before, after = ([line.text for line in side] for side in (olds, news))
        unchanged = set(map(str.strip, before))
        for place, at in partners(before, after, places, _NEARBY_LINES):
            if after[at].strip() not in unchanged and (pair := _pair(name, olds, news, place, at)):
                yield pair


def _blocks(diff: str, having: str) -> Iterator[list[list[Line]]]:
    for hunk in read_hunks(diff, having):
        for sides in changed_blocks(hunk.lines):
            yield [[hunk.lines[at] for at in side] for side in sides]


def _tokens(name: Spelling, line: Line) -> list[str]:
    return (_HYPHENATED_TOKEN if "-" in name.text else _TOKEN).findall(line.text[:LONGEST_LINE])


def _pair(name: Spelling, olds: list[Line], news: list[Line], place: int, at: int) -> Pair | None:
    old = olds[place]
    if is_comment(old.text) != is_comment(news[at].text):
        return None
    before, after = _tokens(name, old), _tokens(name, news[at])
    written = _replacement(name, before, after)
    if written is None or name.pattern.search(news[at].text):
        return None
    is_exact = len(before) == len(after) and all(
        mine == theirs or name.pattern.search(mine)
        for mine, theirs in zip(before, after, strict=True)
    )
    following = list(zip(olds[place + 1 : place + 4], news[at + 1 : at + 4], strict=False))
    is_anchored = abs(len(olds) - len(news)) <= 2 + len(olds) // 4 and all(
        are_partners(a.text, b.text) for a, b in following
    )
    replacement = written if name.is_qualified else Spelling(written).pieces[-1]
    return Pair(old, news[at], replacement, written, is_exact, is_anchored)


def _replacement(name: Spelling, before: list[str], after: list[str]) -> str | None:
    for kind, start, end, first, last in SequenceMatcher(None, before, after, False).get_opcodes():
        if kind != "replace":
            continue
        olds = [token for token in before[start:end] if NAME.match(token)]
        news = [token for token in after[first:last] if NAME.match(token)]
        for place, token in enumerate(olds):
            if found := name.pattern.search(token):
                fitting = [news[place]] if len(olds) == len(news) else news
                if len(fitting) > 1:
                    fitting = [max(fitting, key=lambda new: _resemblance(token, new))]
                    if not is_alike(token, fitting[0]):
                        return None
                return _in_place_of(name, found, fitting[0]) if fitting else None
    return None


def is_alike(one: str, other: str) -> bool:
    """Tell whether two names look like versions of one."""
    return _resemblance(one, other) >= _ALIKE


def _resemblance(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower(), False).ratio()


def _in_place_of(name: Spelling, found: re.Match[str], chain: str) -> str | None:
    """The part of a new dotted name that stands where `found` stood in the old one."""
    lead = _SEPARATOR.split(found.string[: found.start()])[:-1]
    tail = _SEPARATOR.split(found.string[found.end() :])[1:]
    pieces = _SEPARATOR.split(chain)
    if tail:
        # `a.old.f` may become `a.new.g`, but then nothing else about the name may change.
        is_parallel = len(pieces) == len(_SEPARATOR.split(found.string))
        if len(pieces) <= len(tail) or not (is_parallel or pieces[-len(tail) :] == tail):
            return None
        pieces = pieces[: -len(tail)]
    if pieces == lead[: len(pieces)] or pieces[-1][0].isdigit():
        return None
    kept_lead = pieces[: len(lead)] == lead
    return "".join(pieces[len(lead) :] if kept_lead else pieces[1 - 2 * len(name.pieces) :])
