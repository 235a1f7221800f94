"""Whether a definition that is much like one which went may be taken for it."""

from collections.abc import Iterator

from indexer.code.compare import ALIKE_IF_SAME_NAME, Effect, likeness, words_of
from indexer.code.lineage import Lineage, lineage, parts_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve import names_of, scoped
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import FILE_KINDS, MEMBER_KINDS, key_of, split
from indexer.history.symbols import callers, patterns
from indexer.history.symbols.commits import Commits
from indexer.history.symbols.departures import Departure
from indexer.history.texts.votes import announced
from indexer.index.rows import Result
from indexer.terms.names import parts, word_key

NEARLY_THE_SAME = 0.8
# Names that differ by one of these do different things, however alike their code is.
_ROLES = {"with", "set", "is", "has"}


def is_guess(old: Symbol, new: Symbol, effect: Effect, commit: Result) -> bool:
    """Whether nothing but likeness says that a definition under a new name is the old one."""
    if Effect.RENAMED not in effect or old.kind in FILE_KINDS:
        return False
    has_same_code = old.definition.body and not effect & (Effect.BODY | Effect.SIGNATURE)
    is_restyled = word_key(old.key.leaf) == word_key(new.key.leaf)
    is_announced = any(split(n)[-1] == new.key.leaf for n in announced(old.key.leaf, commit.text))
    return not (has_same_code or is_restyled or is_announced)


def is_plausible(old: Symbol, new: Symbol) -> bool:
    """A guess counts if the names share a word, or the texts or members are nearly the same."""
    if differ_in_role(old.key.leaf, new.key.leaf):
        return False
    if new.kind is SymbolKind.REGISTERED and are_siblings(old.key.name, new.key.name):
        return False
    if callers.shares_a_word(old.key.leaf, new.key.leaf) or _likeness(old, new) >= NEARLY_THE_SAME:
        return True
    # In a small class, the name alone is too much of the text.
    return bool(members := _members(old)) and members == _members(new)


def differ_in_role(one: str, other: str) -> bool:
    differing = set(callers.words(one)) ^ set(callers.words(other))
    return bool(differing) and differing <= _ROLES


def are_siblings(one: str, other: str) -> bool:
    """Whether two strings share only their first words, as those of one family do."""
    mine, theirs = (parts(split(each)[-1]) for each in (one, other))
    family = patterns.shared_start(mine, theirs)
    mine, theirs = mine[family:], theirs[family:]
    return bool(family and mine and theirs) and set(mine).isdisjoint(theirs)


def _members(owner: Symbol) -> list[tuple[str, int]]:
    """The signature and code of each member of a class, without the class's name."""
    file = owner.tree.source(owner.path)
    return [
        (each.signature.replace(owner.key.leaf, ""), each.body)
        for each in (file.outline.definitions if file else ())
        if key_of(owner.path, each).scope == owner.definition.name
    ]


def _likeness(one: Symbol, other: Symbol) -> float:
    return likeness(words_of(one.text.encode()), words_of(other.text.encode()))


def copies(commits: Commits, left: Departure) -> Iterator[Name]:
    """The names of a like definition of the same name, which another commit put elsewhere.

    An older one with other code is only a sibling, unless the commit writes the name anew.
    """
    old = left.symbol
    if old.kind in (*MEMBER_KINDS, *FILE_KINDS, SymbolKind.ALIAS) or old.key.leaf != left.name.leaf:
        return
    sought: list[tuple[str, str | None]] = [(old.key.leaf, None)]
    # A string's first word may serve as a scope, which its copy does without.
    if old.kind is SymbolKind.REGISTERED and (rest := old.key.leaf.partition("_")[2]):
        sought.append((rest, left.name.of(old.key.scope, rest).text))
    keys = [
        (tree, key)
        for tree in left.after.with_submodules
        for each in sought
        for key in tree.codebase.symbols(*each)
        if key.kind is old.kind and scoped.namespace_of(key) is left.name.namespace
    ]
    others = [
        each for each in (Symbol.at(*pair) for pair in keys) if each and each.reach >= old.reach
    ]
    alike = [each for each in others if _likeness(old, each) >= ALIKE_IF_SAME_NAME]
    if len({(each.path, each.definition.name) for each in alike}) == 1:
        is_parallel = _speaks_of_own_scope(old, alike[0]) and _speaks_of_own_scope(alike[0], old)
        is_exact = _code(old) == _code(alike[0])
        is_taken_up = commits.adds(commits.result(left.after), alike[0].key.leaf)
        if not is_parallel and (is_exact or is_taken_up or _came_after(alike[0], old)):
            yield from names_of(alike[0])


def _code(symbol: Symbol) -> list[tuple[str, int]]:
    return [(symbol.definition.signature, symbol.definition.body), *_members(symbol)]


def _came_after(copy: Symbol, old: Symbol) -> bool:
    """Whether a definition was written later than another, or left only a declaration there."""
    made, own = (lineage(each.tree, parts_of(each)) for each in (copy, old))
    sources = {change.old.name for changes in made.values() for change in changes if change.old}
    if scoped.namespace_of(old.key) is Namespace.CPP and old.key.name in sources:
        return True
    return _first_time(copy, made) > _first_time(old, own)


def _first_time(symbol: Symbol, changes: Lineage) -> int:
    return min((symbol.tree.codebase.commits[number].time for number in changes), default=0)


def _speaks_of_own_scope(one: Symbol, other: Symbol) -> bool:
    """Whether a definition spells a word of its scope that a like one lacks, as backends do."""
    scope, text, others = (
        words_of(each.encode())
        for each in (" ".join(one.key.parts[:-1]), one.text, f"{other.key.parts} {other.text}")
    )
    return any(isinstance(word, bytes) for word in scope & text - others)
