"""Decide whether a name is a path, a Python module or text, and tell its history as that."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from indexer.history.paths.locating import locate
from indexer.history.paths.modules import module_history
from indexer.history.paths.story import path_history
from indexer.history.texts.spelling import Spelling
from indexer.history.texts.story import text_history
from indexer.history.trunk import trunks
from indexer.history.views import History, HistoryKind
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHANGES
from indexer.terms.names import fold

if TYPE_CHECKING:
    from indexer.code.tree import Tree

# Modules are sought among this many of a dotted name's first parts.
DEEPEST_MODULE = 8
# A last part that is in more file diffs than this, such as `build`, means too many things.
DISTINCTIVE_FILES = 1500


def home(
    snapshot: Snapshot, name: str, kind: HistoryKind | None = None, trees: Sequence[Tree] = ()
) -> str | None:
    """Return the repository that a path or a name most likely means, or None if none has it."""
    if _is_path(snapshot, name, kind):
        # A path through a submodule is asked of the repository that pins it.
        for tree in trees:
            if any(f"/{mount}/" in f"/{name}" for mount in tree.submodules):
                return tree.repo
        return next((place.trunk.repo for place in locate(snapshot, name, None, None)), None)
    return next((trunk.repo for trunk in trunks(snapshot, Spelling(name).rows(snapshot))), None)


def name_history(
    snapshot: Snapshot,
    name: str,
    kind: HistoryKind | None,
    tree: Tree | None = None,
    *,
    changes: int = MAX_HISTORY_CHANGES,
    repo: str | None = None,
) -> History:
    """Return the history of a path, or of a name that has no outlined definition.

    Without a `kind`, the name's form and the index decide. The rest is as for `text_history`.
    """
    is_dotted = "." in name and "/" not in name and not _names_a_file(snapshot, name)
    if is_dotted and not tree and (module := module_history(snapshot, name, changes, repo)):
        return module
    if _is_path(snapshot, name, kind):
        return path_history(snapshot, name, tree, changes=changes, repo=repo)
    found = text_history(snapshot, name, tree, changes=changes, repo=repo)
    if kind is None and not found.events and _names_a_file(snapshot, name):
        return path_history(snapshot, name, tree, changes=changes, repo=repo)
    if Spelling(name).is_qualified and not tree and found.state == "unknown":
        return _by_parts(snapshot, found, changes, repo) or found
    return found


def _is_path(snapshot: Snapshot, name: str, kind: HistoryKind | None) -> bool:
    return kind == "path" or (kind is None and ("/" in name or _names_a_file(snapshot, name, ".")))


def _names_a_file(snapshot: Snapshot, name: str, sign: str = "") -> bool:
    """Tell whether a name, which has `sign` in it, is that of some source file or directory."""
    return sign in name and bool(
        snapshot.postings.rows("path", fold(name)) - snapshot.flagged("generated")
    )


def _by_parts(snapshot: Snapshot, whole: History, changes: int, repo: str | None) -> History | None:
    """Code seldom spells a qualified name out, but it has gone if its last part or module has."""
    *scopes, last = Spelling(whole.name).pieces
    prefix = whole.name.removesuffix(last)
    part = None
    if len(Spelling(last).rows(snapshot)) <= DISTINCTIVE_FILES:
        part = text_history(snapshot, last, None, changes=changes, repo=repo)
        part = part if part.name == last and _is_in(part, scopes[-1]) else None
    module = None
    for size in range(min(len(scopes), DEEPEST_MODULE), 1, -1) if "." in whole.name else ():
        if module := module_history(snapshot, ".".join(scopes[:size]), 0, repo):
            break
    if module and _outlasts(module, whole):
        moved = module.current and module.current + prefix.removeprefix(module.name)
        if part and _outlasts(part, whole):
            return _requalified(part, whole.name, moved)
        module.summary = module.summary.removesuffix(f" Write {module.current} now.")
        module.name, module.kind, module.current = whole.name, "symbol", None
        module.summary += f" Whether {last} went along is not known." if moved else ""
        return module
    if not (part and _outlasts(part, whole)):
        return None
    # A namespace has no path to follow, so it is kept only if it was not seen to end.
    is_lost = "::" in prefix and text_history(snapshot, scopes[-1], None, repo=repo).has_ended
    return _requalified(part, whole.name, None if is_lost else prefix)


def _requalified(part: History, name: str, prefix: str | None) -> History:
    """A name keeps its scope only if its definition was renamed where it stood."""
    fates = [event for event in part.events if event.event in ("renamed", "removed", "moved")]
    in_place = all(
        event.to and event.evidence and event.evidence.after
        and Spelling(event.to).is_defined_on(event.evidence.after.text)
        for event in fates
    )  # fmt: skip
    if part.current and (in_place or "::" not in name):
        current = (prefix if prefix and in_place else "") + Spelling(part.current).pieces[-1]
        part.summary = part.summary.replace(f"Write {part.current} now", f"Write {current} now")
        part.current = current
    part.name = name
    return part


def _outlasts(part: History, whole: History) -> bool:
    """Tell whether the part ended, and the whole name was not just coming into use then."""
    latest = max((e.date or "" for e in whole.events if e.event == "added"), default="")
    return part.state in ("renamed", "removed") and latest < (part.events[-1].date or "")


def _is_in(part: History, scope: str) -> bool:
    """`np.take` has not gone because some `take` of the project has."""
    paths = {fold(event.evidence.path) for event in part.events if event.evidence}
    return any(fold(scope) in Spelling(path).pieces for path in paths)
