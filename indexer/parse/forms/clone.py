"""The two forms that `fill` stores: a commit as git prints it, and a release."""

import re

import msgspec

from indexer.parse.gitlog import COMMIT_HEADER, describe
from indexer.parse.records import Commit, Kind, Mail, Release

# What `git` is asked to print above a commit's diffstat and diff.
LOG_FORMAT = "commit %H%nParents: %P%nAuthor: %an%nAuthorDate: %aD%n%n%w(0,4,4)%B"

_REPOSITORY = re.compile(r"Repository: (.+)\n\n")


def encode_commit(repo: str, log: bytes) -> bytes:
    # Stored as valid UTF-8, so that a position in the text is found without decoding it all.
    return f"Repository: {repo}\n\n{log.decode(errors='replace')}".encode()


def read_commit(text: str) -> Mail | None:
    named = _REPOSITORY.match(text)
    header = named and COMMIT_HEADER.match(text, named.end())
    if not named or not header or not header["id"]:
        return None
    commit = describe(Commit(named[1], header["id"], ""), header, len(text), mailed=False)
    body = (header.start(), len(text))
    return Mail(Kind.COMMIT, commit.subject, body, repo=commit.repo, commits=(commit,))


def encode_release(release: Release) -> bytes:
    return msgspec.json.encode(release)


def read_release(data: bytes) -> Release | None:
    try:
        return msgspec.json.decode(data, type=Release)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
