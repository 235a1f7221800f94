"""Read several lexicons of one field as one, in order and in bounded memory."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from indexer.index.bitmaps import Numbers
from indexer.index.postings.lexicon import Lexicon
from indexer.lazy import np

# A term takes as much memory as this many of its rows.
_TERM_WEIGHT = 4


class TermRows(NamedTuple):
    """Sorted, distinct `terms`, and pairs of a place among them and a row, in no order."""

    terms: list[str]
    places: Numbers
    rows: Numbers


def merged(lexicons: Sequence[Lexicon], size: int) -> Iterator[TermRows]:
    """Yield all terms in order with their rows, dead ones included, about `size` rows at a time.

    A term is never split, so a batch with a very common one is larger.
    """
    starts = [0] * len(lexicons)
    for edge in [*_edges(lexicons, size), b"\xff"]:
        ends = [lexicon.first_from(edge) for lexicon in lexicons]
        stretches = zip(lexicons, map(range, starts, ends), strict=True)
        if held := [(lexicon, numbers) for lexicon, numbers in stretches if numbers]:
            yield _batch(held)
        starts = ends
        for lexicon in lexicons:
            lexicon.release()


def whole(lexicons: Sequence[Lexicon]) -> TermRows:
    """Return all terms of a small field with their rows, dead ones included."""
    if not lexicons:
        return TermRows([], np.empty(0, np.uint32), np.empty(0, np.uint32))
    return _batch([(lexicon, range(len(lexicon))) for lexicon in lexicons])


def _edges(lexicons: Sequence[Lexicon], size: int) -> list[bytes]:
    """The terms at which batches begin, from samples that each stand for equally many rows."""
    step = size // max(1, len(lexicons)) + 1
    samples: list[str] = []
    for lexicon in lexicons:
        steps = np.diff(np.cumsum(lexicon.counts() + _TERM_WEIGHT) // step, prepend=0)
        for number in np.flatnonzero(steps).tolist():
            samples += lexicon.terms(range(number, number + 1)) * steps.item(number)
        lexicon.release()
    return sorted({term.encode() for term in sorted(samples)[len(lexicons) :: len(lexicons) or 1]})


def _batch(stretches: list[tuple[Lexicon, range]]) -> TermRows:
    own = [lexicon.terms(numbers) for lexicon, numbers in stretches]
    terms = list(dict.fromkeys(sorted(chain.from_iterable(own))))
    place_of = dict(zip(terms, range(len(terms)), strict=True))
    places, rows = [], []
    for some, (lexicon, numbers) in zip(own, stretches, strict=True):
        term_numbers, found = lexicon.pairs(numbers)
        moved = np.fromiter(map(place_of.__getitem__, some), np.uint32)
        places.append(moved.take(term_numbers - numbers.start))
        rows.append(found)
    return TermRows(terms, np.concatenate(places), np.concatenate(rows))
