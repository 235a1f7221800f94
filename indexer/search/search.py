"""The one search function behind the page, the command line, the API, feeds and exports."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice

from indexer.index.bitmaps import Numbers
from indexer.index.rows import Result
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_CHECKED_TEXT
from indexer.search.plan.planner import Plan
from indexer.search.present.results import result_view
from indexer.search.query.parser import And, Query, Term, parse_query
from indexer.search.run.facets import collapsed_runs, count_facets, uncollapsed
from indexer.search.run.matches import Matches, WorkLimit
from indexer.search.run.ranking import best_first, best_rows
from indexer.search.suggest import suggestions
from indexer.search.views import QueryView, ResultView, SearchResponse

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
    collapse: bool = False,
    effort: int = 0,
    now: datetime | None = None,
) -> SearchResponse:
    """Return one page of a query's results. Raises `QueryError` for a bad query.

    `limit=0` gives every result and file, with no limit on work. `effort` is how many
    characters may be read beyond the page to make the counts exact. `collapse` lists only
    source commits, if any match, and counts the other results in `collapsed`.
    """
    query = _with_found_name(snapshot, parse_query(text))
    matches = Matches(snapshot, query, budget=MAX_CHECKED_TEXT if limit else None, now=now)
    listed = uncollapsed(matches) if collapse else None
    candidates = matches.candidates if listed is None else listed
    start = (page - 1) * limit
    ordinals = ordered(matches, candidates, start, start + limit + 1 if limit else None)
    shown = ordinals[: limit or None]
    results = list(views(matches, shown, excerpts=excerpts, every_row=not limit))
    matches.settle(effort)
    response = SearchResponse(
        total=matches.total,
        total_exact=matches.is_settled and not snapshot.is_partial(),
        stopped=matches.stopped,
        query=query_view(matches),
        page=page,
        has_more=len(ordinals) > len(shown),
        suggestions=suggestions(text, matches),
        results=results,
    )
    if facets:
        response.facets = count_facets(matches, effort)
    if collapse:
        last_page = not response.has_more
        response.collapsed = (
            [] if listed is None else collapsed_runs(matches, listed, shown, last_page)
        )
    return response


def _with_found_name(snapshot: Snapshot, query: Query) -> Query:
    """Return a pasted error's query with the first of its names that some commit has."""
    if query.pasted is None:
        return query
    first = query.terms()[0]
    for name in filter(None, [*query.pasted.names, query.pasted.source]):
        term = Term(first.qualifier, name)
        matches = Matches(
            snapshot, Query(And((term, Term("is", "commit")))), budget=MAX_CHECKED_TEXT
        )
        if next(matches.among(matches.candidates), None) is not None:
            return query.swapped(first, term)
    return query


def count_candidates(snapshot: Snapshot, text: str) -> int:
    """Return how many results and rows a query could match, without reading any text."""
    return len(snapshot.layout.expanded(Plan(snapshot, parse_query(text)).filter.possible))


def matching_files(snapshot: Snapshot, commit: Result, text: str) -> list[int]:
    """Return the places of a commit's files that match a query: none, past the limit on work."""
    if text and commit.row_count:
        matches = Matches(snapshot, parse_query(text), budget=MAX_CHECKED_TEXT)
        with suppress(WorkLimit):
            rows = matches.rows(snapshot.layout.ordinal_of.item(commit.first_row))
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
    matches: Matches, ordinals: Iterable[int], *, excerpts: bool, every_row: bool
) -> Iterator[ResultView]:
    """Present results one after another, so that an export needs little memory."""
    pending = iter(ordinals)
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
        rows if every_row else best_rows(matches, ordinal, rows, LISTED_ROWS)
        for ordinal, rows in matching.items()
    ]
    records = iter(snapshot.rows([number for numbers in listed for number in numbers]))
    sought = matches.plan.sought if excerpts else None
    results = snapshot.results(list(matching))
    for result, numbers, rows in zip(results, listed, matching.values(), strict=True):
        chosen = list(zip(numbers, records, strict=False))
        yield result_view(snapshot, result, chosen, len(rows), sought)


def query_view(matches: Matches) -> QueryView:
    """How the query was understood: its text, order, dates and any pasted error."""
    dates = [f"{term} is {period}" for term, period in matches.plan.periods.items()]
    query = matches.query
    pasted = query.pasted.line if query.pasted else None
    return QueryView(str(query), query.sort or "newest", dates, pasted)
