"""Judge a ledger: which of its steps added, renamed or removed the name."""

from msgspec import Struct

from indexer.history.evidence import evidence
from indexer.history.ledger import Ledger, Step
from indexer.history.related import reverts
from indexer.history.successors import Election, Successor, alias_target, announced
from indexer.history.tally import Name, is_type, tally
from indexer.history.views import Event, EventKind, event_of

# Lines left after a name's end are strays if they are at most this share of the most it had.
STRAY_SHARE = 0.25
# A commit sweeps a name away if it takes at least this share of its lines.
SWEPT_SHARE = 0.75
# Without a definition to go by, this many lines make a pattern.
MANY_LINES = 10
MIGRATIONS_TRIED = 3

BECAME_ALIAS = "became an alias"


class Turn(Struct, eq=False):
    """An event before its evidence is read."""

    kind: EventKind
    step: Step
    note: str | None = None
    successor: Successor | None = None
    scope: str | None = None  # what it is limited to, such as "in C++"


class Life:
    """The turns of one name in one repository, oldest first."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.steps = [step for step in ledger.steps if step.removed or step.added]
        self.turns: list[Turn] = []
        self.end: Turn | None = None  # the rename or removal that still stands
        self.departure: Turn | None = None  # the last definition went, though uses did not
        self._start = 0  # the step at which the name last came to life
        self._peak = 0  # the most lines that it has had since
        self._is_foreign = False  # in use with no definition, so one that comes is incidental
        self._ends: list[tuple[Turn, int]] = []  # each with its peak
        for place, step in enumerate(self.steps):
            self._peak = max(self._peak, step.before, step.after)
            if turn := self._revival(place, self.end) if self.end else self._turn(place):
                self.turns.append(turn)
            self._is_foreign |= not (self.end or step.defining) and step.after >= 5 * MANY_LINES
        # A much lesser namesake that came later is not what people ask about.
        for end, peak in reversed(self._ends):
            if STRAY_SHARE * peak > self._peak and peak >= 2 * MANY_LINES:
                self.end, self.departure, self._peak = end, None, peak

    def event(self, turn: Turn) -> Event:
        step, new = turn.step, turn.successor
        event = event_of(turn.kind, step.commit, self.ledger.name.text, new.name if new else None)
        event.likely = new is not None or turn.kind in ("removed", "moved")
        event.support, event.note = max(step.removed, step.added), turn.scope or turn.note
        if turn.kind == "changed" and (step.definitions_removed or step.definitions_added):
            event.support = max(len(step.definitions_removed), len(step.definitions_added))
        if new and turn.kind != "removed":
            event.support, event.evidence = new.lines, new.evidence
        event.evidence = event.evidence or evidence(self.ledger, step)
        return event

    def _revival(self, place: int, end: Turn) -> Turn | None:
        """Uses return from branches that were written earlier, so they alone revive nothing."""
        step = self.steps[place]
        undone = reverts(self.ledger.trunk.snapshot, step.commit) if step.lost < 0 else []
        if any(commit.id == end.step.commit.id for commit in undone):
            self.end = None
            return Turn("reverted", step, "the name is back")
        is_back = step.after - end.step.after >= max(MANY_LINES, SWEPT_SHARE * end.step.lost)
        if step.definitions_gained <= 0 and not is_back:
            return None
        self._ends.append((end, max(self._peak, end.step.before)))
        self.end, self._start, self._peak = None, place, step.after
        return Turn("added", step, "defined again" if step.definitions_added else "in use again")

    def _turn(self, place: int) -> Turn | None:
        step = self.steps[place]
        if place == 0 and not step.removed:
            if step.definitions_added or self.ledger.is_whole:
                old = Election(self.ledger, step, backward=True).winner()
                note = f"likely in place of {old.name}" if old and old.is_rename else None
                return Turn("added", step, note)
            return Turn("changed", step, "first seen, as a use")
        if step.lost > 0 and (turn := self._loss(place)):
            if turn.kind != "changed":
                self.end, self.departure = turn, None
            return turn
        if step.defining:
            self.departure = None
        gone, come = step.definitions_removed, step.definitions_added
        if sorted(map(_unspaced, gone)) == sorted(map(_unspaced, come)):
            return None
        for line in come if gone and not self._is_alias(gone) else ():
            if target := alias_target(self.ledger.name, line):
                return Turn("changed", step, BECAME_ALIAS, Successor(target, 1))
        verb = "changed" if gone and come else "added" if come else "dropped"
        return Turn("changed", step, f"a definition {verb}")

    def _is_alias(self, definitions: tuple[str, ...]) -> bool:
        return any(alias_target(self.ledger.name, line) for line in definitions)

    def _loss(self, place: int) -> Turn | None:
        step = self.steps[place]
        is_defined = step.defining > step.defining_hidden
        if step.definitions_gained < 0:
            if is_defined:
                return self._loss_of_some_definitions(place)
            return self._loss_of_last_definition(place)
        if step.lost < SWEPT_SHARE * (step.before - step.doubtful):
            return None
        if not is_defined and (turn := self._loss_of_uses(place)):
            return turn
        new = Election(self.ledger, step).winner() if step.lost >= MANY_LINES else None
        return Turn("changed", step, "most uses were replaced", new) if new else None

    def _loss_of_some_definitions(self, place: int) -> Turn | None:
        """Unrelated things share names, so the one that most lines meant may still be renamed."""
        step = self.steps[place]
        known = step.before - step.doubtful
        if step.lost < max(3, STRAY_SHARE * known):
            return None
        new = Election(self.ledger, step).winner()
        if new and new.by_definition and 2 * new.lines >= known:
            if self.ledger.is_whole or self._later_uses(place) <= new.lines:
                return Turn("renamed", step, "another definition stayed", new)
        elif step.lost >= 2 * MANY_LINES and self._loses_last_class(place):
            kind: EventKind = "renamed" if new and new.is_rename else "removed"
            new = new if kind == "renamed" else self._replacement(place, new)
            return Turn(kind, step, None, new, "as a class")
        return None

    def _loses_last_class(self, place: int) -> bool:
        """Methods often share a class's name, as `Type::Bool()` does that of `class Bool`."""
        gains = [
            sum(map(is_type, step.definitions_added)) - sum(map(is_type, step.definitions_removed))
            for step in self.steps[: place + 1]
        ]
        return self.ledger.is_whole and gains[-1] < 0 and sum(gains) <= 0

    def _loss_of_last_definition(self, place: int) -> Turn | None:
        step = self.steps[place]
        left, later = step.after - step.doubtful, self._later_uses(place)
        new = Election(self.ledger, step).winner()
        submodule = self.ledger.trunk.new_submodule(step.ordinal, [f for _, f, _ in step.files])
        strays = 0 if submodule else min(STRAY_SHARE * self._peak, max(MANY_LINES, step.lost))
        if new and new.by_definition:
            has_ended = left <= max(2, 2 * new.lines) and later <= max(2, self._peak)
        else:
            has_ended = left <= strays and (later <= strays or self._leaves_nothing(step))
            has_ended |= left == 1 and not (submodule or later or step.added)
        if has_ended and new and new.is_rename:
            return Turn("renamed", step, None, new)
        # The definition may have gone to a file whose diff is missing.
        if step.defining_hidden or (step.commit.partial and step.doubtful > step.lost):
            return None
        if has_ended:
            note = submodule and f"the new submodule {submodule} may have it"
            return Turn("removed", step, note, self._replacement(place, new))
        if self._is_foreign or self.ledger.name.is_qualified or not (self.ledger.is_whole or left):
            return None
        note = "its last definition went, but it stayed in use"
        self.departure = Turn("changed", step, f"{note}; see {submodule}" if submodule else note)
        return self.departure

    def _leaves_nothing(self, step: Step) -> bool:
        return self.ledger.is_whole and not step.after

    def _loss_of_uses(self, place: int) -> Turn | None:
        """No definition is in sight: a field, a variable, a qualified or a library's name."""
        step, ledger = self.steps[place], self.ledger
        later = self._later_uses(place)
        if later > STRAY_SHARE * step.lost:
            return None
        if ledger.name.is_qualified:
            is_gone = _undefines(ledger, step)
        else:
            is_gone = not later and self._leaves_nothing(step) and not step.commit.partial
        new = Election(ledger, step).winner()
        if new and new.is_rename and (is_gone or _is_sweeping_rename(ledger, step, new)):
            return Turn("renamed", step, None, new)
        if is_gone:
            if ledger.name.is_qualified:
                return Turn("removed", step, None, self._replacement(place, new))
            new = announced(ledger, step)
            return Turn("removed", step, "its last use; no definition was seen", new)
        return None if later or step.after else Turn("changed", step, "the last use seen", new)

    def _later_uses(self, place: int) -> int:
        """The lines that gain the name after a step, until something defines it again."""
        total = 0
        for at in range(place + 1, len(self.steps)):
            step = self.steps[at]
            if self.ledger.is_whole and step.definitions_gained > 0:
                break
            total += max(0, -step.lost) if self.ledger.is_whole else max(step.added, step.lost)
        return total

    def _replacement(self, place: int, elected: Successor | None) -> Successor | None:
        """What callers turned to, here or in the commits that prepared for this one."""
        step = self.steps[place]
        if new := announced(self.ledger, step) or elected:
            return new
        if self._is_alias(step.definitions_removed):
            for turn in reversed(self.turns):
                if turn.note == BECAME_ALIAS:
                    return turn.successor
        earlier = self.steps[self._start : place]
        migrations = [s for s in earlier if s.lost >= max(3, 2 * step.lost, s.before / 2)]
        for migration in migrations[::-1][:MIGRATIONS_TRIED]:
            new = announced(self.ledger, migration) or Election(self.ledger, migration).winner()
            if new and 2 * new.lines >= migration.lost:
                return new
        return None


def _unspaced(line: str) -> str:
    return "".join(line.split())


def _is_sweeping_rename(ledger: Ledger, step: Step, new: Successor) -> bool:
    """Callers of `a.f` may all turn to `a.g` while `f` stays, so there its definition must go."""
    if new.lines < MANY_LINES:
        return False
    if not ledger.name.is_qualified or ledger.name.pieces[-1] == Name(new.name).pieces[-1]:
        return True
    call = Name(ledger.name.text + "(", whole=False)
    is_called = any(call.balance(ledger.trunk.diff(file)) < 0 for _, file, _ in step.files)
    return step.commit.partial or not is_called


def _undefines(ledger: Ledger, step: Step) -> bool:
    """Whether a commit drops a definition of a qualified name's last part, for good."""
    trunk, last = ledger.trunk, Name(ledger.name.pieces[-1])
    rows = last.rows(trunk.snapshot) - trunk.snapshot.flagged("test")
    dropped = 0
    for _, file in trunk.files_in(step.ordinal, rows):
        if file.status != "copied":
            found = tally(last, file.path, trunk.diff(file))
            dropped += len(found.removed.definitions) - len(found.added.definitions)
    return dropped > 0
