"""Run and compile programs against a release of Loom, the demo's made-up project."""

import io
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from indexer.code.mirror import mirrors

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")


def checked_out(sample, release, root):
    archive = mirrors(sample.folder)["loom"].run(["archive", release])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(root, filter="data")
    return root


def python_errors(loom, *arguments):
    """What Python prints to standard error, with that checkout on its path."""
    env = os.environ | {"PYTHONPATH": str(loom / "python")}
    return _errors([sys.executable, "-S", "-B", *arguments], env)


def compiler_errors(loom, *arguments, locale="C.UTF-8"):
    command = ["g++", "-fsyntax-only", "-I", loom / "include", *arguments]
    return _errors(command, os.environ | {"LC_ALL": locale})


def _errors(command, env):
    return subprocess.run(command, env=env, capture_output=True, encoding="utf-8").stderr
