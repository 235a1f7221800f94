"""Keep docs deployments and talk from burying the source commits on a page."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from indexer.index.postings.bitmaps import Numbers
from indexer.index.rows import NO_TIME, Category
from indexer.search.matches import Matches
from indexer.search.views import Fold
from indexer.times import iso_time


def unfolded(matches: Matches) -> Numbers | None:
    """The candidates to list if the rest are to be folded, or None if no source commit matches."""
    layout = matches.snapshot.layout
    is_source = layout.category[matches.candidates] == Category.SOURCE
    if is_source.all() or next(matches.among(matches.candidates[is_source]), None) is None:
        return None
    # What was asked for by id or number is never folded away.
    for heads in matches.plan.favoured:
        is_source |= layout.touched(heads)[matches.candidates]
    listed: Numbers = matches.candidates[is_source]
    return listed


def folds(matches: Matches, listed: Numbers, shown: list[int], last_page: bool) -> list[Fold]:
    """All the talk in one fold at the end; deployments in the runs between the results shown."""
    layout = matches.snapshot.layout
    is_folded = matches.unrefuted().copy()
    is_folded[listed] = False
    category = layout.category[matches.candidates]
    folded = is_folded[matches.candidates]
    deployments = np.flatnonzero(folded & (category == Category.DEPLOYMENT))
    runs: list[tuple[int, Numbers]] = [(len(shown), deployments)]
    if matches.query.sort != "best" and shown:
        runs = list(_runs(matches, deployments, shown, last_page))
    found = [_fold(matches, "generated", at, matches.candidates[run]) for at, run in runs]
    talk = matches.candidates[folded & (category == Category.DISCUSSION)]
    found.append(_fold(matches, "discussion", len(shown), talk))
    return [fold for fold in found if fold.count or not fold.exact]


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


def _fold(
    matches: Matches, kind: Literal["generated", "discussion"], before: int, ranks: Numbers
) -> Fold:
    count = int(np.count_nonzero(matches.confirmed[ranks]))
    times = matches.snapshot.layout.time[ranks]
    newest = oldest = None
    if len(times) and NO_TIME not in times:
        newest, oldest = iso_time(int(times.max())), iso_time(int(times.min()))
    return Fold(kind, count, count == len(ranks), before, newest, oldest)
