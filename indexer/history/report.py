"""What the command line, the pages and the API do alike with histories."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from indexer.errors import QueryError
from indexer.formatting import counted
from indexer.history.history import Historian
from indexer.history.views import Event, History, HistoryKind, Namesake

BRIEF_STEPS = 3


class Fact(NamedTuple):
    label: str
    text: str


class Report:
    """A history in the order of reading: what to write, why, an example, and how sure that is."""

    def __init__(self, history: History) -> None:
        self.history = history

    @property
    def advice(self) -> list[Fact]:
        """The name to write if it has changed, and how to reach and call what is there."""
        history, place = self.history, self.history.definition
        facts = [Fact("Now at" if history.kind == "path" else "Write", history.current or "")]
        labels = ("Either", "Or") if history.choices[1:] else ("Attribute",)
        facts += map(Fact, labels, history.choices)
        if place:
            is_include = (place.import_ or "").startswith("#")
            facts.append(Fact("Include" if is_include else "Import", place.import_ or ""))
            if place.kind != "registered" and not place.signature.isidentifier():
                facts.append(Fact("Signature", place.signature))
        return [fact for fact in facts if fact.text]

    @property
    def explanation(self) -> str:
        """The summary, without the sentence that `advice` replaces."""
        current, summary = self.history.current, f"{self.history.summary} "
        for ending in ("", " now") if current else ():
            summary = summary.replace(f"Write {current}{ending}. ", "")
        return summary.strip()

    @property
    def example(self) -> Event | None:
        """A caller's before and after, or else the lines that show the last rename."""
        history = self.history
        if history.caller or history.kind != "symbol" or not history.current:
            return history.caller
        steps = (event for event in reversed(history.events) if event.to and event.evidence)
        last = next(steps, None)
        return last if last and last.evidence and last.evidence.after else None

    @property
    def steps(self) -> list[Event]:
        """The events for a short answer: the last few that did more than edit or add."""
        events = self.history.turning_points
        return [event for event in events if event.event != "added"][-BRIEF_STEPS:]

    @property
    def details(self) -> list[Fact]:
        """What the summary leaves out."""
        history, place = self.history, self.history.definition
        facts = []
        if history.current and place:
            facts.append(Fact("Defined in", f"{place.repo}: {place.path}, line {place.line}"))
            facts.append(Fact("Since", history.since or ""))
        authors = (f"{each.name} ({counted(each.commits, 'commit')})" for each in history.authors)
        facts.append(Fact("Changed most by", ", ".join(authors)))
        return [fact for fact in facts if fact.text]

    @property
    def standing(self) -> str | None:
        """Which repository it is about, and whether its code was read. None if nothing is known."""
        history = self.history
        if history.verified and history.at:
            is_inferred = history.current and any(e.to and e.likely for e in history.events)
            doubt = "; the successor is inferred" if is_inferred else ""
            return f"Verified in {history.repo} at {history.at[:10]}{doubt}"
        repos = [history.repo] if history.repo else [e.repo for e in history.events if e.repo]
        named = " and ".join(dict.fromkeys(repos))
        if history.kind == "pr":
            return f"In {named}" if named else None
        return f"In {named}, not verified against its code" if named else None

    def describe(self, other: Namesake) -> str:
        """What tells a namesake apart, if anything: its kind, and another repository."""
        kind = "" if other.kind == self.history.kind == "path" else other.kind
        is_elsewhere = other.repo and other.repo != self.history.repo
        return f"{kind} in {other.repo}".lstrip() if is_elsewhere else kind


def histories(
    historian: Historian, names: Iterable[str], kind: HistoryKind | None, limit: int
) -> Iterator[tuple[History, bool]]:
    """Yield a history for each name, and whether the name was refused.

    A refused name gets an `unknown` history that says why, so that the rest keep their places.
    """
    for name in names:
        try:
            yield historian.history(name, kind, limit), False
        except QueryError as error:
            yield History(name=name, kind=kind or "symbol", summary=str(error), events=[]), True
