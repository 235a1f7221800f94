"""Decide whether a name is a path, a Python module or a symbol, and tell its history as that."""

from indexer.history.modules import module_history
from indexer.history.paths import path_history
from indexer.history.symbols import symbol_history
from indexer.history.tally import Name
from indexer.history.touches import Budget
from indexer.history.views import History, HistoryKind
from indexer.index.snapshot import Snapshot
from indexer.terms.names import fold

# Modules are sought among this many of a dotted name's first parts.
DEEPEST_MODULE = 8
# A last part that is in more file diffs than this, such as `build`, means too many things.
DISTINCTIVE_FILES = 1500


def name_history(snapshot: Snapshot, name: str, kind: HistoryKind | None, changes: int) -> History:
    is_path = bool(snapshot.postings.rows("path", fold(name)) - snapshot.flagged("generated"))
    is_dotted = "." in name and "/" not in name
    if is_dotted and not is_path and (module := module_history(snapshot, name, changes)):
        return module
    if kind == "path" or (kind is None and is_path and is_dotted):
        return path_history(snapshot, name, changes)
    budget = Budget()
    found = symbol_history(snapshot, name, changes, budget)
    if kind is None and is_path and not found.events:
        return path_history(snapshot, name, changes)
    if Name(name).is_qualified and not found.has_ended:
        return _by_parts(snapshot, found, changes, budget) or found
    return found


def _by_parts(snapshot: Snapshot, whole: History, changes: int, budget: Budget) -> History | None:
    """Code seldom spells a qualified name out, but it has gone if its last part or module has."""
    *scopes, last = Name(whole.name).pieces
    if len(Name(last).rows(snapshot)) <= DISTINCTIVE_FILES:
        found = symbol_history(snapshot, last, changes, budget)
        if found.name == last and _outlasts(found, whole) and _is_in_scope(found, scopes):
            return found
    for size in range(min(len(scopes), DEEPEST_MODULE), 1, -1) if "." in whole.name else ():
        if module := module_history(snapshot, ".".join(scopes[:size]), changes):
            return module if _outlasts(module, whole) else None
    return None


def _outlasts(part: History, whole: History) -> bool:
    """Whether the part ended, and the whole name was not just coming into use then."""
    latest = max((e.date or "" for e in whole.events if e.event == "added"), default="")
    return part.has_ended and latest < (part.turning_points[-1].date or "")


def _is_in_scope(part: History, scopes: list[str]) -> bool:
    """`np.take` has not gone because some `take` of the project has."""
    paths = {fold(e.evidence.path) for e in part.events if e.evidence}
    words = {word for path in paths for word in Name(path).pieces}
    return fold(scopes[-1]) in words
