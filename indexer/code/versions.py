"""Which tags are releases, how they are ordered, and what a user may call them."""

import re
from collections.abc import Collection

from indexer.errors import QueryError

# `v0.6.1`, `v0.25.0.post1`, `rel/commons-io-2.4`, `1.0.0-incubating`, `v3`, `r4.12`, `v5.2.RELEASE`
_VERSION = re.compile(
    r"(?:^|[/_-])(?P<numbers>v[0-9]{1,20}|[vr]?[0-9]{1,20}(?:[._][0-9]{1,20})+)"
    r"(?:[.-]?post(?P<post>[0-9]{1,20})|[.-](?:incubating|final|release))?$",
    re.I,
)
_NOT_YET = re.compile(
    r"(?<![a-z])(?:dev|rc|alpha|beta|pre|preview|nightly|snapshot)(?![a-z])", re.I
)

Version = tuple[tuple[int, ...], int]


def is_release(tag: str) -> bool:
    """Whether a tag names a version that is no candidate, preview or development mark."""
    return bool(_VERSION.search(tag)) and not _NOT_YET.search(tag)


def version_of(tag: str) -> Version:
    """A release tag's numbers without trailing zeros, and its post-release number or -1."""
    found = _VERSION.search(tag)
    if found is None:
        return (), -1
    numbers = [int(number) for number in re.findall(r"[0-9]+", found["numbers"])]
    while numbers[1:] and not numbers[-1]:
        numbers.pop()
    return tuple(numbers), int(found["post"] or -1)


def in_version_order(tags: Collection[str]) -> list[str]:
    """Release tags from the lowest version to the highest."""
    return sorted(tags, key=lambda tag: (version_of(tag), tag))


def releases_named(name: str, tags: Collection[str]) -> list[str]:
    """The tags that `name` stands for: itself in any case, else those of its version.

    `0.26`, `v0.26` and `0.26.0` all stand for `v0.26.0`.
    """
    if same := [tag for tag in tags if tag.lower() == name.lower()]:
        return same
    if not is_release(name) or not _VERSION.fullmatch(name):
        return []
    return in_version_order([tag for tag in tags if version_of(tag) == version_of(name)])


def find_release(name: str, tags: Collection[str]) -> str:
    """The tag that `name` stands for. Raises `QueryError`, which lists the known releases."""
    if named := releases_named(name, tags):
        return named[0]
    raise QueryError(f"There is no release {name}. {known_releases(tags)}")


def known_releases(tags: Collection[str], repo: str | None = None) -> str:
    """A sentence that lists the tags, newest first."""
    if not tags:
        return "No release is known: they are read from a git mirror, or by `patchtrail fill`."
    listed = ", ".join(reversed(in_version_order(tags)))
    return f"The releases of {repo} are {listed}." if repo else f"The releases are {listed}."
