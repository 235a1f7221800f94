"""Which results and files come first when the best are asked for."""

from bisect import insort
from collections.abc import Sequence
from itertools import chain, filterfalse, islice

from indexer.index.bitmaps import Numbers
from indexer.index.rows import Category
from indexer.lazy import np
from indexer.search.plan.row_text import MAX_HITS, Hit, RowText, change_label
from indexer.search.run.matches import Matches, WorkLimit

# Lower is better: a place (source, test, generated, talk), then what happened to the name there.
Merit = tuple[int, int]
SOURCE, TEST, GENERATED, TALK = range(4)
DEFINITION_COMES_OR_GOES, DEFINITION_EDITED, USE_COMES_OR_GOES, USE_EDITED, NAMED = range(5)
_WORST = TALK, NAMED + 1


def best_first(matches: Matches, candidates: Numbers, wanted: int | None) -> list[int]:
    """Return the ordinals of the `wanted` best results. Equally good ones keep their order."""
    favoured = np.zeros(len(matches.snapshot.layout), np.bool_)
    for covers in matches.plan.favoured:
        favoured |= matches.snapshot.layout.touched(covers)
    highest = (SOURCE, DEFINITION_COMES_OR_GOES if matches.plan.sought else NAMED)
    best: list[tuple[Merit, int, int]] = []  # in order, with the turn in which each was found
    bar = _WORST  # what a result must beat to be among them
    try:
        for turn, ordinal in enumerate(matches.among(candidates)):
            merit = highest if favoured[ordinal] else _result_merit(matches, ordinal, highest, bar)
            if merit < bar:
                insort(best, (merit, turn, ordinal))
            if wanted and len(best) >= wanted:
                del best[wanted:]
                if (bar := best[-1][0]) == highest:
                    break
    except WorkLimit:
        matches.stopped = True
    return [ordinal for _, _, ordinal in best]


def _result_merit(matches: Matches, ordinal: int, highest: Merit, bar: Merit) -> Merit:
    """The merit of a result's best row. A row that cannot beat `bar` is not read."""
    category = matches.snapshot.layout.category[ordinal]
    if category == Category.DISCUSSION:
        return TALK, NAMED
    best = (GENERATED if category == Category.DEPLOYMENT else TEST, NAMED)
    own = set(matches.own_rows(ordinal))
    for place, row in _by_place(matches, matches.rows(ordinal)):
        if (place, highest[1]) >= min(best, bar):
            break
        reads = row in own and matches.plan.sought
        best = min(best, (place, _role(matches, matches.texts(row)) if reads else NAMED))
    return best


def _by_place(matches: Matches, rows: Sequence[int]) -> list[tuple[int, int]]:
    return sorted((_place(matches, row), row) for row in rows)


def _place(matches: Matches, row: int) -> int:
    if row in matches.snapshot.flagged("generated"):
        return GENERATED
    return TEST if row in matches.snapshot.flagged("test") else SOURCE


def _role(matches: Matches, texts: RowText) -> int:
    role = NAMED
    for term in matches.plan.sought:
        hits = list(islice(term.hits(texts), MAX_HITS)) if term.in_code else []
        edit = term.edit(texts)
        if change := change_label(filter(Hit.is_definition, hits)) or (edit and edit.change):
            role = min(
                role, DEFINITION_EDITED if change == "rewritten" else DEFINITION_COMES_OR_GOES
            )
        elif change := change_label(hits):
            role = min(role, USE_EDITED if change == "rewritten" else USE_COMES_OR_GOES)
    return role


def best_rows(matches: Matches, ordinal: int, rows: Sequence[int], wanted: int) -> Sequence[int]:
    """The rows to list: those that match in their own text first, and source before the rest."""
    if len(rows) <= 1:
        return rows
    if isinstance(rows, range):  # the whole result matches, perhaps only by its message
        rows = matches.own_rows(ordinal) or rows
    elif not matches.plan.filter.exact:
        rows = sorted(set(rows).intersection(matches.own_rows(ordinal))) or rows
    snapshot = matches.snapshot
    if matches.query.sort == "best" and matches.plan.sought:
        return _best_read(matches, rows, wanted)
    is_lesser = snapshot.tests_and_generated.__contains__
    if not any(map(is_lesser, rows[:wanted])):
        return rows[:wanted]
    return list(islice(chain(filterfalse(is_lesser, rows), filter(is_lesser, rows)), wanted))


def _best_read(matches: Matches, rows: Sequence[int], wanted: int) -> list[int]:
    """The rows of most merit. Reading ends once no other row can displace one."""
    snapshot = matches.snapshot
    best: list[tuple[Merit, int]] = []
    for place, row in _by_place(matches, rows):
        if len(best) >= wanted and best[wanted - 1][0] <= (place, DEFINITION_COMES_OR_GOES):
            break
        insort(best, ((place, _role(matches, RowText(snapshot, snapshot.record(row)))), row))
    return [row for _, row in best[:wanted]]
