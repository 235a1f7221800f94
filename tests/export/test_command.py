import os
import signal
import subprocess
import sys

import pytest

from indexer.errors import BadInput
from indexer.export.destination import write_file
from indexer.store.store import Store
from tests.commands import run

# Runs the command, and signals itself once some output has been written.
INTERRUPTED = """
import os, sys
from contextlib import nullcontext
from patchtrail.cli import main
from patchtrail.commands import export
def progress(step, done, total):
    if done == 2:
        os.kill(os.getpid(), int(sys.argv[1]))
export.progress_bars = lambda: nullcontext(progress)
main(sys.argv[2:])
"""


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.CSV", b"\xef\xbb\xbfkind"), ("a.jsonl", b"{"), ("a.mbox", b"From "), ("a", b"Patchtrail")],
)
def test_the_extension_implies_the_format(sample, tmp_path, name, start):
    run(sample.folder, "export", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_dash_is_standard_output(sample):
    done = run(sample.folder, "export", "-", "--format", "jsonl", "--query", "line_89")
    assert done.stdout.count("\n") == 1
    assert done.stderr.startswith("Exported 1 result as jsonl.\n")


@pytest.mark.parametrize(
    "arguments", [["a.json"], ["a/"], ["-", "--format", "site"], ["a.csv", "--query", "is:odd"]]
)
def test_wrong_usage_writes_nothing(sample, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    run(sample.folder, "export", *arguments, status=2)
    assert not any(tmp_path.iterdir())


def test_a_file_is_replaced_only_with_force(sample, tmp_path):
    (out := tmp_path / "a.csv").write_text("mine")
    assert "Use --force" in run(sample.folder, "export", out, status=1).stderr
    assert out.read_text() == "mine"
    run(sample.folder, "export", out, "--force")
    assert sample.first.encode() in out.read_bytes()


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    def chunks():
        (tmp_path / "a").write_text("mine")
        yield b"ours"

    with pytest.raises(BadInput, match="exists"):
        write_file(tmp_path / "a", chunks(), force=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("format", ["bundle", "site"])
@pytest.mark.parametrize("place", [".", "..", "store.sqlite", "derived/new"])
def test_the_data_folder_is_out_of_bounds(folder, format, place):
    Store(folder).close()
    done = run(folder, "export", folder.root / place, "--format", format, "--force", status=1)
    assert "the data folder" in done.stderr


def test_force_replaces_only_an_earlier_site(sample, tmp_path):
    out = tmp_path / "site"

    def export(*options, status=0):
        return run(sample.folder, "export", out, "--format", "site", *options, status=status)

    out.mkdir()
    (out / "index.html").write_text("mine")
    assert "not an earlier site" in export("--force", status=1).stderr
    (out / "index.html").unlink()
    export()
    assert "Use --force" in export(status=1).stderr
    (out / "data" / "notes.txt").write_text("mine")
    assert "data/notes.txt" in export("--force", status=1).stderr
    (out / "data" / "notes.txt").unlink()
    export("--force", "--query", "line_89")
    assert "line_89" in (out / "index.html").read_text(encoding="utf-8")
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a signalled process at once")
@pytest.mark.parametrize(("format", "number"), [("mbox", signal.SIGINT), ("site", signal.SIGTERM)])
def test_an_interrupted_export_leaves_nothing(sample, tmp_path, format, number):
    arguments = ["--data", sample.folder.root, "export", tmp_path / "out", "--format", format]
    done = subprocess.run(
        [sys.executable, "-c", INTERRUPTED, str(int(number)), *arguments],
        capture_output=True,
        # A shell's background jobs ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr.strip()) == (1, b"Aborted!")
    assert not any(tmp_path.iterdir())
