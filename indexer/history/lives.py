"""Judge a ledger: which of its steps added, renamed or removed the name."""

from msgspec import Struct

from indexer.history.ledger import Ledger, Step
from indexer.history.related import reverts
from indexer.history.successors import Successor, alias_target, announced, evidence, successor
from indexer.history.tally import Name, tally
from indexer.history.views import Event, EventKind, event_of

# Lines left after a name's end are strays if they are at most this share of the most it had.
STRAY_SHARE = 0.25
# A commit sweeps a name away if it takes at least this share of its lines.
SWEPT_SHARE = 0.75
MIGRATIONS_TRIED = 3


class Turn(Struct):
    """An event before its evidence is read."""

    kind: EventKind
    step: Step
    note: str | None = None
    successor: Successor | None = None


class Life:
    """The turns of one name in one repository, oldest first."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.steps = [step for step in ledger.steps if step.removed or step.added]
        self.turns: list[Turn] = []
        self.end: Turn | None = None  # the rename or removal that still stands
        self.departure: Turn | None = None  # the last definition went, though uses did not
        self._start = 0  # the step that the present life began at
        self._peak = 0
        for place, step in enumerate(self.steps):
            self._peak = max(self._peak, step.before, step.after)
            if turn := self._after_end(place) if self.end else self._turn(place):
                self.turns.append(turn)

    def event(self, turn: Turn) -> Event:
        step, new = turn.step, turn.successor
        event = event_of(turn.kind, step.commit, self.ledger.name.text, new.name if new else None)
        event.likely = new is not None or turn.kind == "removed"
        event.support = (
            new.lines if new and turn.kind != "removed" else max(step.removed, step.added)
        )
        event.note = turn.note
        event.evidence = new.evidence if new and turn.kind != "removed" else None
        event.evidence = event.evidence or evidence(self.ledger, step)
        return event

    def _after_end(self, place: int) -> Turn | None:
        """Uses return from branches that were written earlier; only a definition revives it."""
        step = self.steps[place]
        undoes = self.end and step.lost < 0 and reverts(self.ledger.trunk.snapshot, step.commit)
        is_revert = bool(undoes) and any(c.id == self.end.step.commit.id for c in undoes)
        is_defined = len(step.definitions_added) > len(step.definitions_removed)
        if not (is_revert or (is_defined and not self.steps[place - 1].defined_in)):
            return None
        self.end, self._start, self._peak = None, place, step.after
        return (
            Turn("reverted", step, "it is back")
            if is_revert
            else Turn("added", step, "defined again")
        )

    def _turn(self, place: int) -> Turn | None:
        step = self.steps[place]
        if place == 0 and not step.removed:
            if step.definitions_added or self.ledger.is_whole:
                return Turn("added", step, self._origin(step))
            return Turn("changed", step, "first seen, as a use")
        if step.lost > 0 and (turn := self._loss(place)):
            if turn.kind != "changed":
                self.end, self.departure = turn, None
            return turn
        gone, come = step.definitions_removed, step.definitions_added
        if step.defined_in:
            self.departure = None
        if sorted(gone) == sorted(come):
            return None
        for line in set(come) - set(gone) if gone else ():
            if target := alias_target(self.ledger.name, line):
                return Turn("changed", step, "became an alias", Successor(target, 1, None, False))
        verb = "changed" if gone and come else "added" if come else "dropped"
        return Turn("changed", step, f"a definition {verb}")

    def _origin(self, step: Step) -> str | None:
        old = successor(self.ledger, step, backward=True)
        return f"likely in place of {old.name}" if old and old.is_rename else None

    def _loss(self, place: int) -> Turn | None:
        step = self.steps[place]
        if len(step.definitions_removed) > len(step.definitions_added):
            if len(step.defined_in) > step.hidden_definitions:
                return self._loss_of_some_definitions(place)
            return self._loss_of_last_definition(place)
        if step.lost < SWEPT_SHARE * (step.before - step.hidden):
            return None
        if len(step.defined_in) <= step.hidden_definitions:
            return self._loss_of_uses(place)
        new = successor(self.ledger, step) if step.lost >= 5 else None
        return new and Turn("changed", step, "most uses were replaced", new)

    def _loss_of_some_definitions(self, place: int) -> Turn | None:
        """Unrelated things share names, so the one that most lines meant may still be renamed."""
        step = self.steps[place]
        if 2 * step.lost < step.before - step.doubtful or step.lost < 3:
            return None
        new = successor(self.ledger, step)
        if not (new and new.by_definition and 2 * new.lines >= step.before - step.doubtful):
            return None
        return Turn("renamed", step, f"another definition stays in {step.defined_in[0]}", new)

    def _loss_of_last_definition(self, place: int) -> Turn | None:
        step = self.steps[place]
        left, later = step.after - step.doubtful, self._later_uses(place)
        new = successor(self.ledger, step)
        submodule = self.ledger.trunk.new_submodule(step.rank)
        strays = 0 if submodule else STRAY_SHARE * self._peak
        if new and new.by_definition:
            has_ended = left + later <= max(2, self._peak)
        else:
            has_ended = left <= strays and (later <= strays or self._is_exact(step))
            has_ended |= not (submodule or later or step.added) and left <= 1
        if has_ended and new and new.is_rename:
            return Turn("renamed", step, None, new)
        if step.hidden_definitions:
            return None
        if has_ended:
            note = submodule and f"this commit adds the submodule {submodule}, which may have it"
            return Turn("removed", step, note, self._replacement(place, new))
        note = "its last definition went, but it stayed in use"
        self.departure = Turn("changed", step, note + (f"; see {submodule}" if submodule else ""))
        return self.departure

    def _is_exact(self, step: Step) -> bool:
        return self.ledger.is_whole and not step.after

    def _loss_of_uses(self, place: int) -> Turn | None:
        """No definition is in sight: a field, a variable, a qualified or a library's name."""
        step, ledger = self.steps[place], self.ledger
        later = self._later_uses(place)
        if later > STRAY_SHARE * step.lost:
            return None
        is_last = not later and self._is_exact(step) and not ledger.gaps
        is_gone = _undefines(ledger, step) if ledger.name.is_qualified else is_last
        new = successor(ledger, step)
        if new and new.is_rename and (is_gone or new.lines >= 10):
            return Turn("renamed", step, None, new)
        if is_gone and step.after <= step.doubtful + STRAY_SHARE * step.lost:
            note = None if ledger.name.is_qualified else "its last use; no definition was seen go"
            return Turn("removed", step, note, self._replacement(place, new))
        if later or step.after:
            return None
        return Turn("changed", step, "the last use in the index went", new)

    def _later_uses(self, place: int) -> int:
        """The lines that gain the name after a step, until something defines it again."""
        total = 0
        for step in self.steps[place + 1 :]:
            if len(step.definitions_added) > len(step.definitions_removed):
                break
            total += max(0, -step.lost) if self.ledger.is_whole else step.added
        return total

    def _replacement(self, place: int, found: Successor | None) -> Successor | None:
        """What callers turned to, here or in the commits that prepared for this one."""
        step = self.steps[place]
        if new := announced(self.ledger, step) or found:
            return new
        for line in step.definitions_removed:
            if target := alias_target(self.ledger.name, line):
                return Successor(target, 1, None, False)
        earlier = [s for s in self.steps[self._start : place] if 2 * s.lost >= s.before >= 6]
        for migration in earlier[::-1][:MIGRATIONS_TRIED]:
            new = announced(self.ledger, migration) or successor(self.ledger, migration)
            if new and 2 * new.lines >= migration.lost:
                return new
        return None


def _undefines(ledger: Ledger, step: Step) -> bool:
    """Whether a commit drops a definition of a qualified name's last part, for good."""
    snapshot, last = ledger.trunk.snapshot, Name(ledger.name.pieces[-1])
    rows = (last.rows(snapshot, "removed") | last.rows(snapshot, "added")) - snapshot.flagged(
        "test"
    )
    dropped = 0
    for _, file in ledger.trunk.files(rows & ledger.trunk.rows_of(step.rank)).get(step.rank, []):
        if file.diff and file.status != "copied":
            found = tally(last, file.path, snapshot.text(file.diff))
            dropped += len(found.removed.definitions) - len(found.added.definitions)
    return dropped > 0
