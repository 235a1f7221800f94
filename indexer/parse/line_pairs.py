"""Pair the removed lines of a run of changes with the added lines that they became."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

# Characters of a line that are compared.
LONGEST_LINE = 400

_PIECE = re.compile(r"\w+|\S")
LEAST_LIKENESS = 0.5


def partners(
    removed: Sequence[str], added: Sequence[str], places: Iterable[int], reach: int
) -> Iterator[tuple[int, int]]:
    """Yield each of some `places` among the removed lines, with the place of its added line.

    That is the likest one within `reach` lines of where it would be expected, if any is like
    enough. Two removed lines may have the same partner.
    """
    pieces = cache(lambda at: _pieces(added[at]))
    for place in places:
        mine, expected = _pieces(removed[place]), place * len(added) // len(removed)
        # Runs of one length were most likely edited line by line.
        if len(removed) == len(added) and _likeness(mine, pieces(place)) >= LEAST_LIKENESS:
            yield place, place
            continue
        nearby = range(max(0, expected - reach), min(len(added), expected + reach + 1))
        scores = ((_likeness(mine, pieces(at)), -abs(at - expected), at) for at in nearby)
        likeness, _, best = max(scores, default=(0, 0, 0))
        if likeness >= LEAST_LIKENESS:
            yield place, best


def are_partners(removed: str, added: str) -> bool:
    """Tell whether two lines are like enough for one to have become the other."""
    return _likeness(_pieces(removed), _pieces(added)) >= LEAST_LIKENESS


def _pieces(line: str) -> set[str]:
    return set(_PIECE.findall(line[:LONGEST_LINE]))


def _likeness(mine: set[str], theirs: set[str]) -> float:
    """Return the share of names and punctuation that two lines have in common."""
    return 2 * len(mine & theirs) / (len(mine) + len(theirs)) if mine or theirs else 1
