"""What a command loads. `.importlinter` says which package may import which."""

import subprocess
import sys

from patchtrail.sample import load_sample


def test_a_search_loads_neither_scrapy_nor_flask(folder):
    load_sample(folder)
    command = [sys.executable, "-X", "importtime", "-m", "patchtrail", "--data", folder.root]
    done = subprocess.run(
        [*command, "search", "ICHECK"], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "whoosh.index" in loaded
    assert loaded.isdisjoint({"scrapy", "twisted", "flask", "werkzeug", "rich", "filelock"})
