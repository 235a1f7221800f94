"""Choose the names that the site holds answers for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple, cast

from pyroaring import BitMap

from indexer.code.codebase import codebases
from indexer.code.lineage import parts_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve.names import Name, Namespace
from indexer.code.symbols import split
from indexer.history.spelling import Spelling, is_code
from indexer.index.rows import Category, FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.parse.hunks import changed_text
from indexer.parse.records import SHORTENED
from indexer.search.plan.definitions import reached
from indexer.terms.generated import is_layout
from indexer.terms.names import fold, name_key, names
from webapp.site.edits import Edits
from webapp.site.symbols import Defined, PythonNames, declared_names
from webapp.site.terms import ResolvedTerms

# So many of the most used are answered: of dotted names as code spells them, and of gone text.
MOST_DOTTED = 2000
MOST_GONE = 500
# The file diffs in which those are sought.
SAMPLED_DIFFS = 8000
# Text has as good as gone if one file still has it for every so many diffs that removed it.
DIFFS_PER_STRAY = 20

_TEXT = ""  # the place of texts, which take longest and so come first
_CHAIN = re.compile(r"(?<![\w.])[A-Za-z]\w*+(?:\.[A-Za-z]\w*+)++")


class Question(NamedTuple):
    """A `symbol` is a whole name, and a `short` one any other way to write it.

    A `string` is a registered function, and `text` is meant as no definition, as a keyword is.
    A `word` is plain text that may stand for a package which has gone.
    """

    kind: Literal["symbol", "short", "string", "text", "word", "path", "pr"]
    name: str


def gather(snapshot: Snapshot, covers: list[int], scratch: Path) -> tuple[list[Question], set[str]]:
    """Return the questions about some results, and the names to follow as text if need be.

    Neighbouring questions share their trees, diffs and timelines. The terms `edits` and `reached`
    are left in `scratch`.
    """
    with closing(ResolvedTerms(scratch)) as resolved:
        questions = _Questions(snapshot, covers, resolved)
    return sorted(questions.places, key=questions.places.__getitem__), questions.as_text


class _Questions:
    def __init__(self, snapshot: Snapshot, covers: list[int], resolved: ResolvedTerms) -> None:
        self.as_text: set[str] = set()
        self._snapshot = snapshot
        self._resolved = resolved
        self._family = codebases(snapshot.folder)
        self._edits = {repo: Edits(snapshot, each, covers) for repo, each in self._family.items()}
        self.places: dict[Question, tuple[str, ...]] = {}
        self._spelled = self._files_by_word()
        for edits in self._edits.values():
            edits.add_terms(resolved)
        self._add_python()
        self._add_declared()
        self._add_spellings(self._add_results(covers))

    def _ask(self, place: tuple[str, ...], questions: Iterable[Question]) -> None:
        for question in questions:
            self.places.setdefault(question, place)

    def _ask_symbol(self, name: Name, defined: Defined, *shorts: str) -> None:
        repo, key = defined
        if key.path in self._edits[repo].paths:
            place = "symbol", repo, key.path, key.name
            is_string = name.namespace is Namespace.REGISTERED
            self._ask(place, [Question("string" if is_string else "symbol", name.text)])
            self._ask(place, (Question("short", each) for each in shorts if each != name.text))
            if is_string:
                self._ask(place, [Question("short", name.text)])
            if key.kind is SymbolKind.PROPERTY and key.leaf not in self._spelled:
                self.as_text.add(key.leaf)

    def _add_python(self) -> None:
        last_changes = {repo: edits.last_changes for repo, edits in self._edits.items()}
        found = PythonNames(self._family, last_changes).found
        abbreviations = defaultdict(list)
        for codebase in self._family.values():
            for alias, module in codebase.table.abbreviations():
                abbreviations[module].append(alias)
        for text, defined in found.items():
            repo, key = defined[0]
            scope, _, leaf = text.rpartition(".")
            parts = text.split(".")
            # `Tensor.copyto`, as an error has it, and `tir.Var`, as after `from tvm import tir`
            is_member = scope in found and found[scope][0][1].kind is not SymbolKind.MODULE
            shorts = [".".join(parts[-2:])] if is_member or len(parts) == 3 else []
            shorts += [f"{alias}.{leaf}" for alias in abbreviations.get(scope, ())]
            # A member stands with its class, even if it is inherited.
            owner = found[scope][-1] if is_member else (repo, key)
            if key.kind is SymbolKind.PROPERTY and leaf not in self._spelled:
                self.as_text.add(leaf)
            self._ask_symbol(Name(text, Namespace.PYTHON), owner, leaf, *shorts)
            if len(parts) == 2 and key.kind is SymbolKind.MODULE:
                self._ask(("word",), [Question("word", leaf)])
            if defined[1:] or key.parts[-len(parts) :] != parts:
                rows = (row for repo, key in defined for row in self._edits[repo].of([key]))
                self._resolved.add("reached", [text], *rows)
        packages = {name for each in self._family.values() for name in each.packages}
        self._ask((_TEXT,), (Question("text", name) for name in sorted(packages)))
        self.as_text |= packages

    def _add_declared(self) -> None:
        aliases = set()
        for repo, edits in self._edits.items():
            # Newest first, so that a name stands with its last definition.
            for name, key in declared_names(edits.last_changes):
                is_scoped = name.namespace in (Namespace.CPP, Namespace.JAVA)
                self._ask_symbol(name, (repo, key), *[name.leaf] * is_scoped)
                if key.kind is SymbolKind.HEADER and key.path in edits.paths:
                    self._ask(("path", key.path), [Question("path", key.leaf)])
                if key.kind is SymbolKind.ALIAS:
                    aliases.add(name.text)
        self._add_reached(aliases)

    def _add_reached(self, texts: Iterable[str]) -> None:
        for text in sorted(texts):
            for codebase in self._family.values():
                for symbol in reached(codebase, text):
                    rows = self._edits[symbol.tree.repo].of(parts_of(symbol))
                    self._resolved.add("reached", [text], *rows)

    def _add_results(self, covers: list[int]) -> BitMap:
        """Ask about pull requests, files and directories, and return the rows of source files."""
        snapshot, rows = self._snapshot, BitMap()
        paths: set[str] = set()
        for cover in covers:
            result = cast("Result", snapshot.record(cover))
            if result.number:
                self._ask(("pr", f"{result.number:09}"), [Question("pr", f"#{result.number}")])
            own = result.rows if result.category is Category.SOURCE else range(0)
            for row, file in zip(own, snapshot.rows(own), strict=True):
                if isinstance(file, FileRow) and not file.generated:
                    rows.add(row)
                    paths.update(path for path in file.paths if not path.startswith(SHORTENED))
        paths |= {str(each) for path in paths for each in PurePosixPath(path).parents[:-1]}
        for path in filter(name_key, paths):
            self._ask(("path", path), [Question("path", path)])
        return rows

    def _add_spellings(self, rows: BitMap) -> None:
        """Ask about what code has spelled most: dotted names, and text that has gone."""
        snapshot = self._snapshot
        removed: Counter[str] = Counter()
        dotted: Counter[str] = Counter()
        for file in snapshot.rows(list(rows)[:: len(rows) // SAMPLED_DIFFS + 1]):
            if isinstance(file, FileRow) and file.diff and is_code(file.path, "", 0):
                old, new = changed_text(snapshot.text(file.diff))
                removed.update(names(old))
                dotted.update(set(_CHAIN.findall(new)) if file.path.endswith(".py") else ())
        ours = filter(self._is_ours, sorted(dotted, key=lambda text: (-dotted[text], text)))
        chosen = list(islice(ours, MOST_DOTTED))
        for text in chosen:
            if Question("symbol", text) not in self.places:
                self._ask((_TEXT, text), [Question("short", text)])
        if not self._family:
            self.as_text.update(chosen)
        spelled: Counter[str] = Counter()  # in any case, as the index counts
        for word, count in self._spelled.items():
            spelled[fold(word)] += count
        uses = {
            word: len(Spelling(word).rows(snapshot, "removed") & rows)
            for word in sorted(removed)
            if word.isidentifier() and len(word) > 2 and not is_layout(word)
            if spelled[fold(word)] < removed[word] * len(rows) / SAMPLED_DIFFS
        }
        gone = [word for word in uses if spelled[fold(word)] * DIFFS_PER_STRAY <= uses[word]]
        for word in sorted(gone, key=lambda word: -uses[word])[:MOST_GONE]:
            self.as_text.add(word)
            place = self.places.setdefault(Question("short", word), (_TEXT, word))
            self._ask(place, [Question("text", word)] if word.islower() else [])

    def _is_ours(self, text: str) -> bool:
        """Whether a dotted name starts from a mirrored package, or from a name for its module."""
        first = text.partition(".")[0]
        for codebase in self._family.values():
            modules = [first, *codebase.table.aliased(first)]
            if codebase.symbols(first, "") or codebase.packages & {split(m)[0] for m in modules}:
                return True
        return not self._family and bool(self._snapshot.postings.rows("repo", first))

    def _files_by_word(self) -> Counter[str]:
        """How many files of code spell each word today."""
        counts: Counter[str] = Counter()
        for tree in (codebase.head for codebase in self._family.values()):
            for _, data in tree.code():
                counts.update(names(data.decode(errors="replace")))
        return counts
