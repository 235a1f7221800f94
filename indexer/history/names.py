"""Decide whether a name is a path, a Python module or a symbol, and tell its history as that."""

from indexer.history.ledger import Budget
from indexer.history.paths import module_history, module_path, path_history
from indexer.history.symbols import symbol_history
from indexer.history.tally import Name
from indexer.history.views import History, Kind
from indexer.index.snapshot import Snapshot
from indexer.terms.names import fold


def name_history(snapshot: Snapshot, name: str, kind: Kind | None, changes: int) -> History:
    is_path = bool(snapshot.postings.rows("path", fold(name)) - snapshot.flagged("generated"))
    if "." in name and not is_path and (module := module_path(snapshot, name)):
        return module_history(*module, name, changes)
    if kind == "path" or (kind is None and is_path and "." in name):
        return path_history(snapshot, name, changes)
    budget = Budget()
    found = symbol_history(snapshot, name, changes, budget)
    if kind is None and is_path and not found.events:
        return path_history(snapshot, name, changes)
    if Name(name).is_qualified and not _has_ended(found):
        return _by_parts(snapshot, found, changes, budget) or found
    return found


def _has_ended(found: History) -> bool:
    turns = [event for event in found.events if event.event != "changed"]
    return bool(turns) and turns[-1].event in ("renamed", "moved", "removed")


def _by_parts(snapshot: Snapshot, whole: History, changes: int, budget: Budget) -> History | None:
    """Code seldom spells a qualified name out, but it has gone if its last part or module has."""
    pieces = Name(whole.name).pieces
    found = symbol_history(snapshot, pieces[-1], changes, budget)
    if found.name == pieces[-1] and _has_ended(found):
        return found
    for size in range(len(pieces) - 1, 1, -1):
        dotted = ".".join(pieces[:size])
        if "::" not in whole.name and (module := module_path(snapshot, dotted)):
            found = module_history(*module, dotted, changes)
            return found if _has_ended(found) else None
    return None
