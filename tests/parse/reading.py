"""Short ways to read a copy, and git's own account of a commit to compare it with."""

from indexer.parse.readers import copy_text, parse_copy
from indexer.store.copies import Form

STATUSES = {"A": "added", "D": "deleted", "R": "renamed", "C": "copied"}


def read(data, form=Form.MAIL):
    """The text and the only mail of a copy."""
    parsed = parse_copy(form, data)
    assert copy_text(form, data) == parsed.text
    (mail,) = parsed.mails
    return parsed.text, mail


def commit_of(data, form=Form.MAIL):
    (commit,) = read(data, form)[1].commits
    return commit


def facts(files):
    return [(f.path, f.old_path, f.status, f.added, f.removed) for f in files]


def diffs(text, files):
    return [text[slice(*file.diff)] for file in files if file.diff]


def git_facts(repo, sha):
    options = "-z", "-C", "--raw", "--numstat", "--format=", "--diff-merges=first-parent"
    fields = iter(repo.git("show", *options, sha).split("\0")[:-1])
    names, counts = [], []
    for field in fields:
        if field.startswith(":"):
            letter = field.split()[-1][0]
            old = next(fields) if letter in "RC" else None
            names.append((next(fields), old, STATUSES.get(letter, "modified")))
        else:
            added, removed, path = field.split("\t", 2)
            counts.append((None, None) if added == "-" else (int(added), int(removed)))
            if not path:
                next(fields), next(fields)
    return [(*name, *count) for name, count in zip(names, counts, strict=True)]
