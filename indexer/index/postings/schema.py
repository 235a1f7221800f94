"""The index's fields: the terms that each makes of a document's tokens, and of a query's text."""

from collections.abc import Callable, Iterator

from whoosh import analysis, fields

from indexer.index.postings.invert import Field
from indexer.terms.generated import documented_symbols, symbol_key
from indexer.terms.names import NAME, fold, name_key, name_runs, part_runs, word_key
from indexer.terms.paths import extension, segment_runs


def _as_written(token: str) -> list[str]:
    return [token]


def _folded(token: str) -> list[str]:
    return [fold(token)]


def _address_and_name(address: str) -> list[str]:
    return [address, address.partition("@")[0]]


FIELDS = {
    # On a cover, where they hold for all its rows.
    "id": Field(_folded),
    "repo": Field(_folded),
    "branch": Field(_folded),
    "release": Field(_folded),
    "number": Field(_as_written),  # of the pull request
    "deploys": Field(_as_written),
    "shape": Field(_as_written),
    "byline": Field(_as_written),  # a commit's author, spelled for display
    # On a cover or a row.
    "is": Field(_as_written),
    "list": Field(_address_and_name),
    "author": Field(name_runs),
    "subject": Field(part_runs),
    "mention": Field(_folded),
    "prose": Field(_folded),  # whole names in a message or a path
    "word": Field(part_runs, sources=("prose", "removed", "added")),
    # On a row.
    "path": Field(segment_runs),
    "ext": Field(extension, sources=("path",)),
    "status": Field(_as_written),
    "removed": Field(_folded),
    "added": Field(_folded),
    "heading": Field(_folded),
    "documents": Field(documented_symbols),
}

# In a query, these fields' values are split into names, and a value is folded unless listed.
_HOLDING_NAMES = ("word", "subject", "prose", "removed", "added", "heading")
_QUERY_KEYS: dict[str, Callable[[str], str]] = {
    "word": word_key,
    "subject": word_key,
    "author": name_key,
    "byline": str,
    "documents": symbol_key,
    "path": lambda path: fold(path).rstrip("/"),
}


class TermAnalyzer(analysis.Analyzer):
    """Gives Whoosh a field's terms. Whoosh pickles it, so it holds only the field's name."""

    def __init__(self, field: str) -> None:
        self.field = field

    def __call__(
        self, value: str, mode: str = "", tokenize: bool = True, **options: object
    ) -> Iterator[analysis.Token]:
        key = _QUERY_KEYS.get(self.field, fold)
        for token in NAME.findall(value) if tokenize and self.field in _HOLDING_NAMES else [value]:
            for term in [key(token)] if mode == "query" else FIELDS[self.field].analyze(token):
                yield analysis.Token(text=term, mode=mode)


def whoosh_schema() -> fields.Schema:
    stored = ("id", "path")
    return fields.Schema(**{n: fields.ID(n in stored, analyzer=TermAnalyzer(n)) for n in FIELDS})
