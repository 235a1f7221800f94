"""Count results in groups: by facet, and the deployments and threads that a page collapses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from pyroaring import BitMap

from indexer.formatting import iso_time
from indexer.index.bitmaps import Numbers
from indexer.index.rows import NO_TIME, Category
from indexer.index.snapshot import Snapshot
from indexer.lazy import np
from indexer.search.run.matches import Matches
from indexer.search.views import CollapsedRun, Count, Facets
from indexer.terms.mentions import mask_addresses


def count_facets(matches: Matches, effort: int) -> Facets:
    """Count the results confirmed so far by month, repository, author and top directory.

    Each count is the total that adding its term would give, with `is:commit` for an author.
    """
    snapshot = matches.snapshot
    ordinals = np.flatnonzero(matches.confirmed)
    rows, all_rows_known = matches.confirmed_rows(effort)
    months = snapshot.layout.months(ordinals)
    return Facets(
        exact=matches.is_settled and all_rows_known and not matches.snapshot.is_partial(),
        months=[Count(*each) for each in months.items()],
        repos=[Count(*each) for each in snapshot.repos.counts(matches.confirmed)],
        authors=[
            Count(mask_addresses(name), n) for name, n in snapshot.authors.counts(matches.confirmed)
        ],
        directories=_by_directory(snapshot, rows),
        days=_by_day(snapshot.layout.time[ordinals]) if len(months) == 1 else [],
        at_most=int(np.count_nonzero(matches.unrefuted())),
    )


def _by_day(times: Numbers) -> list[Count]:
    days = times[times != NO_TIME].astype("datetime64[s]").astype("datetime64[D]")
    return [Count(str(day), int(n)) for day, n in zip(*np.unique_counts(days), strict=True)]


def _by_directory(snapshot: Snapshot, rows: BitMap) -> list[Count]:
    layout = snapshot.layout
    whole = layout.touched(rows & layout.covers)
    counts = []
    for name, inside, results in snapshot.paths.top_directories:
        shared = rows & inside
        found = whole & results | layout.touched(shared) if shared else whole & results
        counts.append(Count(name, int(np.count_nonzero(found))))
    return sorted((each for each in counts if each.count), key=lambda each: -each.count)


def uncollapsed(matches: Matches) -> Numbers | None:
    """Return the candidates that a collapsed page lists, or None if no source commit matches."""
    layout = matches.snapshot.layout
    is_source = layout.category[matches.candidates] == Category.SOURCE
    if is_source.all() or next(matches.among(matches.candidates[is_source]), None) is None:
        return None
    # What was asked for by id or number is never collapsed away.
    for covers in matches.plan.favoured:
        is_source |= layout.touched(covers)[matches.candidates]
    listed: Numbers = matches.candidates[is_source]
    return listed


def collapsed_runs(
    matches: Matches, listed: Numbers, shown: list[int], last_page: bool
) -> list[CollapsedRun]:
    """Return the runs left off a page: deployments between its results, then all threads."""
    layout = matches.snapshot.layout
    is_collapsed = matches.unrefuted().copy()
    is_collapsed[listed] = False
    category = layout.category[matches.candidates]
    collapsed = is_collapsed[matches.candidates]
    deployments = np.flatnonzero(collapsed & (category == Category.DEPLOYMENT))
    runs: list[tuple[int, Numbers]] = [(len(shown), deployments)]
    if matches.query.sort != "best" and shown:
        runs = list(_runs(matches, deployments, shown, last_page))
    found = [_collapsed_run(matches, "generated", at, matches.candidates[run]) for at, run in runs]
    talk = matches.candidates[collapsed & (category == Category.DISCUSSION)]
    found.append(_collapsed_run(matches, "discussion", len(shown), talk))
    return [run for run in found if run.count or not run.exact]


def _runs(
    matches: Matches, deployments: Numbers, shown: list[int], last_page: bool
) -> Iterator[tuple[int, Numbers]]:
    """Each run stands before the next listed result, on that result's page."""
    candidates = matches.candidates
    places = np.flatnonzero(np.isin(candidates, shown))
    is_earlier = matches.confirmed[candidates[: places[0]]]
    is_earlier[deployments[deployments < places[0]]] = False
    start = np.flatnonzero(is_earlier).max(initial=-1)
    edges = np.searchsorted(deployments, [start, *places, *([len(candidates)] * last_page)])
    for at in np.flatnonzero(np.diff(edges)).tolist():
        yield at, deployments[edges[at] : edges[at + 1]]


def _collapsed_run(
    matches: Matches, kind: Literal["generated", "discussion"], before: int, ordinals: Numbers
) -> CollapsedRun:
    count = int(np.count_nonzero(matches.confirmed[ordinals]))
    times = matches.snapshot.layout.time[ordinals]
    newest = oldest = None
    if len(times) and NO_TIME not in times:
        newest, oldest = iso_time(int(times.max())), iso_time(int(times.min()))
    return CollapsedRun(kind, count, count == len(ordinals), before, newest, oldest)
