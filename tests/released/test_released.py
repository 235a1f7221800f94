"""What release 0.1.0 wrote opens whole. README.md tells how the files were made."""

import json
import tarfile
import zlib
from pathlib import Path

import pytest

from indexer.index.rows import FileRow
from indexer.index.snapshot import Snapshot
from indexer.search.lookup import find_result
from indexer.settings import load_settings
from indexer.store.coverage import months
from indexer.store.store import Store
from tests.commands import run, run_json

HERE = Path(__file__).parent
EXPECTED = [json.loads(line) for line in (HERE / "results.jsonl").read_bytes().splitlines()]


def unpack(folder):
    with tarfile.open(HERE / "folder.tar.xz") as archive:
        archive.extractall(folder.root, filter="data")


def import_bundle(folder):
    run(folder, "import", HERE / "sample.bundle")


def text_checksum(snapshot, result_id):
    rows = snapshot.rows(find_result(snapshot, result_id).rows)
    refs = [row.diff if isinstance(row, FileRow) else row.body for row in rows]
    return zlib.crc32("".join(snapshot.text(ref) for ref in refs if ref).encode())


@pytest.mark.parametrize("restore", [unpack, import_bundle])
def test_every_result_comes_back(folder, restore):
    restore(folder)
    results = run_json(folder, "search", "", "--limit", "0")["results"]
    snapshot = Snapshot.open(folder)
    for result in results:
        result["paths"] = [file["path"] for file in result["files"]]
        result["crc32"] = text_checksum(snapshot, result["id"])
    assert [{key: result[key] for key in EXPECTED[0]} for result in results] == EXPECTED
    with Store(folder) as store:
        crawled = [(state.month, state.stored, state.complete) for state in months(store)]
    assert crawled == [("2024-01", 1, True), ("2024-02", 1, True)]
    run(folder, "verify")


def test_the_settings_are_read(folder, monkeypatch):
    monkeypatch.delenv("PATCHTRAIL_ARCHIVE")
    unpack(folder)
    settings = load_settings(folder)
    assert settings.lists == ("commits@demo.example.org",)
    assert (settings.archive, settings.delay, settings.every) == ("http://127.0.0.1:34585", 0, 1800)
