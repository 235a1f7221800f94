"""Pair a diff's removed lines with the added lines that they became."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from msgspec import Struct

from indexer.history.tally import Name
from indexer.parse.hunks import Line, read_hunks
from indexer.terms.definitions import is_comment
from indexer.terms.names import NAME

_TOKEN = re.compile(r"\w+(?:(?:\.|::)\w+)*|\S")
_SEPARATOR = re.compile(r"(\.|::)")
_NEARBY_LINES = 15
_LONGEST_LINE = 400
_LEAST_LIKENESS = 0.5


class Pair(Struct, frozen=True):
    """A line that had a name, and the line that has another in its place."""

    old: Line
    new: Line
    replacement: str
    written: str  # the replacement with any qualifier that it brought, as in `ffi::Array`
    is_exact: bool  # nothing else on the line changed
    is_anchored: bool  # the lines around it stayed, or changed as little


def pairs(name: Name, diff: str, *, backward: bool = False) -> Iterator[Pair]:
    """With `backward`, the name is on the added lines, and `old` and `new` change places."""
    for removed, added in _blocks(diff):
        olds, news = (added, removed) if backward else (removed, added)
        places = [place for place, line in enumerate(olds) if name.pattern.search(line.text)]
        if not places or not news:
            continue
        unchanged = {line.text.strip() for line in olds}
        for place in places:
            if pair := _pair(name, olds, news, place, unchanged):
                yield pair


def _blocks(diff: str) -> Iterator[tuple[list[Line], list[Line]]]:
    """Each run of changed lines, by side."""
    for hunk in read_hunks(diff):
        sides: dict[str, list[Line]] = {"-": [], "+": []}
        for line in [*hunk.lines, Line(" ", "", None, None)]:
            if line.sign in sides:
                sides[line.sign].append(line)
            elif line.sign == " " and any(sides.values()):
                yield sides["-"], sides["+"]
                sides = {"-": [], "+": []}


def _tokens(line: Line) -> list[str]:
    return _TOKEN.findall(line.text[:_LONGEST_LINE])


def _likeness(one: Line, other: Line) -> float:
    """The share of names and punctuation that two lines have in common."""
    mine, theirs = ({*re.findall(r"\w+|\S", line.text[:_LONGEST_LINE])} for line in (one, other))
    return 2 * len(mine & theirs) / (len(mine) + len(theirs)) if mine or theirs else 1


def _pair(
    name: Name, olds: list[Line], news: list[Line], place: int, unchanged: set[str]
) -> Pair | None:
    old = olds[place]
    expected = place * len(news) // len(olds)
    nearby = range(max(0, expected - _NEARBY_LINES), min(len(news), expected + _NEARBY_LINES + 1))
    scores = {
        at: _likeness(old, news[at]) + (0.2 if at == place and len(olds) == len(news) else 0)
        for at in nearby
        if is_comment(news[at].text) == is_comment(old.text)
    }
    at = max(scores, key=lambda at: (scores[at], -abs(at - expected)), default=None)
    if at is None or scores[at] < _LEAST_LIKENESS or news[at].text.strip() in unchanged:
        return None
    before, after = _tokens(old), _tokens(news[at])
    written = _replacement(name, before, after)
    if written is None or name.pattern.search(news[at].text):
        return None
    is_exact = len(before) == len(after) and all(
        mine == theirs or name.pattern.search(mine)
        for mine, theirs in zip(before, after, strict=True)
    )
    following = list(zip(olds[place + 1 : place + 4], news[at + 1 : at + 4], strict=False))
    is_anchored = abs(len(olds) - len(news)) <= 2 + len(olds) // 4 and all(
        _likeness(*lines) >= _LEAST_LIKENESS for lines in following
    )
    replacement = written if name.is_qualified else Name(written).pieces[-1]
    return Pair(old, news[at], replacement, written, is_exact, is_anchored)


def _replacement(name: Name, before: list[str], after: list[str]) -> str | None:
    for kind, start, end, first, last in SequenceMatcher(None, before, after, False).get_opcodes():
        if kind != "replace":
            continue
        olds = [token for token in before[start:end] if NAME.match(token)]
        news = [token for token in after[first:last] if NAME.match(token)]
        for place, token in enumerate(olds):
            if found := name.pattern.search(token):
                fitting = [news[place]] if len(olds) == len(news) else news
                if len(fitting) > 1:
                    fitting = [max(fitting, key=lambda new: resemblance(token, new))]
                    if resemblance(token, fitting[0]) < _LEAST_LIKENESS:
                        return None
                return _in_place_of(name, found, fitting[0]) if fitting else None
    return None


def resemblance(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower(), False).ratio()


def _in_place_of(name: Name, found: re.Match[str], chain: str) -> str | None:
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
