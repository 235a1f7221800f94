"""The results page, and the answer card above it."""

from collections.abc import Sequence

from flask import Blueprint, Response, request
from msgspec import Struct

from indexer.answers import search
from indexer.errors import QueryError
from indexer.history.history import answer, subject_of
from indexer.limits import MAX_CHECKED_TEXT, MEGABYTE
from indexer.search.query import parse_query
from indexer.search.tokens import term_text
from indexer.search.views import Count, Facets
from webapp.chart import histogram
from webapp.context import context, flag_argument, number_argument, render
from webapp.coverage import find_gaps
from webapp.form import Form, narrowed
from webapp.links import Links, is_masked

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
    form = Form.read(request.args)
    try:
        return _results(form)
    except QueryError as error:
        return render("bad_query.html", 400, form=form, error=str(error))


def _results(form: Form) -> Response:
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
        fold=not flag_argument("all"),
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


def _choices(form: Form, facets: Facets, links: Links) -> dict[str, list[Choice]]:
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
