"""The results page, and the answer card above it."""

from collections.abc import Sequence

from flask import Blueprint, Response, request
from msgspec import Struct

from indexer.answers import answer, search, subject_of
from indexer.errors import QueryError
from indexer.limits import MAX_CHECKED_TEXT, MEGABYTE
from indexer.search.query.parser import parse_query, term_text
from indexer.search.views import Count, Facets
from indexer.status import FolderStatus, coverage_notes
from webapp.context import context, flag_argument, number_argument, render
from webapp.links import Links, is_masked
from webapp.pages.chart import histogram
from webapp.pages.form import SearchForm, narrowed

PAGE_SIZE = 20
FACET_SIZE = 8
# Text that a page reads beyond its own results to make counts exact, unless asked for more.
EFFORT = 2 * MEGABYTE

pages = Blueprint("results", __name__)


class Choice(Struct, frozen=True):
    label: str
    count: int
    url: str


@pages.get("/search")
def results() -> Response:
    form = SearchForm.read(request.args)
    try:
        return _results(form)
    except QueryError as error:
        return render("bad_query.html", 400, form=form, error=str(error))


def _results(form: SearchForm) -> Response:
    shared = context()
    snapshot = shared.latest.get()
    query = form.query
    exact = flag_argument("exact")
    found = search(
        snapshot,
        query,
        limit=PAGE_SIZE,
        page=number_argument("page", 1, least=1),
        facets=True,
        with_answer=flag_argument("answer"),
        collapse=not flag_argument("all"),
        effort=MAX_CHECKED_TEXT if exact else EFFORT,
    )
    assert isinstance(found.facets, Facets)
    months = {month.value: month.count for month in found.facets.months}
    undated = form.url(shared.links, **{"from": None, "to": None})
    dates = form.values["from"], form.values["to"]
    status = shared.recent_status(snapshot)
    return render(
        "results.html",
        form=form,
        query=query,
        found=found,
        exact=exact,
        status=status,
        gaps=find_gaps(status),
        has_answer=found.page == 1 and subject_of(parse_query(query).terms()) is not None,
        answer=found.answer,
        chart=histogram(months, undated, within=dates) if len(months) > 1 else None,
        facets=_choices(form, found.facets, shared.links),
        narrowed=narrowed,
    )


def _choices(form: SearchForm, facets: Facets, links: Links) -> dict[str, list[Choice]]:
    # A facet's term is plain, so what joins one to the query joins any other.
    start = narrowed(form.values["q"], "is:commit").removesuffix("is:commit")

    def choices(qualifier: str, counts: Sequence[Count], lead: str = "") -> list[Choice]:
        # Authors are counted by their commits, though `author:` finds their talk too.
        only = " is:commit" if qualifier == "author" else ""
        terms = [(c, term_text(qualifier, lead + c.value) + only) for c in counts[:FACET_SIZE]]
        return [Choice(c.value, c.count, form.url(links, q=start + term)) for c, term in terms]

    return {
        "Repository": choices("repo", facets.repos),
        "Directory": choices("path", facets.directories, lead="/"),
        "Author": choices(
            "author", [a for a in facets.authors[:FACET_SIZE] if not is_masked(a.value)]
        ),
    }


@pages.get("/answer")
def answer_card() -> Response:
    """A piece of the results page, which its script asks for once the results are shown."""
    found = answer(context().latest.get(), parse_query(request.args.get("q", "")))
    return render("answer.html", answer=found) if found else Response(status=204)


class Gaps(Struct, frozen=True):
    first: str
    last: str
    notes: list[str]
    partial_commits: int


def find_gaps(status: FolderStatus) -> Gaps | None:
    """The months searched and what they lack, or None for an empty index."""
    if not status.months:
        return None
    first, last = status.months[0].month, status.months[-1].month
    return Gaps(first, last, coverage_notes(status.months), status.partial_commits)
