"""The demo's made-up project is real code, and what is shipped is what `make_sample` writes."""

import pytest

from indexer.code.mirror import mirrors
from indexer.index.snapshot import Snapshot
from indexer.search.search import search
from patchtrail.sample import DOWNSTREAM, MAIL, load_sample
from tests.loom import checked_out, compiler_errors, needs_compiler, python_errors
from tests.make_sample import told
from tests.repos import mbox

RELEASES = ["v0.1.0", "v0.1.1", "v0.2.0", "v0.3.0", "v0.4.0"]
IMPORT_ALL = """import importlib, pkgutil, loom
for each in pkgutil.walk_packages(loom.__path__, "loom."): importlib.import_module(each.name)"""


def test_the_shipped_files_are_those_of_the_story(sample, tmp_path):
    story = told(tmp_path)
    refs = story.code.git("for-each-ref", "--format=%(refname) %(objectname)").splitlines()
    assert mirrors(sample.folder)["loom"].refs() == dict(map(str.split, refs))
    assert MAIL.read_bytes() == mbox(story.mails), "run python -m tests.make_sample"


def test_git_completes_the_mail_and_adds_what_was_never_mailed(sample, sample_mail):
    assert [each.pr for each in search(sample_mail, "is:partial repo:loom").results] == [16, 15]
    assert search(sample, "is:partial repo:loom").total == 0
    commits = search(sample, "is:commit", limit=0).results
    assert [each.subject for each in commits if not each.mailed] == ["Bring in the toolkit"]
    assert len(commits) == search(sample_mail, "is:commit").total + 1
    assert [each.pr for each in commits if each.backport] == [10]
    assert list(mirrors(sample.folder)["loom"].releases()) == RELEASES


@needs_compiler
@pytest.mark.parametrize("release", RELEASES)
def test_each_release_imports_and_compiles(sample, tmp_path, release):
    loom = checked_out(sample, release, tmp_path)
    assert python_errors(loom, "-c", IMPORT_ALL) == ""
    together = tmp_path / "together.cc"
    files = [*loom.rglob("*.h"), *loom.glob("src/**/*.cc")]
    together.write_text("".join(f'#include "{file}"\n' for file in files))
    assert compiler_errors(loom, together) == ""


@needs_compiler
@pytest.mark.parametrize(("release", "works"), [(RELEASES[0], True), (RELEASES[-1], False)])
def test_the_downstream_project_fits_the_first_release_only(sample, tmp_path, release, works):
    loom = checked_out(sample, release, tmp_path)
    assert (python_errors(loom, DOWNSTREAM / "train.py") == "") is works
    assert (compiler_errors(loom, DOWNSTREAM / "kernel.cc") == "") is works


def test_without_git_the_demo_has_its_mail_and_says_so(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    [problem] = load_sample(folder)
    assert problem.startswith("git is not installed") and "mail only" in problem
    assert search(Snapshot.open(folder), "removed:ICHECK").total == 1
