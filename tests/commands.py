"""Run the `patchtrail` command as users do."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import urlopen

from click.testing import CliRunner

from patchtrail.cli import main


def command(folder, *arguments):
    return [sys.executable, "-m", "patchtrail", "--data", str(folder.root), *map(str, arguments)]


def run(folder, *arguments, status=0, input=None):
    """In this process, which is quick. A crawl or a server needs `command`."""
    arguments = ["--data", str(folder.root), *map(str, arguments)]
    result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_json(folder, *arguments):
    return json.loads(run(folder, *arguments, "--json").stdout)


def get_json(url):
    with urlopen(url, timeout=30) as reply:
        return json.load(reply)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


@contextmanager
def served(arguments, log, **options):
    """Start a serving command on a free port. Yields its process and its URL."""
    with log.open("wb") as output:
        process = subprocess.Popen([*arguments, "--port", "0"], stderr=output, **options)
    try:

        def announced():
            assert process.poll() is None, log.read_text()
            return re.search(r"http://127\.0\.0\.1:\d+", log.read_text())

        yield process, eventually(announced)[0]
    finally:
        if process.poll() is None:
            os.kill(process.pid, signal.SIGTERM)
        process.wait(30)
