"""What an answer from the index may lack, in the same words for every interface."""

import numpy as np
from msgspec import Struct

from indexer.index.snapshot import Snapshot
from indexer.plurals import counted
from indexer.store import coverage

LISTED_MONTHS = 6


class Shortfall(Struct, frozen=True):
    unindexed: int  # stored copies that the index has yet to read
    damaged: int  # stored copies that are known to be unreadable
    months: list[str]  # with some or all of their mail missing, newest first

    def notes(self) -> list[str]:
        """One sentence for each thing that is lacking; none if nothing is."""
        notes = []
        if self.unindexed:
            notes.append(
                f"The index is behind: {counted(self.unindexed, 'mail')} not yet searched."
            )
        if self.damaged:
            notes.append(
                f"The store has {counted(self.damaged, 'damaged mail')}, whose text is left out."
                " `patchtrail verify` says which."
            )
        if self.months:
            more = len(self.months) - LISTED_MONTHS
            listed = ", ".join(self.months[:LISTED_MONTHS]) + (f" and {more} more" * (more > 0))
            notes.append(f"Mail may be missing for {counted(len(self.months), 'month')}: {listed}.")
        return notes


def shortfall(snapshot: Snapshot) -> Shortfall:
    """What a snapshot lacks now. Ask after a search, which may itself come upon damage."""
    with snapshot.store() as store:
        damaged, states = store.damaged(), coverage.months(store)
    return Shortfall(snapshot.backlog(), len(damaged), _missing_months(snapshot, states))


def _missing_months(snapshot: Snapshot, states: list[coverage.MonthState]) -> list[str]:
    """Those that a crawl left incomplete, and those within the span of which nothing is known."""
    known = snapshot.months | {state.month for state in states}
    if not known:
        return []
    span = np.arange(min(known), max(known), dtype="datetime64[M]").astype(str).tolist()
    incomplete = {state.month for state in states if not state.complete}
    return sorted(set(span) - known | incomplete, reverse=True)
