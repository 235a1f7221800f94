"""The search form: a box and four fields, which together make one query."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from indexer.search.query.parser import And, parse_query, term_text
from webapp.links import Links

FIELDS = ("q", "path", "symbol", "from", "to", "sort", "all")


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
        if values["from"] or values["to"]:
            same = values["from"] == values["to"]
            terms.append(
                term_text("date", values["to"] if same else "{from}..{to}".format(**values))
            )
        if values["sort"]:
            terms.append(term_text("sort", values["sort"]))
        return narrowed(values["q"], " ".join(terms))

    def url(self, links: Links, **changes: str | int | None) -> str:
        return links.to("search", **(self.values | changes))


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
