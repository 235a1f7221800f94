"""The two forms that `fill` stores: a commit as git prints it, and a placement."""

import re

import msgspec

from indexer.parse.gitlog import COMMIT_HEADER, describe
from indexer.parse.records import Commit, Mail, MailKind, Placement

# What `git` is asked to print above a commit's diffstat and diff.
LOG_FORMAT = "commit %H%nParents: %P%nAuthor: %an%nAuthorDate: %aD%n%n%w(0,4,4)%B"

# Release 0.1.0 wrote the first line alone.
_PREAMBLE = re.compile(r"Repository: (.+)\n(?:Committed: (\d{1,11})\nGeneration: (\d{1,9})\n)?\n")


def encode_commit(repo: str, log: bytes, committed: int, generation: int) -> bytes:
    """Return the bytes to store for a commit from git.

    `generation` is one above its parents', and orders the commits of one second.
    """
    preamble = f"Repository: {repo}\nCommitted: {committed}\nGeneration: {generation}\n\n"
    # Stored as valid UTF-8, so that a position in the text is found without decoding it all.
    return (preamble + log.decode(errors="replace")).encode()


def read_commit(text: str) -> Mail | None:
    """Read what `encode_commit` wrote as a mail with one commit. Other text gives None."""
    named = _PREAMBLE.match(text)
    header = named and COMMIT_HEADER.match(text, named.end())
    if not named or not header or not header["id"]:
        return None
    committed = int(named[2]) if named[2] else None
    known = Commit(named[1], header["id"], "", position=int(named[3] or 0), committed=committed)
    commit = describe(known, header, len(text), mailed=False)
    body = (header.start(), len(text))
    return Mail(MailKind.COMMIT, commit.subject, body, repo=commit.repo, commits=(commit,))


def encode_placement(placement: Placement) -> bytes:
    return msgspec.json.encode(placement)


def read_placement(data: bytes) -> Placement | None:
    """Read what `encode_placement` wrote. Other bytes give None."""
    try:
        return msgspec.json.decode(data, type=Placement)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
