"""Arguments and processes, where systems differ."""

import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from patchtrail.cli import main
from tests.commands import run
from tests.indexes import add_mails, commit_mail
from tests.repos import mbox

LATIN_1 = b"caf\xe9".decode(errors="surrogateescape")
JOB = """
import os, subprocess, sys, time
from patchtrail.running.jobs import _stop_with_parent
_stop_with_parent()
worker = "import os; print(os.path.samestat(os.fstat(0), os.stat(os.devnull)))"
subprocess.run([sys.executable, "-c", worker])
time.sleep(60)
"""


@pytest.mark.parametrize(
    "arguments",
    [["export", "-", "--query"], ["search"], ["show"], ["history"], ["crawl", "--list"]],
    ids=" ".join,
)
def test_text_that_is_not_utf8_is_wrong_usage(sample, arguments):
    assert "not UTF-8" in run(sample.folder, *arguments, LATIN_1, status=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="file names must be Unicode elsewhere")
def test_a_path_may_have_any_bytes(tmp_path):
    folder = SimpleNamespace(root=tmp_path / LATIN_1)
    (given := tmp_path / f"{LATIN_1}.mbox").write_bytes(mbox([commit_mail("One", {})]))
    run(folder, "import", given)
    run(folder, "export", tmp_path / f"{LATIN_1}.bundle")
    run(folder, "export", tmp_path / f"{LATIN_1}-site", "--format", "site")
    assert "Commits      1" in run(folder, "status").stdout


def test_windows_leaves_a_query_as_typed(folder, tmp_path, monkeypatch, capsys):
    add_mails(folder, [])
    (tmp_path / "here.py").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("click.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr("sys.argv", ["", "--data", str(folder.root), "search", "*.py", "$PATH"])
    main(prog_name="patchtrail", standalone_mode=False)
    said = capsys.readouterr().err
    assert "*.py" in said and "$PATH" in said


@pytest.mark.skipif(os.name == "nt", reason="compares files and signals as Unix does")
def test_workers_do_not_inherit_the_pipe_that_a_job_waits_on():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", JOB], **pipes) as job:
        assert job.stdout.readline() == b"True\n"
    assert job.returncode == -signal.SIGTERM
