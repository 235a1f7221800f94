"""Write answers as the app's templates show them, and the terms that find them."""

from msgspec import Struct

from indexer.code.symbols import split
from indexer.errors import QueryError
from indexer.history.history import Historian, brief, is_prose, settles_word
from indexer.history.views import History
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHANGES
from webapp.site.page import macros, templates
from webapp.site.questions import Question
from webapp.site.shards import Extent, Series, Shards
from webapp.site.terms import write_lists

ANSWER_SHARD = 600_000


class Answer(Struct, rename="camel"):
    kind: str  # with `asked`, the question
    asked: str
    name: str
    repo: str | None
    is_known: bool
    is_gone: bool
    is_verified: bool
    settles_word: bool  # it is shown for its last part as a plain word
    is_prose: bool  # messages use the name as a word
    card: str  # empty where the app shows none
    more: str  # what the history's page has besides


def write_answers(
    snapshot: Snapshot, shards: Shards, start: int, questions: list[Question]
) -> list[Extent]:
    """Write the answers to consecutive questions, the first of which has the number `start`."""
    historian = Historian(snapshot)
    series = Series(shards, "answers", ANSWER_SHARD, start)
    for question in questions:
        try:
            found = _history(historian, question)
        except QueryError:  # such as `operator==`, which the app refuses too
            series.add(None)
        else:
            series.add(_answer(snapshot, question, found))
    return series.close()


def _history(historian: Historian, question: Question) -> History:
    match question:
        case "text", name:
            return historian.spelling(name, "symbol", MAX_HISTORY_CHANGES)
        case "string", name:
            return historian.named(f'"{name}"', "symbol", MAX_HISTORY_CHANGES)
        case "symbol" | "path" | "pr" as kind, name:
            return historian.named(name, kind, MAX_HISTORY_CHANGES)
    raise AssertionError(question)


def _answer(snapshot: Snapshot, question: Question, found: History) -> Answer:
    short = brief(found)
    return Answer(
        *question,
        name=found.name,
        repo=found.repo,
        is_known=found.state != "unknown",
        is_gone=found.state in ("renamed", "removed"),
        is_verified=found.verified,
        settles_word=settles_word(snapshot, split(question.name)[-1], found),
        is_prose=question.name.isalpha() and is_prose(snapshot, question.name),
        card=templates().get_template("answer.html").render(answer=short, searched="")
        if short
        else "",
        more=str(macros("timeline.html")["more"](found, short is None)),
    )


def write_names(shards: Shards, asked: list[Question], by: dict[Question, Question]) -> None:
    """Write the field `names`: each question, with the place in `asked` of the one that answers it.

    A term has the name backwards, so that the names with one ending are a range.
    """
    numbers = {question: number for number, question in enumerate(asked)}
    lists = {f"{kind} {name[::-1]}": [numbers[usual]] for (kind, name), usual in by.items()}
    write_lists(shards, "names", lists)
