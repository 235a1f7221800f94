"""Searches go on when a mirror cannot be read."""

import json
import os
import subprocess

from patchtrail.sample import load_sample
from tests.commands import command


def answer_above_results(folder, **env):
    # In a new process, because libgit2 keeps the packs that it has opened.
    search = command(folder, "search", "--json", "added:int64_t")
    found = json.loads(subprocess.check_output(search, env=os.environ | env))
    assert "[IR] Use plain integers (#17)" in [each["subject"] for each in found["results"]]
    return found["answer"]


def test_the_results_come_with_the_cause_in_place_of_the_answer(folder):
    load_sample(folder)
    without_git = answer_above_results(folder, PATH=str(folder.root))
    assert without_git["state"] == "present"

    for pack in list(folder.mirrors.glob("*/objects/pack/*.pack")):
        data = bytearray(pack.read_bytes())
        data[50:-30:23] = bytes(byte ^ 255 for byte in data[50:-30:23])
        pack.unlink()
        pack.write_bytes(data)
    answer = answer_above_results(folder)
    assert (answer["state"], answer["events"]) == ("unknown", [])
    assert "mirror of loom is damaged" in answer["caution"]
