"""What an answer from the index may lack, in the same words for every interface."""

from msgspec import Struct

from indexer.index.snapshot import Snapshot
from indexer.plurals import counted
from indexer.status import coverage_notes, read_months


class Shortfall(Struct, frozen=True):
    unindexed: int  # stored copies that the index has yet to read
    damaged: int  # stored copies that are known to be unreadable
    months: list[str]  # sentences on the months that are absent or short of mail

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
        return notes + self.months


def shortfall(snapshot: Snapshot) -> Shortfall:
    """What a snapshot lacks now. Ask after a search, which may itself come upon damage."""
    with snapshot.store() as store:
        damaged = store.damaged()
    return Shortfall(snapshot.backlog(), len(damaged), coverage_notes(read_months(snapshot)))
