"""Which package may import which."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from patchtrail.sample import load_sample

ROOT = Path(__file__).parents[1]
OURS = {"crawler", "indexer", "webapp", "patchtrail", "benchmarks", "tests"}
MAY_IMPORT = {
    "indexer": {"indexer"},
    "crawler": {"crawler", "indexer"},
    "webapp": {"webapp", "indexer"},
    "patchtrail": {"patchtrail", "crawler", "indexer", "webapp"},
}
HOMES = {"whoosh": "indexer/index/postings/", "scrapy": "crawler/", "flask": "webapp/"}


def imports(package):
    """Each file with each module that it imports, late imports included."""
    files = list((ROOT / package).rglob("*.py"))
    assert files
    for path in files:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                for name in (
                    [n.name for n in node.names] if type(node) is ast.Import else [node.module]
                ):
                    yield path.relative_to(ROOT).as_posix(), name


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_one_way_and_frameworks_stay_at_home(package):
    for path, name in imports(package):
        top = name.partition(".")[0]
        assert top not in OURS - MAY_IMPORT[package], f"{path} imports {name}"
        assert path.startswith(HOMES.get(top, "")), f"{path} imports {name}"


def test_parsers_know_no_index_and_no_database():
    later = ("indexer.index", "indexer.search", "indexer.sources", "indexer.store.store", "sqlite3")
    assert [(path, name) for path, name in imports("indexer/parse") if name.startswith(later)] == []


def test_a_search_loads_neither_scrapy_nor_flask(folder):
    load_sample(folder)
    command = [sys.executable, "-X", "importtime", "-m", "patchtrail", "--data", folder.root]
    done = subprocess.run(
        [*command, "search", "ICHECK"], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "whoosh.index" in loaded
    assert loaded.isdisjoint({"scrapy", "twisted", "flask", "werkzeug", "rich", "filelock"})
