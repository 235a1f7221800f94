"""Find each file's diff in a text, and count its lines."""

import re

from msgspec.structs import replace

from indexer.parse.hunks import HUNK_HEADER
from indexer.parse.names import unquote
from indexer.parse.records import FileChange, FileStatus

_START = re.compile(r"\ndiff --(?:git|cc|combined) (?=.)")
_HEADER = re.compile(
    r"""diff\ --(?P<style>\w+)\ (?P<names>.*)\n?
    (?:(?: (?P<index>index|new\ mode|mode)\ .*
         | (?P<event>new\ file|deleted\ file)\ mode\ .*
         | (?P<move>rename|copy)\ from\ (?P<source>.*)
         | (?:rename|copy)\ to\ (?P<target>.*)
         | (?:old\ mode|similarity\ index|dissimilarity\ index)\ .*
         | (?P<binary>Binary\ files\ |GIT\ binary\ patch).*
    )\n?){0,9}
    (?:---\ (?P<minus>.*)\n?)?
    (?:\+\+\+\ (?P<plus>.*)\n?)?""",
    re.VERBOSE,
)
_STATUSES: dict[str, FileStatus] = {
    "new file": "added",
    "deleted file": "deleted",
    "rename": "renamed",
    "copy": "copied",
}
# git-wip puts a link and this rule above each file's diff.
_RULE = "\n" + "-" * 70 + "\n"
CUT_MARK = " [...]"
# The mailer shortens lines to 499 characters, which masking or lost whitespace can reduce.
# Code has short lines that end like a shortened one.
_SHORTEST_CUT_LINE = 250


def first_diff(text: str, start: int, end: int) -> int:
    """Where the first git diff begins, or `end`. `start` is the beginning of a later line."""
    found = _START.search(text, max(start - 1, 0), end)
    return found.start() + 1 if found else end


def keeps_indents(text: str, start: int, end: int) -> bool:
    """Return whether the text still has leading spaces, which some saved pages have lost."""
    return text.find("\n ", max(start - 1, 0), end) >= 0


def read_diffs(text: str, start: int, end: int, *, intact: bool) -> list[FileChange]:
    """Every git diff between two positions. In `intact` text, a hunk's line counts hold."""
    starts = [found.start() + 1 for found in _START.finditer(text, max(start - 1, 0), end)]
    files: list[FileChange] = []
    for here, stop in zip(starts, [*starts[1:], end], strict=False):
        header = _HEADER.match(text, here, stop)
        assert header is not None
        cut = False
        if not text.startswith("@@", header.end(), stop):
            stop = header.end()
            cut = bool(header["minus"]) or not (header["index"] or header["target"])
        elif stop == end or text.endswith(_RULE, here, stop):
            stop, complete = end_of_hunks(text, header.end(), _before_link(text, here, stop))
            cut = intact and not complete
        file = _file(header, *count_lines(text, header.end(), stop), stop, cut)
        if files and _is_type_change(files[-1], file):
            file = _type_change(files.pop(), file)
        files.append(file)
    return files


def count_lines(text: str, start: int, end: int) -> tuple[int, int]:
    """The added and the removed lines in hunks that begin at `start`."""
    return text.count("\n+", start, end), text.count("\n-", start, end)


def end_of_hunks(text: str, start: int, end: int) -> tuple[int, bool]:
    """Where the last hunk ends, and whether it has all the lines that its header counts.

    What follows a diff often looks like more of it: a signature begins with `-- `.
    """
    header = HUNK_HEADER.match(text, max(text.rfind("\n@@ -", start - 1, end), start - 1), end)
    if header is None or header[1].startswith("@@@"):
        return _before_blank_lines(text, start, end), header is not None
    body = header.end()
    added, removed = count_lines(text, body, end)
    lines = text.count("\n", body, end - 1) - text.count("\n\\ ", body, end)
    extra_old = lines - added - int(header[3] or 1)
    extra_new = lines - removed - int(header[5] or 1)
    stop = end
    while extra_old > 0 or extra_new > 0:
        stop = text.rfind("\n", body, stop - 1) + 1
        if not text.startswith("\\ ", stop):
            extra_old -= text[stop] != "+"
            extra_new -= text[stop] != "-"
    if extra_old == extra_new == 0:
        return stop, True
    return _before_blank_lines(text, start, end), False


def before_shortening(line: str) -> str | None:
    """What the mailer left of a line that it shortened, or None for a whole line."""
    is_shortened = line.endswith(CUT_MARK) and len(line) - len(CUT_MARK) + 2 >= _SHORTEST_CUT_LINE
    return line.removesuffix(CUT_MARK) if is_shortened else None


def has_shortened_line(text: str, start: int, end: int) -> bool:
    """Whether the mailer shortened a line between two offsets."""
    while (mark := text.find(CUT_MARK + "\n", start, end)) >= 0:
        if mark - text.rfind("\n", 0, mark) >= _SHORTEST_CUT_LINE:
            return True
        start = mark + len(CUT_MARK)
    return False


def _before_blank_lines(text: str, start: int, end: int) -> int:
    return min(end, start + len(text[start:end].rstrip("\n")) + 1)


def _before_link(text: str, start: int, end: int) -> int:
    if not text.endswith(_RULE, start, end):
        return end
    line = text.rfind("\n", start, end - len(_RULE)) + 1
    return line if line > start and text.startswith(("http://", "https://"), line) else end


def _file(header: re.Match[str], added: int, removed: int, end: int, cut: bool) -> FileChange:
    path, old_path = _paths(header)
    status: FileStatus | None = None  # unless the header got far enough to tell
    if event := header["event"] or header["move"]:
        status = _STATUSES[event]
    elif old_path is None and (header["index"] or header["minus"]):
        status = "modified"
    span = (header.start(), end)
    if header["binary"]:
        return FileChange(path, old_path, status, diff=span, binary=True)
    return FileChange(path, old_path, status, added, removed, diff=span, cut=cut)


def _paths(header: re.Match[str]) -> tuple[str, str | None]:
    """The path and the old path. The first line is ambiguous where names hold spaces."""
    names = header["names"]
    if header["source"] and header["target"]:
        return unquote(header["target"]), unquote(header["source"])
    if header["style"] != "git":
        return unquote(names), None
    for pair in names, names.rstrip():
        half = len(pair) // 2
        if (path := _bare(pair[:half])) and path == _bare(pair[half + 1 :]):
            return path, None
    for name in header["plus"], header["minus"]:
        if name and name != "/dev/null":
            return _bare(name.partition("\t")[0]), None
    between = max(names.rfind(" b/"), names.rfind(' "b/'))
    if between < 0:
        return _bare(names), None
    old, new = _bare(names[:between]), _bare(names[between + 1 :])
    return (old, None) if names.endswith(CUT_MARK) else (new, old)


def _bare(name: str) -> str:
    name = unquote(name)
    return name[2:] if name.startswith(("a/", "b/")) else name


def _is_type_change(first: FileChange, second: FileChange) -> bool:
    """Git prints a file that became a link, or the like, as a deletion and a creation."""
    return first.status == "deleted" and first.path == second.path


def _type_change(deleted: FileChange, created: FileChange) -> FileChange:
    assert deleted.diff is not None and created.diff is not None
    file = replace(created, status="modified", diff=(deleted.diff[0], created.diff[1]))
    if deleted.binary or created.binary:
        return replace(file, added=None, removed=None, binary=True)
    return replace(file, removed=deleted.removed)
