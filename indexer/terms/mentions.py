"""The commits, pull requests and addresses that prose refers to."""

import re

COMMIT_ID = re.compile(r"[0-9a-fA-F]{7,64}")
MIN_ID_LENGTH = 7

_NUMBER = re.compile(r"(?:#|/pull/|/issues/)(\d{1,9})\b")
_LANDED = re.compile(r"\(#(\d{1,9})\)\s*$|^Merge pull request #(\d{1,9})\b")
_ADDRESS = re.compile(r"(?<![\w.+%-])([\w.+%-]++)(@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}\b)")


def mentions(text: str, names: set[str]) -> list[str]:
    """Commit ids, and numbers as `#123`, given a text and the names in it."""
    ids = filter(COMMIT_ID.fullmatch, names)
    return [*ids, *(f"#{int(number)}" for number in _NUMBER.findall(text))]


def landed_pull_request(subject: str) -> int | None:
    """Return the number in a subject that ends `(#123)` or merges a pull request, or None."""
    landed = _LANDED.search(subject)
    return int(landed[1] or landed[2]) if landed else None


def mask_addresses(text: str) -> str:
    """`ada@example.org` becomes `ad...@example.org`, as in the archive."""
    if "@" not in text:
        return text
    return _ADDRESS.sub(lambda found: f"{found[1][:2].rstrip('.')}...{found[2]}", text)
