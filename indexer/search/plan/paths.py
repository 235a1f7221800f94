"""The rows that `path:` finds."""

import re
from collections.abc import Iterator

from pyroaring import BitMap

from indexer.errors import QueryError
from indexer.index.known_paths import LineFinder
from indexer.index.snapshot import Snapshot
from indexer.parse.records import SHORTENED
from indexer.terms.names import fold
from indexer.terms.paths import ABOVE_ROOT, MAX_RUN_SEGMENTS, is_glob, known_part

_GLOB_PIECE = re.compile(r"\*\*/|\*+|\?|\[!?[^\]\[/]+\]|.", re.DOTALL)
_ABOVE_ROOT = re.compile(f"^{ABOVE_ROOT}")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


def clean_path(value: str) -> str:
    """A path as typed, without what includes, shells, Windows and diffstats add."""
    if "/" not in value and re.search(r"\w\\\w", value):
        value = value.replace("\\", "/")
    path = known_part(value) if value.startswith(SHORTENED) else _ABOVE_ROOT.sub("", value)
    if not path.strip("/"):
        raise QueryError(f"path:{value} names no file or directory.")
    return path.rstrip("/")


def path_rows(snapshot: Snapshot, value: str, case: bool, *, follow: bool = False) -> BitMap:
    """Return the rows whose old or new path matches a run of segments or a glob.

    `follow` adds, for each rename among them, the rows of the old path up to then.
    """
    path = clean_path(value) if case else fold(clean_path(value))

    def find_rows() -> BitMap:
        if follow:
            return _with_earlier_names(snapshot, path_rows(snapshot, value, case))
        return _matching(snapshot, path, case)

    # One page asks several times, and the directories that cost most are also those most asked for.
    return snapshot.remembered(("path", path, case, follow), find_rows)


def _matching(snapshot: Snapshot, path: str, case: bool) -> BitMap:
    is_term = not (case or is_glob(path) or path.count("/") >= MAX_RUN_SEGMENTS)
    rows = snapshot.postings.rows("path", path) if is_term else BitMap()
    if is_term and not snapshot.flagged("shortened"):
        return rows
    finders = [_segments_finder(path), *([_glob_finder(path)] if is_glob(path) else [])]
    for find in () if is_term else finders:
        rows |= snapshot.paths.rows(snapshot.paths.written.matching(find, case))
    if snapshot.flagged("shortened"):
        for find in finders:
            rows |= snapshot.paths.rows(snapshot.paths.inferred.matching(find, case))
    return rows


def _with_earlier_names(snapshot: Snapshot, rows: BitMap) -> BitMap:
    renames = snapshot.postings.rows("status", "renamed")
    followed = BitMap()
    while moves := (rows & renames) - followed:
        followed |= moves
        rows = rows | snapshot.paths.before(moves)
    return rows


def _segments_finder(path: str) -> LineFinder:
    text = path.replace("\n", "\0").encode()
    literal = re.escape(text)
    before = rb"(?<![^\n]%b)" if path.startswith("/") else rb"(?<![^/\n]%b)"
    pattern = literal + before % literal + rb"(?=[/\n])"
    # Compiling takes longer than seeing that no line has the text.
    return lambda lines: (m.start() for m in re.finditer(pattern, lines)) if text in lines else ()


def _glob_finder(glob: str) -> LineFinder:
    from indexer.search.plan.regex import compile_linear

    before = "^" if glob.startswith("/") else "(?:^|/)"
    body = "".join(map(_translated, _GLOB_PIECE.findall(glob)))
    pattern = compile_linear(f"(?m){before}{body}(?:/.*)?$".encode(), case=True)

    def find(lines: bytes) -> Iterator[int]:
        return (found.start() for found in pattern.finditer(lines) if found.start() < len(lines))

    return find


def _translated(piece: str) -> str:
    if piece in _WILDCARDS:
        return _WILDCARDS[piece]
    if piece.startswith("*"):
        return ".*"
    if len(piece) > 1:
        members = piece[1:-1].replace("\\", "\\\\")
        return f"[^/{members[1:]}]" if members.startswith("!") else f"[{members}]"
    return piece if piece.isalnum() else f"\\x{{{ord(piece):x}}}"
