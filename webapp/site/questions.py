"""Choose the names that the site holds answers for. One takes milliseconds, so not all can be."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from pyroaring import BitMap

from indexer.code.codebase import Codebase, codebases
from indexer.code.lineage import parts_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve.names import Namespace
from indexer.code.symbols import Key, is_outlined
from indexer.history.history import lost_package
from indexer.index.rows import Category, FileRow
from indexer.index.snapshot import Snapshot
from indexer.parse.records import SHORTENED
from indexer.search.plan.definitions import reached
from indexer.terms.generated import is_layout
from indexer.terms.names import NAME, name_key
from webapp.site.symbols import Survey
from webapp.site.terms import ResolvedTerms

# How many of the most used are answered: of dotted names as code spells them, of bare names of
# public symbols, of text that has gone, and of files that are not source code.
MOST_DOTTED = 2000
MOST_BARE = 500
MOST_GONE = 500
MOST_FILES = 300

_KEYWORD = re.compile(r"[(, ]([a-z_]\w*+)=(?!=)")


class Question(NamedTuple):
    # A `string` is a registered function. `text` is meant as no definition, as a keyword is.
    # A `word` is plain text that stands for a package which has gone.
    kind: Literal["symbol", "string", "text", "word", "path", "pr"]
    name: str


def spellings(path: str, code: str) -> set[str]:
    """Return the names in some code, and each of Python's keyword arguments as `name=`."""
    keywords = _KEYWORD.findall(code) if path.endswith(".py") else []
    return set(NAME.findall(code)) | {f"{name}=" for name in keywords}


class Questions:
    """Gathers the questions about the results whose covers are `held`.

    Where a name reaches a symbol that is called otherwise, it adds `edits` terms to `resolved`.
    """

    def __init__(self, snapshot: Snapshot, held: BitMap, resolved: ResolvedTerms) -> None:
        # Each question, with the one whose answer it shows: itself, or its symbol's usual name.
        self.answered_by: dict[Question, Question] = {}
        self._snapshot = snapshot
        self._held = held
        self._resolved = resolved
        self._family = codebases(snapshot.folder)
        self._edits: dict[str, dict[Key, list[int]]] = {}
        self._leaves: set[str] = set()
        self._aliases: set[str] = set()

    def _ask(self, questions: Iterable[Question]) -> None:
        self.answered_by.update((question, question) for question in questions)

    def add_results(self) -> None:
        """Ask about the pull requests, the directories, and the source and most changed files."""
        snapshot, layout = self._snapshot, self._snapshot.layout
        changes: Counter[str] = Counter()
        for ordinal in layout.ordinals(self._held).tolist():
            result = snapshot.result(ordinal)
            self._ask([Question("pr", f"#{result.number}")] if result.number else [])
            if result.category is Category.SOURCE:
                files = (row for row in snapshot.rows(result.rows) if isinstance(row, FileRow))
                changes.update(path for file in files if not file.generated for path in file.paths)
        paths = [path for path, _ in changes.most_common() if not path.startswith(SHORTENED)]
        others = islice((path for path in paths if not is_outlined(path)), MOST_FILES)
        folders = {str(each) for path in paths for each in PurePosixPath(path).parents[:-1]}
        asked = [*filter(is_outlined, paths), *others, *folders]
        self._ask(Question("path", path) for path in asked if name_key(path))

    def add_symbols(self, codebase: Codebase) -> None:
        """Ask about a repository's public symbols, and write the `edits` of all its symbols."""
        survey = Survey(self._snapshot, codebase, self._held)
        self._edits[codebase.repo] = survey.edits
        for term, rows in survey.edit_terms():
            self._resolved.add("edits", [term], *set(rows))
        reaching: dict[str, Key] = {}
        for key, names in survey.public_names():
            is_string = names[0].namespace is Namespace.REGISTERED
            usual, *others = (Question("string" if is_string else "symbol", n.text) for n in names)
            self._ask([usual])
            self.answered_by.update({o: usual for o in others if self.answered_by.get(o) != o})
            self._leaves.add(key.leaf)
            if not key.name and lost_package(self._snapshot, key.leaf) == usual.name:
                self.answered_by[Question("word", key.leaf)] = usual
            if key.kind is SymbolKind.ALIAS:
                self._aliases.add(usual.name)
            elif key.name:
                reaching |= {n.text: key for n in names if key.parts[-len(n.parts) :] != n.parts}
        for name, key in reaching.items():
            self._resolved.add("reached", [name], *set(survey.edits[key]))
        self._ask(Question("text", package) for package in codebase.packages)

    def add_spellings(self, used: Counter[str]) -> None:
        """Ask about what code has spelled most, given the counts of `write_pieces`."""
        ranked = sorted(used, key=lambda text: (-used[text], text))
        dotted = list(islice(filter(self._is_ours, ranked), MOST_DOTTED))
        bare = islice((text for text in ranked if text in self._leaves), MOST_BARE)
        alive = set(self._alive())
        names = (text for text in ranked if text.rstrip("=").isidentifier() and len(text) > 2)
        gone = list(islice((n for n in names if n not in alive and not is_layout(n)), MOST_GONE))
        self._ask(Question("symbol", text.rstrip("=")) for text in [*dotted, *bare, *gone])
        self._ask(Question("text", text[:-1]) for text in gone if text.endswith("="))
        for name in self._aliases.union(dotted):
            for codebase in self._family.values():
                for symbol in reached(codebase, name):
                    edits = self._edits[symbol.tree.repo]
                    keys = (key for key in parts_of(symbol) if key.name)
                    rows = {row for key in keys for row in edits.get(key, ())}
                    self._resolved.add("reached", [name], *rows)

    def _is_ours(self, text: str) -> bool:
        """Whether a dotted name starts from a mirrored package, or from a name for its module."""
        first, dot, _ = text.partition(".")
        for codebase in self._family.values() if dot else ():
            starts = [first, *(each.partition(".")[0] for each in codebase.table.aliased(first))]
            if not codebase.packages.isdisjoint(starts):
                return True
        return bool(dot and not self._family and self._snapshot.postings.rows("repo", first))

    def _alive(self) -> Iterator[str]:
        """What the source code spells today."""
        for tree in (codebase.head for codebase in self._family.values()):
            for path in filter(is_outlined, tree.files()):
                yield from spellings(path, (tree.read(path) or b"").decode(errors="replace"))
