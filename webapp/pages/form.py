"""The search form: a box and four fields, which together make one query."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from indexer.search.query.dates import Period, parse_period
from indexer.search.query.parser import And, parse_query, term_text
from webapp.links import Links
from webapp.pages.chart import Narrow, narrowing

FIELDS = ("q", "path", "symbol", "from", "to", "sort", "all", "exact", "answer")


class SearchForm(Struct, frozen=True):
    """All the state of a results page but its number."""

    values: dict[str, str]

    @classmethod
    def read(cls, arguments: Mapping[str, str]) -> "SearchForm":
        return cls({name: arguments.get(name, "").strip() for name in FIELDS})

    @property
    def query(self) -> str:
        values = self.values
        terms = [term_text(name, values[name]) for name in ("path", "symbol") if values[name]]
        if self._dates:
            terms.append(term_text("date", self._dates))
        # An order that is typed is newer than the one that the form carries along.
        if values["sort"] and not parse_query(values["q"]).sort:
            terms.append(term_text("sort", values["sort"]))
        return narrowed(values["q"], " ".join(terms))

    @property
    def _dates(self) -> str:
        first, last = self.values["from"], self.values["to"]
        return first if first == last else f"{first}..{last}"

    def url(self, links: Links, **changes: str | int | None) -> str:
        return links.to("search", **(self.values | changes))

    def sorted_url(self, links: Links, order: str) -> str:
        """Return this search in another order, which replaces one that was typed."""
        typed = parse_query(self.values["q"])
        text = str(replace(typed, sort=None)) if typed.sort else self.values["q"]
        return self.url(links, q=text, sort=order)

    def period_urls(self, links: Links) -> Narrow:
        """Return the links to this search in a year, month or day, kept within From and To."""
        return partial(self._period_url, links) if self._dates else narrowing(self.url(links))

    def _period_url(self, links: Links, period: str) -> str:
        ends = {"from": period, "to": period}
        asked, wanted = _read_period(self._dates), _read_period(period)
        if asked.start is not None and asked.start > (wanted.start or 0):
            ends["from"] = self.values["from"]
        if asked.end is not None and asked.end < (wanted.end or 0):
            ends["to"] = self.values["to"]
        return self.url(links, **ends)


def _read_period(dates: str) -> Period:
    return parse_period("date", dates, datetime.now(UTC))


def narrowed(query: str, terms: str) -> str:
    """A query and more terms, all of which must hold. Where it can, it keeps the text as typed."""
    if not query or not terms:
        return query or terms
    extra = parse_query(terms).root
    wanted = extra.parts if isinstance(extra, And) else (extra,)
    joined = parse_query(f"{query} {terms}").root
    # The terms would be swallowed by an OR, or by a quotation mark left open.
    if not wanted or (isinstance(joined, And) and joined.parts[-len(wanted) :] == wanted):
        return f"{query} {terms}"
    typed = parse_query(query)
    return f"{replace(typed, root=And((typed.root,)))} {terms}"
