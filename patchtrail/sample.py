"""The demo's data: the mail and release tags of Loom, a made-up project with made-up people."""

from pathlib import Path

from indexer.folder import DataFolder
from indexer.index.update import update_index
from indexer.sources.files import import_paths
from indexer.store.copies import Copy, Form, Origin
from indexer.store.store import Store

MAIL = Path(__file__).with_name("sample.mbox")
RELEASES = Path(__file__).with_name("sample-releases.jsonl")


def load_sample(folder: DataFolder) -> None:
    with Store(folder) as store:
        import_paths(store, [MAIL])
        for release in RELEASES.read_bytes().splitlines():
            store.add(Copy.of(Form.RELEASE, release), Origin())
    update_index(folder)
