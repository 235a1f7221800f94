"""Work out the site's answers, and write them as the records that `card.js` shows."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from indexer.errors import QueryError
from indexer.history.history import Historian, brief, is_prose, lost_package, settles_word
from indexer.history.report import Fact, Report
from indexer.history.symbols.keywords import keyword_history
from indexer.history.texts.endings import STRAY_SHARE
from indexer.history.texts.spelling import Spelling
from indexer.history.views import Event, History, HistoryKind
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHANGES
from webapp.site.questions import Question
from webapp.site.shards import Extent, Shards
from webapp.site.terms import write_lists

# The questions of one job, and the records that one shard holds besides its last answer's.
JOB_QUESTIONS = 1200
SHARD_RECORDS = 3000
# A word that so few file diffs have is followed as text even if code still spells it.
RARE_DIFFS = 40
# A commoner one is if it has all but gone, and is left on no more lines than this.
STRAY_LINES = 40

Job = tuple[Shards, int, list[Question], set[str]]


class Answer(Struct, rename="camel", omit_defaults=True):
    """A `Report`, in which an event is its number in the shard."""

    name: str
    kind: str
    repo: str | None
    state: str
    explanation: str
    standing: str | None
    events: list[int]
    advice: list[Fact] = []
    details: list[Fact] = []
    others: list[tuple[str, str, str | None, str]] = []  # with what tells each apart
    steps: list[int] = []
    example: int | None = None
    current: str | None = None
    place: tuple[str, str] | None = None  # the repository and path of the definition
    discussion: str | None = None
    omitted: int = 0
    stopped: bool = False
    verified: bool = False
    settles_word: bool = False  # it is shown for a plain word
    is_prose: bool = False  # messages use the name as a word


def answer_jobs(shards: Shards, asked: list[Question], as_text: set[str]) -> Iterator[Job]:
    """Yield the arguments of `write_answers` after the snapshot, for each stretch of questions."""
    for first in range(0, len(asked), JOB_QUESTIONS):
        some = asked[first : first + JOB_QUESTIONS]
        yield shards, first, some, as_text & {each.name for each in some}


def write_names(_: Snapshot, shards: Shards, asked: list[Question]) -> None:
    """Write the field `names`, which gives each question the number of its answer.

    A term has the name backwards, so that the names with one ending are a range.
    """
    terms = {f"{kind} {name[::-1]}": [number] for number, (kind, name) in enumerate(asked)}
    write_lists(shards, "names", terms)


def write_answers(
    snapshot: Snapshot, shards: Shards, first: int, questions: list[Question], as_text: set[str]
) -> list[Extent]:
    """Write the answers to consecutive questions, the first of which has the number `first`."""
    historian = _Historian(snapshot, as_text)
    extents = []
    shard = _Shard()
    for number, question in enumerate(questions, first + 1):
        shard.add(snapshot, question.name, historian.answer(question))
        if len(shard) > SHARD_RECORDS or number == first + len(questions):
            start = number - len(shard.answers)
            extents.append((start, shards.write(f"answers/{start}", shard.contents())))
            shard = _Shard()
    for tree in historian.trees:
        tree.codebase.forget()
    return extents


class _Historian(Historian):
    """Follows only some names as text, since one may take a thousand times longer than a symbol."""

    def __init__(self, snapshot: Snapshot, as_text: set[str]) -> None:
        super().__init__(snapshot)
        self._as_text = as_text
        self._texts: dict[str, History] = {}
        for tree in self.trees:
            for each in tree.with_submodules:
                each.expect_searches()

    def answer(self, question: Question) -> History | None:
        """Return what the app tells, or None if it refuses or would follow another text."""
        kind, name = question
        with suppress(QueryError):
            if kind == "text":
                return self.spelling(name, "symbol", MAX_HISTORY_CHANGES)
            if kind == "keyword":
                return self._lost_keyword(*name.split())
            if kind in ("path", "pinned", "pr"):
                return self.named(name, "pr" if kind == "pr" else "path", MAX_HISTORY_CHANGES)
            if kind == "word":
                name = lost_package(self.snapshot, name) or ""
            if name:
                name = f'"{name}"' if kind == "string" else name
                return self.named(name, "symbol", MAX_HISTORY_CHANGES)
        return None

    def _lost_keyword(self, function: str, keyword: str) -> History | None:
        """What `about` tells of an error in place of the keyword's history as text, if anything."""
        with suppress(QueryError):  # a word that is not followed is in wide use
            if self.spelling(keyword, "symbol", MAX_HISTORY_CHANGES).state != "present":
                return None
        return keyword_history(self.tracer, self.trees, function, keyword)

    def spelling(self, name: str, kind: HistoryKind | None, limit: int) -> History:
        if kind == "path":
            return super().spelling(name, kind, limit)
        if name not in self._as_text and not (name.isidentifier() and self._is_rare_or_gone(name)):
            raise QueryError(f"{name} is not followed as text.")
        if name not in self._texts:
            self._texts[name] = super().spelling(name, kind, limit)
        return replace(self._texts[name], others=list(self._texts[name].others))

    def _is_rare_or_gone(self, word: str) -> bool:
        diffs = len(Spelling(word).rows(self.snapshot))
        if diffs <= RARE_DIFFS or not self.trees:
            return diffs <= RARE_DIFFS
        lines = sum(len(tree.uses(word)) for tree in self.trees)
        return lines <= min(STRAY_LINES, STRAY_SHARE * diffs)


class _Shard:
    """Some answers with their events and commits, each of which is there once."""

    def __init__(self) -> None:
        self.answers: list[Answer | None] = []
        self._events: dict[tuple[object, ...], int] = {}
        self._commits: dict[tuple[object, ...], int] = {}

    def __len__(self) -> int:
        return len(self.answers) + len(self._events) + len(self._commits)

    def contents(self) -> dict[str, object]:
        return {
            "answers": self.answers,
            "events": list(self._events),
            "commits": list(self._commits),
        }

    def add(self, snapshot: Snapshot, name: str, found: History | None) -> None:
        self.answers.append(self._answer(snapshot, name, found) if found else None)

    def _answer(self, snapshot: Snapshot, name: str, found: History) -> Answer:
        report, place = Report(brief(found) or found), found.definition
        example, is_word = report.example, name.isalpha()
        return Answer(
            name=found.name,
            kind=found.kind,
            repo=found.repo,
            state=found.state,
            explanation=report.explanation,
            standing=report.standing,
            events=list(map(self._event, found.events)),
            advice=report.advice,
            details=report.details,
            others=[(o.name, o.kind, o.repo, report.describe(o)) for o in found.others],
            steps=list(map(self._event, report.steps)) if found.kind != "symbol" else [],
            example=self._event(example) if example and example.evidence else None,
            current=found.current,
            place=(place.repo, place.path) if place else None,
            discussion=found.discussion,
            omitted=found.omitted,
            stopped=found.stopped,
            verified=found.verified,
            settles_word=is_word and settles_word(snapshot, name, found),
            is_prose=is_word and is_prose(snapshot, name),
        )

    def _event(self, e: Event) -> int:
        commit = (
            e.commit,
            e.repo,
            e.branches[:3],
            e.date and e.date[:10],
            e.subject,
            e.pr,
            e.release,
        )
        number = self._commits.setdefault(commit, len(self._commits))
        event = number, e.event, e.name, e.to, e.likely, e.support, e.unit, e.note, e.evidence
        return self._events.setdefault(event, len(self._events))
