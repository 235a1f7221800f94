"""Keep verdicts between runs, since tracing a name costs far more than reading the code."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

import indexer
from indexer.code.mirror import replace_file
from indexer.code.tree import Tree
from indexer.index.snapshot import Snapshot

KEPT_FILES = 8

T = TypeVar("T")

_decode = msgspec.msgpack.Decoder(dict[str, msgspec.Raw]).decode


@cache
def program_stamp() -> str:
    """Return a hash that tells this version of the indexer's code from any other."""
    # Not the files' times, which some installers set to one fixed date.
    files = sorted(Path(indexer.__path__[0]).rglob("*.py"))
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


class VerdictCache:
    """Answers about one pair of revisions, in a file of the derived folder.

    Its name is a hash of all that they depend on, so nothing in it is ever out of date. It is only
    a help: one that is damaged or cannot be written is done without.
    """

    def __init__(
        self, snapshot: Snapshot, tree: Tree, origin: Tree | None, options: object
    ) -> None:
        tips = [each.tips for each in tree.codebase.family.values()]
        revisions = tree.repo, tree.commit, origin and origin.commit
        basis = revisions, options, tips, snapshot.position, program_stamp()
        digest = hashlib.sha256(msgspec.msgpack.encode(basis)).hexdigest()[:24]
        self._file = snapshot.folder.derived / f"verdicts-{digest}.msgpack"
        self._answers: dict[str, msgspec.Raw] = {}
        self._has_news = False
        with suppress(OSError, msgspec.DecodeError, ValueError):
            self._answers = _decode(self._file.read_bytes())

    def get(self, kind: type[T], compute: Callable[..., T], *question: object) -> T:
        """What `compute` gives for some arguments, from the file if it has been asked before."""
        key = repr((compute.__name__, *question))
        if (answer := self.recall(kind, key)) is None:
            self.keep(key, answer := compute(*question))
        return answer

    def recall(self, kind: type[T], key: str) -> T | None:
        """What was last kept under a key, if anything."""
        with suppress(KeyError, msgspec.DecodeError, ValueError):
            return msgspec.msgpack.decode(self._answers[key], type=kind)
        return None

    def keep(self, key: str, answer: object) -> None:
        self._answers[key] = msgspec.Raw(msgspec.msgpack.encode(answer))
        self._has_news = True

    def save(self) -> None:
        if not self._has_news:
            return
        self._has_news = False
        with suppress(OSError):
            replace_file(self._file, msgspec.msgpack.encode(self._answers))
            files = self._file.parent.glob("verdicts-*.msgpack")
            for old in sorted(files, key=lambda file: file.stat().st_mtime_ns)[:-KEPT_FILES]:
                old.unlink()
