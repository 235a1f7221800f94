"""Read the names of files, repositories, branches and people as git and the mailers print them."""

import re

from indexer.parse.records import SHORTENED

_ESCAPE = re.compile(rb"\\([0-3][0-7][0-7]|.)")
_CONTROLS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))
_REST_OF_ESCAPE = re.compile(r"[^\\/]{0,3}")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_ARROW = " => "


def repo_from(location: str) -> str:
    """Return the repository's name in a URL or path, without `incubator-` and `.git`."""
    name = re.split(r"[/:\\]", location.rstrip("/\\"))[-1]
    return name.removesuffix(".git").removeprefix("incubator-")


def branch_from(ref: str) -> str | None:
    """`main` for `refs/heads/main`, or None for a ref that is no branch."""
    return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None


def author_from(identity: str) -> str | None:
    """The name in `Name <address>`."""
    return identity.partition("<")[0].removesuffix("[...]").strip() or None


def title_from(message: str) -> str:
    """A message's first paragraph on one line, which is what git calls its subject."""
    return " ".join(line.strip() for line in _BLANK_LINE.split(message, 1)[0].split("\n"))


def unquote(path: str) -> str:
    """Undo the C quoting that git gives to a path with unusual characters."""
    if len(path) < 2 or path[0] != '"' or path[-1] != '"':
        return path
    return _ESCAPE.sub(_unescape, path[1:-1].encode()).decode(errors="replace")


def _unescape(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8) if len(code) == 3 else _CONTROLS.get(code[0], code[0])])


def stat_paths(shown: str) -> tuple[str, str | None]:
    """The path in a diffstat row, and the old path if the row is a rename or a copy.

    Rows are `path`, `old => new` or `dir/{old => new}/rest`, and shortening can cut any of them
    anywhere. Of a shortened path this gives `...` and an ending that the path is sure to have.
    """
    shortened = shown.startswith(SHORTENED)
    before, arrow, after = shown.partition(_ARROW)
    if not arrow:
        if shortened and shown.count("}") > shown.count("{"):
            inner, rest = _split_at_brace(shown.removeprefix(SHORTENED))
            return _joined(
                SHORTENED, inner.removeprefix("=").removeprefix(">").lstrip(), rest
            ), None
        return _stat_path(re.sub(r"^\.\.\.=?> ", SHORTENED, shown)), None
    new, rest = _split_at_brace(after)
    opening = before.rfind("/{") + 1
    if new == after or not (shortened or before.startswith("{", opening)):
        return unquote(after), _stat_path(before) if before != SHORTENED else None
    if before.startswith("{", opening):
        folder, old = before[:opening], before[opening + 1 :]
        return _joined(folder, new, rest), _joined(folder, old, rest)
    old = before.removeprefix(SHORTENED).removeprefix("{")
    return _joined(SHORTENED, new, rest), _joined(SHORTENED, old, rest) if old else None


def _split_at_brace(text: str) -> tuple[str, str]:
    """What stands before the brace that closes a rename, and the common ending after it."""
    inner, brace, rest = text.partition("}/")
    return (inner, "/" + rest) if brace else (text.removesuffix("}"), "")


def _joined(folder: str, middle: str, rest: str) -> str:
    if not middle and folder != SHORTENED:
        rest = rest.removeprefix("/")
    return folder + middle + rest


def _stat_path(shown: str) -> str:
    if not (shown.startswith(SHORTENED) and shown.endswith('"')):
        return unquote(shown)
    # Shortening took the opening quote, and perhaps half of an escape or of a character.
    ending = _REST_OF_ESCAPE.sub("", shown.removeprefix(SHORTENED), count=1)
    return SHORTENED + unquote('"' + ending).lstrip("\ufffd")
