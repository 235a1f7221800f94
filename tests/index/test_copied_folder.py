"""A data folder from someone else does no harm."""

import os
import pickle

import pytest
from whoosh.filedb.filestore import FileStorage
from whoosh.index import TOC

from indexer.folder import IndexFolder
from indexer.index.postings.reader import INDEX_NAME
from indexer.index.postings.writer import BitmapWriter
from tests.commands import run, run_json
from tests.indexes import add_mails, commit_mail


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("part", ["schema", "segments"])
def test_nothing_that_is_pickled_runs(folder, tmp_path, part):
    add_mails(folder, [commit_mail("One", {})])
    path, sign = IndexFolder.current(folder).whoosh, tmp_path / "ran"
    storage = FileStorage(str(path))
    contents = TOC.read(storage, INDEX_NAME)
    (contents.schema if part == "schema" else contents.segments[0]).extra = MakesFolder(sign)
    contents.generation += 1
    contents.write(storage, INDEX_NAME)
    TOC.read(storage, INDEX_NAME)
    sign.rmdir()  # Whoosh by itself has run it

    with pytest.raises(pickle.UnpicklingError, match="mkdir"):
        BitmapWriter(path)
    assert run_json(folder, "search", "One")["total"] == 1
    assert not sign.exists()


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_in_place_of_the_index_deletes_nothing(folder, tmp_path):
    add_mails(folder, [])
    folder.derived.rename(home := tmp_path / "home")
    (home / "Documents").mkdir()
    folder.derived.symlink_to(home)
    run(folder, "reindex")
    assert (home / "Documents").is_dir()
