"""What a path is found by."""

import re

from indexer.parse.records import SHORTENED
from indexer.terms.names import fold

MAX_RUN_SEGMENTS = 6
# What leads up to a path in an include, a build file or a script: `../` or `${ROOT}/`. The offline
# site's JavaScript uses the pattern too.
ABOVE_ROOT = r"(?:(?:\.\.?|\$\w+|\$\w*\{\w+\}|\$\(\w+\))/)+"

_TEST = re.compile(r"(?:^|/)(?:tests?/|test_|conftest\.py)|_(?:unit)?tests?\.\w+$|Test\.java$")


def known_part(path: str) -> str:
    """A whole path with a leading slash, or the ending that a diffstat left of one."""
    if path.startswith(SHORTENED):
        return path.removeprefix(SHORTENED).removeprefix("/")
    return "/" + path.rstrip("/")


def segment_runs(path: str) -> list[str]:
    """Each run of whole segments. Those that start at the root also appear with a slash."""
    segments = fold(known_part(path)).split("/")
    runs = (
        "/".join(segments[start:end])
        for start in range(len(segments))
        for end in range(start + 1, min(start + MAX_RUN_SEGMENTS, len(segments)) + 1)
    )
    return [run for run in runs if run]


def extension(path: str) -> list[str]:
    """The file's folded extension as a list of one term, or an empty list."""
    _, dot, ending = known_part(path).rpartition("/")[2].rpartition(".")
    return [fold(ending)] if dot and ending else []


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def is_glob(path: str) -> bool:
    return any(sign in path for sign in "*?[")
