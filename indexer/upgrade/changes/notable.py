"""The renames that most of a project's users will have met."""

from indexer.code.symbols import split
from indexer.index.snapshot import Snapshot
from indexer.terms.names import fold
from indexer.upgrade.changes.releases import kept_changes, releases
from indexer.upgrade.changes.views import Change

# Their last parts are common words, which many files remove for other reasons.
_MEMBERS = ("method", "property")


def notable_renames(snapshot: Snapshot) -> list[tuple[str, str]]:
    """The old and new name of the most used rename in each language of the largest repository.

    Only the releases whose changes have been worked out are read, so this is quick.
    """
    listed = releases(snapshot)
    kept = (kept_changes(snapshot, each) for each in listed if each.repo == listed[0].repo)
    renames = [change for found in kept if found for change in found.changes if _is_clear(change)]

    def files_changed(change: Change) -> tuple[bool, int]:
        rows = snapshot.postings.rows
        old, new = (fold(split(name)[-1]) for name in (change.name, change.to or ""))
        return change.kind not in _MEMBERS, len(rows("removed", old) & rows("added", new))

    best = {change.path.endswith(".py"): change for change in sorted(renames, key=files_changed)}
    return [(best[key].name, best[key].to or "") for key in sorted(best, reverse=True)]


def _is_clear(change: Change) -> bool:
    """Whether a definition surely got a new last name."""
    is_code = change.kind not in ("module", "header", "registered")
    # A package may only pass on a name that users take from elsewhere.
    is_code &= not change.path.endswith(".py") or change.module.replace(".", "/") in change.path
    is_sure = change.to and not (change.likely or change.within)
    return bool(is_code and is_sure and split(change.name)[-1] != split(change.to or "")[-1])
