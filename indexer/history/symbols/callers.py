"""What the code that used a name turned to, read from the lines that a commit rewrote."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain, combinations, islice
from typing import NamedTuple

from msgspec import Struct

from indexer.code.languages import language_of
from indexer.code.outline import Language, SymbolKind
from indexer.code.resolve import followed, names_of, python, resolve, scoped
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import MEMBER_KINDS, is_outlined, key_of, split
from indexer.code.tree import Tree
from indexer.history.symbols.commits import Commits
from indexer.history.symbols.departures import Departure
from indexer.history.symbols.patterns import shared_start
from indexer.history.texts.pairing import Pair
from indexer.history.texts.spelling import Spelling
from indexer.history.views import Evidence, EvidenceLine
from indexer.index.rows import FileRow, Result
from indexer.parse.hunks import Line, read_hunks
from indexer.terms.definitions import is_comment
from indexer.terms.names import NAME, parts

SAMPLED_FILES = 16
SAMPLED_LINES = 3  # of each file
LINE_WIDTH = 200
# A second choice is worth telling of if it has this share of the votes of the first.
DISSENT_SHARE = 0.25

_ADDED = re.compile(r"\n\+.*")
_CALLED_OR_SCOPED = re.compile(r"::(\w+)|\b(\w+)\s*[(<]")
_DEFINED_BY_MACRO = re.compile(r"[A-Z][A-Z_\d]+\((\w+)\)")
# The type before a function's name, or the macro that opens a block.
_HEAD = re.compile(r"\s*(?:\w+ )*?(\w+)(?: (\w+)\(|\(.*\) \{$)")
_FROM = re.compile(r"\s*from (\w[\w.]*) import ")
_INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


class Rewrite(Struct, frozen=True):
    """One use of the old name, and what stands in its place."""

    commit: Result
    evidence: Evidence
    written: str  # the new name with the qualifiers that the line gives it
    is_exact: bool  # nothing else on the line changed


class Election(NamedTuple):
    votes: list[Rewrite]  # those that agree on the commonest new name
    dissent: list[Rewrite]  # those that agree on a second, if they are many
    is_decided: bool  # the first are a majority alone. If not, they are one with the second


def elect(commits: Commits, left: Departure, commit: Result) -> Election:
    """Count what the uses of a name were rewritten to in a commit."""
    # Where most users of a module went with it, the few that stay do not speak for it.
    is_module = left.symbol.kind is SymbolKind.MODULE
    if is_module and commits.surviving_share(commit, left.name.leaf) < 1 / 2:
        return Election([], [], False)
    ballots: dict[str, list[Rewrite]] = defaultdict(list)
    for rewrite in _rewrites(commits, left, commit):
        is_path = left.name.namespace is Namespace.INCLUDE
        ballots[rewrite.written if is_path else split(rewrite.written)[-1]].append(rewrite)
    ranked = iter(sorted(ballots.values(), key=len, reverse=True))
    votes, second = next(ranked, []), next(ranked, [])
    is_many = len(second) >= max(2, DISSENT_SHARE * len(votes))
    dissent = second if is_many and not _is_reworked_file(second) else []
    cast = list(chain.from_iterable(ballots.values()))
    if not _is_majority(votes + dissent, cast) or not (len(votes) > 1 or votes[0].is_exact):
        return Election([], [], False)
    if _is_reworked_file(votes) and not shares_a_word(left.name.leaf, split(votes[0].written)[-1]):
        return Election([], [], False)
    exact_first = sorted(votes, key=lambda vote: not vote.is_exact)
    return Election(exact_first, dissent, _is_majority(votes, cast))


def _is_reworked_file(votes: list[Rewrite]) -> bool:
    """Whether all are in one file and changed more than the name, which shows no second choice."""
    return len({vote.evidence.path for vote in votes}) == 1 and not any(v.is_exact for v in votes)


def shares_a_word(one: str, other: str) -> bool:
    return not set(words(one)).isdisjoint(words(other))


def _is_majority(votes: list[Rewrite], cast: list[Rewrite]) -> bool:
    """Most of the lines. One file shows only one choice, so it cannot outvote two others."""
    own, every = ({vote.evidence.path for vote in each} for each in (votes, cast))
    return 2 * len(votes) > len(cast) and (len(own) > 1 or len(every) <= 2)


def is_split(votes: list[Rewrite], dissent: list[Rewrite]) -> bool:
    """Whether a second choice fits as well: not if its lines alone needed other changes too."""
    first, second = (sum(vote.is_exact for vote in each) for each in (votes, dissent))
    return bool(dissent) and second >= min(first, 2)


def example(commits: Commits, left: Departure, new: Name) -> Rewrite | None:
    """A use that the departing commit rewrote to `new`."""
    rewrites = _rewrites(commits, left, commits.result(left.after), changed=new)
    return next((each for each in rewrites if split(each.written)[-1] == split(new.text)[-1]), None)


def kindred(commits: Commits, left: Departure, commit: Result) -> set[str]:
    """The names, like the old but for a word, that the files which lost it gained.

    This needs no pair of lines, so it speaks for callers that were written anew.
    """
    leaf = left.name.leaf
    own = words(leaf)
    # One word is half of `is_empty`, but a class is still its noun.
    if len(own) < (2 if left.symbol.kind is SymbolKind.CLASS else 3) or not leaf.isidentifier():
        return set()
    found, is_string = set(), left.name.namespace is Namespace.REGISTERED
    for _, _, diff in commits.diffs(
        commit, left.name.parts, SAMPLED_FILES, partial(_may_use, left)
    ):
        if not _gains(diff, leaf):
            added = set(NAME.findall("".join(_ADDED.findall(diff)))) - {leaf}
            near = (each for each in added if own[-1] in each.lower())
            akin = (each for each in near if _is_akin(own, words(each), is_string))
            found |= {each for each in akin if _gains(diff, each)}
    return found


def words(name: str) -> list[str]:
    return [part.lower() for part in parts(name)]


def _is_akin(one: list[str], other: list[str], is_string: bool) -> bool:
    """Whether one name has all the words of another, perhaps spelled out, and at most one more.

    The last word says what a thing is, so it must stay. A string's may gain an object.
    """
    if is_string and other[:-1] == one:
        return True
    short, long = sorted([one, other], key=len)
    choices = (
        combinations(long, len(short))
        if short[-1:] == long[-1:] and len(long) <= len(short) + 1
        else ()
    )
    return any(
        all(a.startswith(b) or b.startswith(a) for a, b in zip(short, each, strict=True))
        for each in choices
    )


def _rewrites(
    commits: Commits, left: Departure, commit: Result, changed: Name | None = None
) -> Iterator[Rewrite]:
    name = left.name
    for place, file, diff in commits.diffs(
        commit, name.parts, SAMPLED_FILES, partial(_may_use, left)
    ):
        if name.namespace is Namespace.INCLUDE:
            found = _includes(name, diff)
        else:
            found = _uses(commits, left, commit, file, diff, changed)
        for old, new, written, is_exact in islice(found, SAMPLED_LINES):
            before = EvidenceLine(old.old, old.text[:LINE_WIDTH])
            after = EvidenceLine(new.new, new.text[:LINE_WIDTH])
            yield Rewrite(commit, Evidence(file.path, place, before, after), written, is_exact)


def _may_use(left: Departure, file: FileRow) -> bool:
    namespace = left.name.namespace
    if namespace is Namespace.INCLUDE:
        return True
    fits = namespace is Namespace.REGISTERED or str(language_of(file.path)) == str(namespace)
    return fits and left.symbol.path not in file.paths


def _uses(
    commits: Commits,
    left: Departure,
    commit: Result,
    file: FileRow,
    diff: str,
    changed: Name | None,
) -> Iterator[tuple[Line, Line, str, bool]]:
    name = left.name
    # Where the last part stays, only a longer spelling shows the change.
    is_python = name.namespace is Namespace.PYTHON and left.symbol.kind not in MEMBER_KINDS
    names = [name, *(each for each in names_of(left.symbol) if is_python)]
    endings = (each.of(*each.parts[-2:]).text for each in names if each.leaf == name.leaf)
    kept = shared_start(name.parts[::-1], changed.parts[::-1]) if changed else 0
    telling = [name.of(*name.parts[-kept - 1 :]).text] if kept > 1 else []
    spellings = [*dict.fromkeys([*telling, *endings]), name.leaf]
    seen, gains = set(), cache(partial(_gains, diff))
    for spelling in [name.text] if name.namespace is Namespace.REGISTERED else spellings:
        for pair in commits.pairs(spelling, diff) if spelling in diff else ():
            old, new = _chain(pair.old.text, spelling), _chain(pair.new.text, pair.replacement)
            if pair.old.old in seen or is_comment(pair.old.text) or not new:
                continue
            seen.add(pair.old.old)
            if not _may_be_use(left, pair.old.text) or _is_other_statement(name.leaf, pair):
                continue
            # Where a line went from among its like, a diff may pair it with its neighbour. But
            # a special form, as `SizeVar` is of `Var`, can merge into what stood beside it.
            if not (split(new)[-1] in name.leaf or gains(pair.replacement)):
                continue
            # `Sync(device)` became `Api::Get(device)->Sync()`: the last call does the work.
            if (last := _chained_call(pair.new.text, new)) and not _chained_call(
                pair.old.text, old
            ):
                new = new.removesuffix(split(new)[-1]) + last
            if _fits(left, old) if changed else _refers(left, commit, file, pair.old, old):
                yield pair.old, pair.new, new, pair.is_exact


def _may_be_use(left: Departure, line: str) -> bool:
    """Outside Python, a method's name with no call and no scope is some variable's.

    A function's name alone in a macro at the margin is its definition, among others of a list.
    """
    if left.symbol.kind is SymbolKind.FUNCTION and (found := _DEFINED_BY_MACRO.match(line)):
        return found[1] != left.name.leaf
    is_method = (
        left.symbol.kind is SymbolKind.METHOD and left.name.namespace is not Namespace.PYTHON
    )
    return not is_method or left.name.leaf in chain(*_CALLED_OR_SCOPED.findall(line))


def _is_other_statement(leaf: str, pair: Pair) -> bool:
    """Whether an unlike name begins a line that is no longer the same block or function."""
    head = _HEAD.match(pair.old.text)
    if not head or head[1] != leaf or shares_a_word(leaf, pair.replacement):
        return False
    return head[2] not in pair.new.text if head[2] else not pair.new.text.endswith("{")


def _gains(diff: str, text: str) -> bool:
    """Whether a diff adds a name more often than it removes it."""
    uses = Spelling(text).pattern.finditer(diff)
    signs = [diff[diff.rfind("\n", 0, use.start()) + 1] for use in uses]
    return signs.count("+") > signs.count("-")


def _chain(line: str, ending: str) -> str:
    """The qualified name on a line that ends in `ending`."""
    found = re.search(rf"(?<![\w])(?:\w+(?:\.|::))*{re.escape(ending)}(?!\w)", line)
    if found and (source := _FROM.match(line, 0, found.start())):
        return f"{source[1]}.{found[0]}"
    return found[0] if found else ""


def _chained_call(line: str, callee: str) -> str | None:
    if ")." not in line and ")->" not in line:  # which spares compiling the pattern
        return None
    found = re.search(rf"{re.escape(callee)}\((?:[^()]|\([^()]*\))*\)(?:->|\.)(\w+)\(", line)
    return found[1] if found else None


def _fits(left: Departure, written: str) -> bool:
    """Whether a spelling could be the name: a member of any object, or an end of the name."""
    parts = split(written)
    if left.symbol.kind in MEMBER_KINDS and "::" not in written:
        return True
    is_aliased = left.name.namespace is Namespace.PYTHON  # `import numpy as np`
    return is_aliased or left.name.parts[-len(parts) :] == parts


def _refers(left: Departure, commit: Result, file: FileRow, line: Line, written: str) -> bool:
    """Whether a spelling on a line meant the symbol.

    In Python, imports settle that. In C++, the line's own namespace may have a namesake.
    """
    codebase, path = left.before.codebase, file.old_path or file.path
    parent = codebase.tree(codebase.parents(commit.id)[0])
    if language_of(file.path) is not Language.PYTHON or left.name.namespace is Namespace.REGISTERED:
        return _fits(left, written) and not _is_namesake(left, parent, path, line, written)
    found = python.resolve_in(parent, path, written)
    if isinstance(found, Symbol):
        return found.is_same(python.resolve(parent, left.name.text))
    return left.symbol.kind in MEMBER_KINDS and "." in written


def _is_namesake(left: Departure, tree: Tree, path: str, line: Line, written: str) -> bool:
    """Whether a C++ spelling on a line leads to another definition than the one that went."""
    keys = tree.codebase.symbols(left.name.leaf) if is_cpp_global(left) else []
    if len({key.name for key in keys if key.kind is left.symbol.kind}) < 2:
        return False
    found = (resolve(tree, name) for name in in_scope(tree, path, line.old or 0, written))
    meant, own = next((e for e in found if isinstance(e, Symbol)), None), resolve(tree, left.name)
    if meant is None or not isinstance(own, Symbol) or meant.kind is not own.kind:
        return False
    return followed(meant).key.name != followed(own).key.name


def is_cpp_global(left: Departure) -> bool:
    return left.name.namespace is Namespace.CPP and left.symbol.kind not in MEMBER_KINDS


def in_scope(tree: Tree, path: str, line: int, written: str) -> Iterator[Name]:
    """The whole names that a C++ spelling may have, in the outermost definition around a line."""
    file = tree.source(path) if is_outlined(path) and "." not in written else None
    for each in file.outline.definitions if file else ():
        if each.first <= line <= each.last:
            return scoped.outward(Name(key_of(path, each).scope, Namespace.CPP), written)
    return iter(())


def _includes(name: Name, diff: str) -> Iterator[tuple[Line, Line, str, bool]]:
    """Includes are kept sorted, so the new one may be anywhere in the file's diff."""
    lines = [line for hunk in read_hunks(diff) for line in hunk.lines if line.sign in "-+"]
    included = [(line, found[1]) for line in lines if (found := _INCLUDE.match(line.text))]
    olds = {header: line for line, header in included if line.sign == "-"}
    news = {header: line for line, header in included if line.sign == "+"}
    lost, gained = olds.keys() - news.keys(), sorted(news.keys() - olds.keys())
    # Where several changed, which became which is not known.
    if lost == {name.text} and len(gained) == 1:
        yield olds[name.text], news[gained[0]], gained[0], True
