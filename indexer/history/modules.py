"""A dotted Python module's history is that of its directory or file."""

from indexer.history.files import rows_at
from indexer.history.paths import resolve, whole_path_history
from indexer.history.tally import Name
from indexer.history.trunk import Trunk
from indexer.history.views import History
from indexer.index.snapshot import Snapshot
from indexer.terms.names import fold

# The file diffs that are searched for a call of a module's name.
CALL_SAMPLE = 200


def module_history(snapshot: Snapshot, dotted: str, changes: int) -> History | None:
    """None if no module has the name, or if a function has taken it since."""
    located = _locate(snapshot, dotted)
    if located is None:
        return None
    trunk, path = located
    found = whole_path_history(trunk, path, changes)
    if found.has_ended and _is_called(trunk, dotted, _last_ordinal(trunk, path)):
        return None
    found.name = dotted
    found.summary = f"{dotted} is {path}. {found.summary}"
    root = path.removesuffix(".py").removesuffix(dotted.replace(".", "/"))
    if found.current and found.current.startswith(root):
        module = found.current.removeprefix(root).removesuffix(".py").removesuffix("/__init__")
        found.current = module.replace("/", ".")
        found.summary += f" Write {found.current} now."
    return found


def _locate(snapshot: Snapshot, dotted: str) -> tuple[Trunk, str] | None:
    stem = dotted.replace(".", "/")
    found = []
    for ending in stem + "/__init__.py", stem + ".py":
        if snapshot.postings.rows("path", fold(ending)) and (ends := resolve(snapshot, ending)):
            trunk, (path, *_) = ends
            if path.endswith(ending):
                found.append((trunk, path.removesuffix("/__init__.py")))
    if not found:
        return _package(snapshot, stem)
    # A module that grew into a package, or shrank from one, is the one that changed last.
    return min(found, key=lambda each: _last_ordinal(*each))


def _package(snapshot: Snapshot, stem: str) -> tuple[Trunk, str] | None:
    """A package whose `__init__.py` no mail in the index changes."""
    rows = snapshot.postings.rows("path", fold(stem))
    python = rows.intersection_cardinality(snapshot.postings.rows("ext", "py"))
    ends = resolve(snapshot, stem) if 2 * python > len(rows) else None
    return (ends[0], ends[1][0]) if ends and ends[1][0].endswith(stem) else None


def _last_ordinal(trunk: Trunk, path: str) -> int:
    layout = trunk.snapshot.layout
    rows = rows_at(trunk, path) - trunk.with_status("deleted", "renamed")
    return int(layout.ordinals(rows).min(initial=len(layout)))


def _is_called(trunk: Trunk, dotted: str, since: int) -> bool:
    """Whether code calls the name after a commit. Nobody calls a module."""
    rows = trunk.within(Name(dotted).rows(trunk.snapshot, "added"))
    by_ordinal = trunk.files(rows[:: len(rows) // CALL_SAMPLE + 1])
    later = (file for ordinal, files in by_ordinal.items() if ordinal < since for _, file in files)
    call = Name(dotted + "(", whole=False)
    return any(call.balance(trunk.diff(file)) > 0 for file in later)
