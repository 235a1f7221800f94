"""Which results and files come first when the best are asked for."""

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


def best_first(matches: Matches, candidates: Numbers, wanted: int | None) -> list[int]:
    """Return the ordinals of the `wanted` best results. Equally good ones keep their order."""
    favoured = np.zeros(len(matches.snapshot.layout), np.bool_)
    for covers in matches.plan.favoured:
        favoured |= matches.snapshot.layout.touched(covers)
    highest = (SOURCE, DEFINITION_COMES_OR_GOES if matches.plan.sought else NAMED)
    merits: dict[int, Merit] = {}
    unbeatable = 0
    try:
        for ordinal in matches.among(candidates):
            merits[ordinal] = (
                highest if favoured[ordinal] else _result_merit(matches, ordinal, highest)
            )
            unbeatable += merits[ordinal] == highest
            if unbeatable == wanted:
                break
    except WorkLimit:
        matches.stopped = True
    return sorted(merits, key=merits.__getitem__)[:wanted]


def _result_merit(matches: Matches, ordinal: int, highest: Merit) -> Merit:
    category = matches.snapshot.layout.category[ordinal]
    if category == Category.DISCUSSION:
        return TALK, NAMED
    best = (GENERATED if category == Category.DEPLOYMENT else TEST, NAMED)
    own = set(matches.own_rows(ordinal))
    for row in matches.rows(ordinal):
        place = _place(matches, row)
        if place <= best[0]:
            reads = row in own and matches.plan.sought
            best = min(best, (place, _role(matches, matches.texts(row)) if reads else NAMED))
        if best == highest:
            break
    return best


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

        def merit(row: int) -> Merit:
            return _place(matches, row), _role(matches, RowText(snapshot, snapshot.record(row)))

        return sorted(rows, key=merit)[:wanted]
    is_lesser = snapshot.tests_and_generated.__contains__
    if not any(map(is_lesser, rows[:wanted])):
        return rows[:wanted]
    return list(islice(chain(filterfalse(is_lesser, rows), filter(is_lesser, rows)), wanted))
