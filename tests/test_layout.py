"""What a command loads. `.importlinter` says which package may import which."""

import subprocess
import sys

from patchtrail.sample import load_sample


def loaded_by(folder, *arguments):
    command = [sys.executable, "-X", "importtime", "-m", "patchtrail", "--data", folder.root]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_a_search_loads_neither_scrapy_nor_flask_and_a_history_not_even_numpy(folder):
    load_sample(folder)
    heavy = {"scrapy", "twisted", "flask", "werkzeug", "rich", "filelock", "dateutil.tz"}
    loaded = loaded_by(folder, "search", "ICHECK")
    assert {"whoosh.index", "numpy.lib"} <= loaded and loaded.isdisjoint(heavy)
    loaded = loaded_by(folder, "history", "loom.build")
    assert "pygit2" in loaded and loaded.isdisjoint({*heavy, "numpy.lib", "tree_sitter"})
