"""Where the code of a deleted file went, when git saw no rename."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from posixpath import basename, dirname, join, normpath, splitext
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache, cached
from pyroaring import BitMap

from indexer.code.languages import language_of
from indexer.code.outline import Language
from indexer.code.symbols import HEADER_SUFFIXES
from indexer.history.paths.locating import ending_in
from indexer.history.trunk import Trunk, holder_of
from indexer.index.rows import FileRow, Result
from indexer.parse.hunks import changed_text, read_hunks
from indexer.search.plan.paths import clean_path
from indexer.terms.names import NAME, fold
from indexer.terms.names import parts as name_parts
from indexer.terms.paths import segment_runs

if TYPE_CHECKING:
    from indexer.code.tree import Tree

# A file succeeds another if it took most of its code. This share will do for a namesake that is
# new, or that the old one's users turned to.
NAMESAKE_SHARE = 1 / 4
# It was split if a second part is this large beside the first. The second figure holds where only
# the first is backed, by its name or by the users.
RIVAL_SHARE, BACKED_RIVAL_SHARE = 1 / 3, 1 / 2
# A smaller part is not worth naming, and fewer lines may be alike by chance.
LEAST_SHARE, LEAST_LINES = 1 / 10, 3
# A file was merged into a successor that has this many times its lines.
MERGE_RATIO = 3
SAMPLED_USERS = 16
KEPT_LINES = 100_000

_COMMENT = re.compile(r"#(?!define \w+\W)|[*/<]")
_PREAMBLE = re.compile(r"(?:\}\s*// |using )?namespace\b|(?:from \S+ )?import\b")
_FILE = re.compile(r"(?<![\w./-])[\w./-]*\w\.\w+(?![\w./-])")


class Estate(NamedTuple):
    """What became of a deleted file's code."""

    heir: str | None = None  # the one file that took its place
    parts: tuple[str, ...] = ()  # failing that, those that took some of it, largest first
    note: str | None = None
    is_merged: bool = False  # it is a small part of its heir


class _Users(NamedTuple):
    """What the includers, build lists and scripts that dropped a file did."""

    turned: set[str]  # the files that any of them took up
    agreed: str | None = None  # the one that most took up in its place, changing no other


class Losses:
    """The files that one commit took away. Without a tree, only new namesakes can succeed them."""

    def __init__(self, trunk: Trunk, ordinal: int, commit: Result) -> None:
        self._trunk = trunk
        self._ordinal = ordinal
        self._commit = commit

    @cached_property
    def _trees(self) -> tuple[Tree, Tree] | None:
        """Before and after the commit."""
        tree = self._trunk.tree
        parents = tree.codebase.parents(self._commit.id) if tree else []
        if not (tree and parents):
            return None
        return tree.codebase.tree(parents[0]), tree.codebase.tree(self._commit.id)

    def twin(self, file: FileRow) -> str | None:
        """Return the like file of the same name that came with a mirrored submodule's new pin."""
        if not self._trees:
            return None
        before, after = self._trees
        gained = after.remember("pinned anew", lambda: _pinned_anew(before, after))
        runs = set(segment_runs(file.path))
        namesakes = gained.get(basename(file.path), [])
        path = max(namesakes, key=lambda p: len(runs & set(segment_runs(p))), default=None)
        if path is None:
            return None
        return path if is_like(_read(before, file.path), _read(after, path)) else None

    def is_kin(self, file: FileRow) -> bool:
        """Tell whether a rename is one. Git pairs short, unrelated files by their licence alone."""
        old, new = (set(name_parts(basename(path).partition(".")[0])) for path in file.paths[::-1])
        if old & new or not file.removed:
            return True
        if self._trees and (own := _own_lines(_read(self._trees[0], file.paths[1]))):
            return len(own & _own_lines(_read(self._trees[1], file.path))) >= LEAST_SHARE * len(own)
        lines = [line for hunk in read_hunks(self._trunk.diff(file)) for line in hunk.lines]
        before, after = (_telling(x.text for x in lines if x.sign != sign) for sign in "+-")
        return not before or not before.isdisjoint(after)

    def estate(self, file: FileRow, earlier: str | None) -> Estate:
        """Weigh where a file's lines and definitions went, and what its users turned to.

        `earlier` is the file that took most of its code in an earlier commit, if any.
        """
        text = changed_text(self._trunk.diff(file))[0]
        lines, users = _own_lines(text), self._users(file)
        users = users if users.turned else _Users(self._with_header(file))
        turned = users.turned
        shares = self._shares(file, lines, turned)
        parts = sorted(
            (path for path in shares if shares[path] >= LEAST_SHARE),
            key=lambda path: (-shares[path], path not in turned, path),
        )
        is_outvoted = users.agreed not in (None, *parts[:1])
        if parts and not is_outvoted and self._stands_out(file, parts, shares, users):
            heir = parts[0]
            note = f"{'most' if shares[heir] > 1 / 2 else 'some'} of its code is there"
            note += ", and its users turned to that" * (heir in turned)
        elif passed_on := self._passed_on(text, lines, turned, earlier):
            heir, note = passed_on, "it only passed that on"
        else:
            said = f"its users turned to {users.agreed}" if is_outvoted else None
            return Estate(None, tuple(parts), said)
        size = len(_own_lines(_read(self._trees[1], heir))) if self._trees and parts else 0
        return Estate(heir, (), note, size >= MERGE_RATIO * len(lines) > 0)

    def _stands_out(
        self, file: FileRow, parts: list[str], shares: dict[str, float], users: _Users
    ) -> bool:
        """Tell whether the largest part is large enough, and has no rival."""
        first, *others = parts
        is_chosen, is_namesake = first in users.turned, basename(first) == basename(file.path)
        is_new = not (self._trees and _read(self._trees[0], first))
        if first == users.agreed or (is_chosen and is_new):
            least = LEAST_SHARE
        else:
            least = NAMESAKE_SHARE if is_namesake and (is_new or is_chosen) else 1 / 2
        for other in others:
            is_favoured = (is_chosen or is_namesake) and other not in users.turned
            rival = BACKED_RIVAL_SHARE if is_favoured else RIVAL_SHARE
            if shares[other] >= rival * shares[first]:
                return False
        return shares[first] > least

    def _passed_on(
        self, text: str, lines: set[str], turned: set[str], earlier: str | None
    ) -> str | None:
        """The file that a stub stood for: it names that, which took its code or else its users."""
        if earlier and self._trees and self._trees[1].exists(earlier):
            return earlier if splitext(basename(earlier))[0] in NAME.findall(text) else None
        named = [] if lines else [basename(each) for each in _FILE.findall(text)]
        found = [path for path in turned if basename(path) in named]
        return found[0] if len(found) == 1 else None

    def _shares(self, file: FileRow, lines: set[str], turned: set[str]) -> dict[str, float]:
        """The share of a file's lines that others took, or of its definitions if that is more."""
        trunk = self._trunk
        if self._trees:
            gains = _gains(trunk, self._ordinal, self._commit)
        else:
            rows = trunk.snapshot.postings.rows("path", fold(basename(file.path)))
            added = trunk.files_in(self._ordinal, rows & trunk.with_status("added"))
            gains = _Gains(_added_lines(trunk, [each for _, each in added]), {})
        taken = {path: len(lines & added) for path, added in gains.lines.items()}
        if self._trees:
            # What its users turned to may have had the code long before.
            taken |= {path: len(lines & _own_lines(_read(self._trees[1], path))) for path in turned}
        shares = {path: n / len(lines) for path, n in taken.items() if n >= LEAST_LINES}
        moves = gains.definitions.get(file.path, Counter())
        for path in filter(None, moves):
            shares[path] = max(shares.get(path, 0), moves[path] / moves.total())
        return shares

    def _users(self, file: FileRow) -> _Users:
        if not self._trees:
            return _Users(set())
        (before, after), trunk, name = self._trees, self._trunk, basename(file.path)
        rows = trunk.rows_of(self._ordinal) - trunk.with_status("deleted")
        for word in NAME.findall(name):
            rows = rows and rows & trunk.snapshot.postings.rows("removed", fold(word))
        suffix = splitext(name)[1]
        turned: set[str] = set()
        votes: Counter[str | None] = Counter()
        for _, user in trunk.files_in(self._ordinal, rows[:SAMPLED_USERS]):
            old, new = (
                {each for each in _FILE.findall(side) if splitext(each)[1] == suffix}
                for side in changed_text(trunk.diff(user))
            )
            lost = (each for each in old - new if basename(each) == name)
            if any(self._meant(before, each, user.paths[-1]) == file.path for each in lost):
                taken = [self._meant(after, each, user.path) for each in new - old]
                turned.update(filter(None, taken))
                # Where several changed, which became which is not known.
                votes.update(taken if len(old - new) == len(taken) == 1 else ())
        first, count = next(iter(votes.most_common(1)), (None, 0))
        return _Users(turned, first if count > max(1, votes.total() / 2) else None)

    def _with_header(self, file: FileRow) -> set[str]:
        """Few name a C++ source, so its users are those of the header that went with it."""
        (stem, suffix), trunk = splitext(file.path), self._trunk
        if (
            not self._trees
            or language_of(file.path) is not Language.CPP
            or suffix in HEADER_SUFFIXES
        ):
            return set()
        names = (fold(_last_two(stem) + each) for each in HEADER_SUFFIXES)
        rows = BitMap.union(*(trunk.snapshot.postings.rows("path", name) for name in names))
        headers = trunk.files_in(self._ordinal, rows & trunk.with_status("deleted"))
        turned = {path for _, header in headers for path in self._users(header).turned}
        sources = (_last_two(splitext(path)[0]) + suffix for path in turned)
        return set(filter(None, (self._meant(self._trees[1], each, "") for each in sources)))

    def _meant(self, tree: Tree, written: str, user: str) -> str | None:
        """The one file that a path means, as it is written in the file `user`."""
        if tree.blob(beside := normpath(join(dirname(user), written))):
            return beside
        run = clean_path(written).strip("/")
        top = Trunk.of(self._trunk.snapshot, tree)
        places = ending_in(top.snapshot, run, [top, *top.submodules])
        paths = [t.mount + path for t, path in places if t.tree and t.tree.blob(path)]
        return run if run in paths else paths[0] if len(paths) == 1 else None


class _Gains(NamedTuple):
    lines: dict[str, set[str]]  # what each file gained
    definitions: dict[str, Counter[str | None]]  # for each file, how many went where, or nowhere

    @property
    def size(self) -> int:
        return min(KEPT_LINES, 100 + sum(map(len, self.lines.values())) + 3 * len(self.definitions))


# The files of a directory are asked about one after another, and most went in the same commit.
@cached(
    LRUCache(KEPT_LINES, attrgetter("size")),
    key=lambda trunk, _, commit: (trunk.repo, commit.id, commit.rows),
    lock=Lock(),
)
def _gains(trunk: Trunk, ordinal: int, commit: Result) -> _Gains:
    assert trunk.tree
    rows = trunk.rows_of(ordinal) - trunk.with_status("deleted")
    files = trunk.files_in(ordinal, rows - trunk.snapshot.flagged("generated"))
    moves: dict[str, Counter[str | None]] = defaultdict(Counter)
    for change in trunk.tree.codebase.changes_in(commit.id):
        if change.old and change.old.name and change.old != change.new:
            moves[change.old.path][change.new.path if change.new else None] += 1
    return _Gains(_added_lines(trunk, [file for _, file in files]), dict(moves))


def _added_lines(trunk: Trunk, files: list[FileRow]) -> dict[str, set[str]]:
    growing = (file for file in files if file.added)
    return {file.path: _own_lines(changed_text(trunk.diff(file))[1]) for file in growing}


def _pinned_anew(before: Tree, after: Tree) -> dict[str, list[str]]:
    """By name, the files of mirrored submodules that were not in them before."""
    found = defaultdict(list)
    earlier = {pin.repo: pin for pin in before.submodules.values()}
    for mount, pin in after.submodules.items():
        old = earlier.get(pin.repo)
        for path in () if old and old.commit == pin.commit else pin.files():
            if not (old and old.exists(path)):
                found[basename(path)].append(f"{mount}/{path}")
    return found


def _read(tree: Tree, path: str) -> str:
    """The text of a file, which may be in a mirrored submodule."""
    mount, holder = holder_of(tree, path)
    return (holder.read(path.removeprefix(mount)) or b"").decode(errors="replace")


def is_like(old: str, new: str) -> bool:
    """Tell whether one file's text has most of another's code."""
    return old == new or 2 * len((lines := _own_lines(old)) & _own_lines(new)) > len(lines)


def _last_two(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def _telling(lines: Iterable[str]) -> set[str]:
    """Licence headers and lone braces are in every file."""
    return {line for line in map(str.strip, lines) if len(line) > 10 and not _COMMENT.match(line)}


def _own_lines(text: str) -> set[str]:
    """The telling lines, without the imports and namespaces that a file's neighbours have too."""
    return {line for line in _telling(text.split("\n")) if not _PREAMBLE.match(line)}
