"""With no code to resolve it in, a dotted Python module's history is that of its path."""

from itertools import islice
from posixpath import dirname

from indexer.history.paths.locating import Located, ending_in
from indexer.history.paths.story import whole_path_history
from indexer.history.texts.spelling import Spelling
from indexer.history.trunk import Trunk
from indexer.history.views import History
from indexer.index.snapshot import Snapshot
from indexer.search.plan.paths import path_rows
from indexer.terms.names import fold

# The latest commits that are searched for a call of a module's name.
CALL_SAMPLE = 20


def module_history(
    snapshot: Snapshot, dotted: str, changes: int, repo: str | None
) -> History | None:
    """Return a module's history. None if no module has the name, or a function has taken it."""
    stem = dotted.replace(".", "/")
    places = [
        place
        for ending in (stem, stem + ".py")
        if snapshot.postings.rows("path", fold(ending))
        for place in ending_in(snapshot, ending, None, repo)
        if place.path.endswith(ending) and _is_module(place, place.path.removesuffix(ending))
    ]
    if not places:
        return None
    # A module that grew into a package, or shrank from one, is the one that changed last.
    trunk, path = min(places, key=_last_edit)
    found = whole_path_history(trunk, path, changes)
    if found.has_ended and _is_called(trunk, dotted, _last_edit(Located(trunk, path))):
        return None
    found.name = dotted
    found.summary = f"{dotted} is {path}. {found.summary}"
    root = path.removesuffix(".py").removesuffix(stem)
    if found.current and found.current.startswith(root):
        module = found.current.removeprefix(root).removesuffix(".py").removesuffix("/__init__")
        found.current = module.replace("/", ".")
        found.summary += f" Write {found.current} now."
    return found


def _is_module(place: Located, root: str) -> bool:
    """Tell whether a path is mostly Python, and is not inside some other package at `root`."""
    trunk, snapshot = place.trunk, place.trunk.snapshot
    rows = place.rows()
    if 2 * rows.intersection_cardinality(snapshot.postings.rows("ext", "py")) <= len(rows):
        return False
    while root := dirname(root):
        if trunk.within(path_rows(snapshot, f"/{root}/__init__.py", case=False)):
            return False
    return True


def _last_edit(place: Located) -> int:
    layout = place.trunk.snapshot.layout
    rows = place.rows() - place.trunk.with_status("deleted", "renamed")
    return int(layout.ordinals(rows).min(initial=len(layout)))


def _is_called(trunk: Trunk, dotted: str, since: int) -> bool:
    """Tell whether code calls the name after a commit. Nobody calls a module."""
    name = Spelling(dotted)
    return any(
        sign == "+" and f"{dotted}(" in line
        for change in islice(trunk.changes(name.rows(trunk.snapshot, "added")), CALL_SAMPLE)
        if change.ordinal < since
        for _, file in change.files
        for sign, line in name.changed_lines(file.path, trunk.diff(file))
    )
