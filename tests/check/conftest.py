import io
import tarfile
from textwrap import dedent

import pytest

from indexer.answers import check, open_snapshot
from indexer.code.mirror import mirrors
from indexer.folder import DataFolder
from indexer.mirroring import fill_from_clone
from tests.check.kiln import made


@pytest.fixture(scope="session")
def kiln(tmp_path_factory):
    root = tmp_path_factory.mktemp("kiln")
    fill_from_clone(DataFolder(root / "data"), made(root / "kiln").path, "kiln")
    return open_snapshot(root / "data")


@pytest.fixture(scope="session")
def installed(kiln, tmp_path_factory):
    """The files of Kiln's last release."""
    root = tmp_path_factory.mktemp("installed")
    archive = mirrors(kiln.folder)["kiln"].run(["archive", "v2.0"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(root, filter="data")
    return root


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty folder, which is the working directory."""
    (root := tmp_path / "project").mkdir()
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def checked(kiln, project):
    """Write some files, given as bytes or indented text, and check the project."""

    def write_and_check(files, **options):
        for path, text in files.items():
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            data = text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode()
            (project / path).write_bytes(data)
        return check(kiln, ["."], **options)

    return write_and_check
