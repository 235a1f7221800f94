"""Count a query's results by month, repository, author and top directory."""

import numpy as np
from pyroaring import BitMap

from indexer.index.snapshot import Snapshot
from indexer.search.matches import Matches
from indexer.search.views import Count, Facets
from indexer.terms.mentions import mask_addresses


def count_facets(matches: Matches, effort: int) -> Facets:
    """Of the results confirmed so far. Each count is what adding that term would give, and
    for an author, that term and `is:commit`.
    """
    snapshot = matches.snapshot
    ranks = np.flatnonzero(matches.confirmed)
    rows, all_rows_known = matches.confirmed_rows(effort)
    return Facets(
        exact=matches.is_settled and all_rows_known and not matches.snapshot.is_partial(),
        months=[Count(*each) for each in snapshot.layout.months(ranks).items()],
        repos=[Count(*each) for each in snapshot.repos.counts(matches.confirmed)],
        authors=[
            Count(mask_addresses(name), n) for name, n in snapshot.authors.counts(matches.confirmed)
        ],
        directories=_by_directory(snapshot, rows),
    )


def _by_directory(snapshot: Snapshot, rows: BitMap) -> list[Count]:
    layout = snapshot.layout
    whole = layout.touched(rows & layout.heads)
    counts = []
    for name, inside, results in snapshot.paths.top_directories:
        shared = rows & inside
        found = whole & results | layout.touched(shared) if shared else whole & results
        counts.append(Count(name, int(np.count_nonzero(found))))
    return sorted((each for each in counts if each.count), key=lambda each: -each.count)
