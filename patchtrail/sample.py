"""The demo's data: Loom, a made-up project with made-up people, and Shuttle, which uses it."""

from pathlib import Path

from indexer.code.git import GitUnusable
from indexer.code.git_bundle import unpacking_mirror
from indexer.folder import DataFolder
from indexer.index.update import update_index
from indexer.mirroring import update_mirrors
from indexer.progress import no_progress
from indexer.sources.files import import_paths
from indexer.store.store import Store

_DATA = Path(__file__).with_name("sample_data")
MAIL = _DATA / "loom.mbox"
REPOSITORY = _DATA / "loom.bundle"
DOWNSTREAM = _DATA / "shuttle"


def load_mail(folder: DataFolder) -> None:
    """Store and index Loom's mail."""
    with Store(folder) as store:
        import_paths(store, [MAIL])
    update_index(folder)


def load_sample(folder: DataFolder) -> list[str]:
    """Load Loom's mail, its mirror and its symbols. Return what could not be loaded, and why."""
    load_mail(folder)
    try:
        with (
            folder.lock("fetch", wait=True),
            unpacking_mirror(folder, "loom", "main", REPOSITORY, no_progress),
        ):
            pass
    except GitUnusable as error:
        return [f"{error} The demo has mail only: no releases, verified answers or `check`."]
    return [problem for report in update_mirrors(folder) for problem in report.problems]
