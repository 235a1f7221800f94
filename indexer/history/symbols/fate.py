"""Follow a name to a revision: whether it is there, and if not, the chain of its successors."""

from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from indexer.code.resolve import names_of, python, resolve
from indexer.code.resolve.names import Absent, Found, Name, Namespace, Reach, Reason, Symbol
from indexer.code.symbols import is_installed
from indexer.code.tree import Tree
from indexer.history.symbols.commits import Commits
from indexer.history.symbols.departures import Departure, departure, eclipsed, reachable
from indexer.history.symbols.doubts import doubt, doubt_of_removal
from indexer.history.symbols.proposals import SURE_BASES, Proposer, Successor
from indexer.history.views import State

MAX_STEPS = 12


class Step(Struct, frozen=True):
    left: Departure
    successor: Successor | None
    choices: tuple[Successor, ...] = ()  # two successors in place of one, as they are called now


class Fate(Struct, frozen=True):
    """What became of `name` by `tree`."""

    name: Name
    tree: Tree
    state: State
    steps: list[Step]  # oldest first
    found: Found  # what the last name of the chain resolves to
    doubt: str | None = None  # why the state is unknown

    @property
    def current(self) -> Name | None:
        successor = self.steps[-1].successor if self.state == "renamed" else None
        return successor.name if successor else None

    @property
    def choices(self) -> list[Name]:
        """The two names that callers turned to, if neither can be advised alone."""
        return [each.name for step in self.steps for each in step.choices]


class Tracer:
    """Remembers each fate, so that the names of one module share the work on that module."""

    def __init__(self, commits: Commits) -> None:
        self.commits = commits
        self._fates: dict[tuple[str, str, Name], Fate | None] = {}
        self._proposer = Proposer(commits, self._follow)

    def fate(self, tree: Tree, name: Name) -> Fate | None:
        """None if the name resolves neither in `tree` nor anywhere that was tried before it."""
        key = tree.repo, tree.commit, name
        if key not in self._fates:
            self._fates[key] = None  # a name that leads back to itself has no other fate
            self._fates[key] = self._trace(tree, name)
        return self._fates[key]

    def _trace(self, tree: Tree, name: Name) -> Fate | None:
        found = resolve(tree, name)
        if isinstance(found, Symbol):
            left = _left_the_public(tree, name, found)
            if left is None:
                return Fate(name, tree, "present", [], found)
            found = reachable(tree, name, left.symbol.reach)
        elif (left := departure(tree, name)) is None:
            return None
        else:
            left = _left_the_public(left.before, name, left.symbol) or _as_itself(left)
        steps: list[Step] = []
        while left and isinstance(found, Absent):
            if len(steps) == MAX_STEPS:
                return Fate(name, tree, "unknown", steps, found, "it has had too many successors")
            unsure = doubt(tree, left, found)
            successor = None if unsure and not steps else self._proposer.successor(tree, left)
            # A successor that may still exist is followed to a name that surely does.
            if unsure and successor and successor.basis not in SURE_BASES:
                successor = None
            if not (successor or unsure or steps) and (earlier := _as_released(left)):
                left = earlier
                continue
            if successor is None and (unsure := unsure or doubt_of_removal(tree, left, found)):
                return Fate(name, tree, "removed" if steps else "unknown", steps, found, unsure)
            if successor and successor.rival and successor.is_split:
                both = filter(None, (self.today(tree, s) for s in (successor, successor.rival)))
                choices = {each.name: each for each in both}
                if len(choices) == 2:
                    steps.append(Step(left, None, tuple(choices.values())))
                    break
            steps.append(Step(left, successor))
            if successor is None:
                break
            if successor.is_outside:
                return Fate(name, tree, "renamed", steps, Absent(Reason.OUTSIDE))
            found = reachable(tree, successor.name, left.symbol.reach)
            if isinstance(found, Absent):
                left = departure(tree, successor.name, left.symbol.reach, [left.after.commit])
                left = left and _as_itself(left)
            elif lost := eclipsed(tree, successor.name, found):
                left, found = lost, Absent(Reason.MISSING)
            elif better := _as_attribute(tree, successor.name, found):
                steps[-1] = Step(left, replace(successor, name=better))
        return Fate(name, tree, "renamed" if isinstance(found, Symbol) else "removed", steps, found)

    def today(self, tree: Tree, successor: Successor) -> Successor | None:
        """A successor under the name that it has in `tree`. None if it has gone for good."""
        if successor.is_outside:
            return successor
        found = self._follow(tree, successor.name)
        return replace(successor, name=found[0]) if found else None

    def _follow(self, tree: Tree, name: Name) -> tuple[Name, Symbol] | None:
        fate = self.fate(tree, name)
        return (
            (fate.current or name, fate.found) if fate and isinstance(fate.found, Symbol) else None
        )


def _as_itself(left: Departure) -> Departure:
    return eclipsed(left.before, left.name, left.symbol) or left


def _as_attribute(tree: Tree, name: Name, found: Symbol) -> Name | None:
    """Another name for a Python symbol, if its own leads through a module that is hidden."""
    if name.namespace is not Namespace.PYTHON or python.is_attribute(tree, name.text):
        return None
    return next((each for each in names_of(found) if python.is_attribute(tree, each.text)), None)


def _as_released(left: Departure) -> Departure | None:
    """Where a name went before, if it then came back for a time that no release saw."""
    for _, release in islice(left.before.codebase.releases_until(left.before), 1):
        found = resolve(release, left.name)
        is_earlier = not release.contains(left.before.commit)
        if is_earlier and isinstance(found, Absent) and found.reason is Reason.MISSING:
            return departure(release, left.name, left.symbol.reach)
    return None


def _left_the_public(tree: Tree, name: Name, found: Symbol) -> Departure | None:
    """Where a C++ name that is internal in `tree` left the installed headers, if they had it."""
    if name.namespace is not Namespace.CPP or found.reach is Reach.USERS:
        return None
    paths = (key.path for key in tree.codebase.symbols(name.leaf, name.text))
    return departure(tree, name, Reach.USERS) if any(is_installed(path) for path in paths) else None
