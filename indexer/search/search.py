"""The one search function behind the page, the command line, the API, feeds and exports."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice

from indexer.index.postings.bitmaps import Numbers
from indexer.index.rows import Result
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_CHECKED_TEXT
from indexer.search.facets import count_facets
from indexer.search.folds import folds, unfolded
from indexer.search.matches import Matches, WorkLimit
from indexer.search.plan import Plan
from indexer.search.present import result_view
from indexer.search.query import Query, parse_query
from indexer.search.ranking import best_first, best_rows
from indexer.search.views import Response, ResultView, Suggestion, Understood

LISTED_ROWS = 3
_VIEWS_AT_ONCE = 50


def search(
    snapshot: Snapshot,
    text: str,
    *,
    limit: int = 20,
    page: int = 1,
    excerpts: bool = True,
    facets: bool = False,
    fold: bool = False,
    effort: int = 0,
    now: datetime | None = None,
) -> Response:
    """One page of results, or with `limit=0` every result and file, with no limit on work.

    `effort` is how many characters may be read beyond the page to make the counts exact.
    `fold` lists only source commits, if any match, and counts the rest in `folds`.
    """
    query = parse_query(text)
    matches = Matches(snapshot, query, budget=MAX_CHECKED_TEXT if limit else None, now=now)
    listed = unfolded(matches) if fold else None
    candidates = matches.candidates if listed is None else listed
    start = (page - 1) * limit
    ranks = ordered(matches, candidates, start, start + limit + 1 if limit else None)
    shown = ranks[: limit or None]
    results = list(views(matches, shown, excerpts=excerpts, every_row=not limit))
    matches.settle(effort)
    response = Response(
        total=matches.total,
        total_exact=matches.is_settled and not snapshot.is_partial(),
        stopped=matches.stopped,
        query=understood(matches),
        page=page,
        has_more=len(ranks) > len(shown),
        suggestions=_suggestions(snapshot, query, found_nothing=not matches.total),
        results=results,
    )
    if facets:
        response.facets = count_facets(matches, effort)
    if fold:
        last_page = not response.has_more
        response.folds = [] if listed is None else folds(matches, listed, shown, last_page)
    return response


def count_candidates(snapshot: Snapshot, text: str) -> int:
    """Return how many results and rows a query could match, without reading any text."""
    return len(snapshot.layout.expanded(Plan(snapshot, parse_query(text)).filter.possible))


def matching_files(snapshot: Snapshot, commit: Result, text: str) -> list[int]:
    """Return the places of a commit's files that match a query: none, past the limit on work."""
    if text and commit.row_count:
        matches = Matches(snapshot, parse_query(text), budget=MAX_CHECKED_TEXT)
        with suppress(WorkLimit):
            rows = matches.rows(snapshot.layout.rank_of.item(commit.first_row))
            return [row - commit.first_row for row in rows]
    return []


def ordered(matches: Matches, candidates: Numbers, start: int, stop: int | None) -> list[int]:
    """A slice of the matching candidates, in the query's order."""
    if start >= len(candidates):
        return []
    if matches.query.sort == "best":
        return best_first(matches, candidates, stop)[start:]
    if matches.plan.filter.exact:
        return list(candidates[start:stop].tolist())
    return list(islice(matches.among(candidates), start, stop))


def views(
    matches: Matches, ranks: Iterable[int], *, excerpts: bool, every_row: bool
) -> Iterator[ResultView]:
    """Present results one after another, so that an export needs little memory."""
    pending = iter(ranks)
    while some := list(islice(pending, 1 if every_row else _VIEWS_AT_ONCE)):
        matching: list[Sequence[int]] = []
        try:
            matching.extend(map(matches.rows, some))
        except WorkLimit:
            matches.stopped = True
        yield from _views(matches, dict(zip(some, matching, strict=False)), excerpts, every_row)


def _views(
    matches: Matches, matching: dict[int, Sequence[int]], excerpts: bool, every_row: bool
) -> Iterator[ResultView]:
    snapshot = matches.snapshot
    listed = [
        rows if every_row else best_rows(matches, rank, rows, LISTED_ROWS)
        for rank, rows in matching.items()
    ]
    records = iter(snapshot.rows([number for numbers in listed for number in numbers]))
    sought = matches.plan.sought if excerpts else None
    results = snapshot.results(list(matching))
    for result, numbers, rows in zip(results, listed, matching.values(), strict=True):
        chosen = list(zip(numbers, records, strict=False))
        yield result_view(snapshot, result, chosen, len(rows), sought)


def understood(matches: Matches) -> Understood:
    dates = [f"{term} is {period}" for term, period in matches.plan.periods.items()]
    return Understood(str(matches.query), matches.query.sort or "newest", dates)


def _suggestions(snapshot: Snapshot, query: Query, *, found_nothing: bool) -> list[Suggestion]:
    if not found_nothing and not any(":" in term.value for term in query.terms()):
        return []
    # Imported late: most searches need none.
    from indexer.search.suggest import suggestions

    return suggestions(snapshot, query, found_nothing=found_nothing)
