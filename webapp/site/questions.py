"""Choose the names that the site holds answers for."""

import re
from collections import Counter, defaultdict
from contextlib import closing
from functools import cache, partial
from heapq import nlargest
from itertools import chain, product
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple, cast

from pyroaring import BitMap

from indexer.code.codebase import Codebase, codebases
from indexer.code.lineage import parts_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve.names import Namespace
from indexer.code.symbols import split
from indexer.history.texts.spelling import Spelling, is_code
from indexer.index.rows import Category, FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.parse.hunks import changed_text
from indexer.parse.records import SHORTENED
from indexer.search.plan.definitions import reached
from indexer.terms.generated import is_layout
from indexer.terms.names import fold, name_key, names
from webapp.site.edits import Edits
from webapp.site.symbols import Defined, PythonNames, declared_names, lost_parameters
from webapp.site.terms import ResolvedTerms

# So many of the most used are answered: of dotted names as code spells them, and of gone text.
MOST_DOTTED = 2000
MOST_GONE = 500
# The file diffs in which those are sought.
SAMPLED_DIFFS = 8000
# Text has as good as gone if one file still has it for every so many diffs that removed it.
DIFFS_PER_STRAY = 20

_CHAIN = re.compile(r"(?<![\w.])[A-Za-z]\w*+(?:\.[A-Za-z]\w*+)++")


class Question(NamedTuple):
    """A `symbol` is a whole name, and a `short` one any other way to write it.

    A `string` is a registered function, and `text` is meant as no definition, as a keyword is.
    A `keyword` is a function and its argument, as an error names them, with a space between.
    A `word` is plain text that may stand for a package which has gone.
    A `pinned` path is a submodule's, from the root of the repository that pins it.
    """

    kind: Literal["symbol", "short", "string", "text", "keyword", "word", "path", "pinned", "pr"]
    name: str


def all_questions(of_symbols: list[Question], of_diffs: list[Question]) -> list[Question]:
    """Join what `symbol_questions` and `diff_questions` gave, with each question once."""
    others = dict.fromkeys(of_diffs)
    for kind, name in of_symbols:
        others.pop(Question("short" if kind == "symbol" else kind, name), None)
    return [*others, *of_symbols]


def symbol_questions(snapshot: Snapshot, covers: list[int], scratch: Path) -> list[Question]:
    """Return the questions about the public symbols of the files that some results changed.

    They are in the order of their definitions, so that neighbours share their trees, diffs and
    timelines. The terms `edits` and `reached` are left in `scratch`.
    """
    with closing(ResolvedTerms(scratch)) as resolved:
        places = _Symbols(snapshot, covers, resolved).places
    return sorted(places, key=places.__getitem__)


class _Symbols:
    def __init__(self, snapshot: Snapshot, covers: list[int], resolved: ResolvedTerms) -> None:
        self.places: dict[Question, tuple[str, ...]] = {}
        self._resolved = resolved
        self._family = codebases(snapshot.folder)
        self._edits = {repo: Edits(snapshot, each, covers) for repo, each in self._family.items()}
        for edits in self._edits.values():
            edits.add_terms(resolved)
        self._add_declared()
        self._add_python()
        for repo, codebase in self._family.items():
            for word, key in lost_parameters(codebase):
                self._ask((repo, key), Question("text", word), Question("short", word))
                self._ask((repo, key), Question("keyword", f"{key.name} {word}"))

    def _ask(self, defined: Defined, *questions: Question) -> None:
        repo, key = defined
        place = repo, key.path, key.name
        for question in questions if key.path in self._edits[repo].paths else ():
            self.places.setdefault(question, place)

    def _add_declared(self) -> None:
        aliases = set()
        for repo, edits in self._edits.items():
            # Newest first, so that a name stands with its last definition.
            for name, key in declared_names(edits.last_changes):
                text, leaf = name.text, name.leaf
                if name.namespace is Namespace.REGISTERED:
                    self._ask((repo, key), Question("string", text), *_shorts("", text, leaf))
                elif name.namespace is Namespace.INCLUDE:
                    self._ask((repo, key), Question("symbol", text), Question("path", leaf))
                else:
                    self._ask((repo, key), Question("symbol", text), *_shorts(text, leaf))
                if key.kind is SymbolKind.ALIAS:
                    aliases.add(text)
        for text, codebase in product(sorted(aliases), self._family.values()):
            for symbol in reached(codebase, text):
                rows = self._edits[symbol.tree.repo].of(parts_of(symbol))
                self._resolved.add("reached", [text], *rows)

    def _add_python(self) -> None:
        last_changes = {repo: edits.last_changes for repo, edits in self._edits.items()}
        found = PythonNames(self._family, last_changes).found
        abbreviations = defaultdict(list)
        for codebase in self._family.values():
            for alias, module in codebase.table.abbreviations():
                abbreviations[module].append(alias)
        for text, defined in found.items():
            key, parts = defined[0][1], text.split(".")
            scope, _, leaf = text.rpartition(".")
            # `Tensor.copyto`, as an error has it, and `tir.Var`, as after `from tvm import tir`
            is_member = scope in found and found[scope][0][1].kind is not SymbolKind.MODULE
            shorts = [".".join(parts[-2:])] if is_member or len(parts) == 3 else []
            shorts += [f"{alias}.{leaf}" for alias in abbreviations.get(scope, ())]
            # A member stands with its class, even if it is inherited.
            owner = found[scope][-1] if is_member else defined[0]
            self._ask(owner, Question("symbol", text), *_shorts(text, leaf, *shorts))
            if len(parts) == 2 and key.kind is SymbolKind.MODULE:
                self._ask(owner, Question("word", leaf))
            if defined[1:] or key.parts[-len(parts) :] != parts:
                rows = (row for repo, key in defined for row in self._edits[repo].of([key]))
                self._resolved.add("reached", [text], *rows)


def _shorts(whole: str, *forms: str) -> list[Question]:
    return [Question("short", form) for form in forms if form != whole]


def diff_questions(snapshot: Snapshot, covers: list[int]) -> tuple[list[Question], set[str]]:
    """Return the questions about some results' texts, paths and pull requests, slowest first.

    With them come the names that are worth following as text, however common they are.
    """
    numbers, rows = set(), BitMap()
    paths: dict[str | None, set[str]] = defaultdict(set)  # by repository
    for cover in covers:
        result = cast("Result", snapshot.record(cover))
        numbers.add(result.number or 0)
        own = result.rows if result.category is Category.SOURCE else range(0)
        for row, file in zip(own, snapshot.rows(own), strict=True):
            if isinstance(file, FileRow) and not file.generated:
                rows.add(row)
                paths[result.repo].update(p for p in file.paths if not p.startswith(SHORTENED))
    for files in paths.values():
        files.update({str(each) for path in files for each in PurePosixPath(path).parents[:-1]})
    family = list(codebases(snapshot.folder).values())
    packages = sorted({name for codebase in family for name in codebase.packages})
    dotted, gone = _most_spelled(snapshot, family, rows)
    asked = [Question("text", package) for package in packages]
    for word in gone:
        asked += [Question("short", word), *[Question("text", word)] * word.islower()]
    asked += (Question("short", text) for text in sorted(dotted))
    asked += (Question("path", path) for path in sorted(filter(name_key, chain(*paths.values()))))
    for mount, pin in (each for codebase in family for each in codebase.head.submodules.items()):
        asked += (Question("pinned", f"{mount}/{path}") for path in sorted(paths[pin.repo]))
    asked += (Question("pr", f"#{number}") for number in sorted(numbers - {0}))
    return list(dict.fromkeys(asked)), {*packages, *gone, *(() if family else dotted)}


def _most_spelled(
    snapshot: Snapshot, family: list[Codebase], rows: BitMap
) -> tuple[list[str], list[str]]:
    """The dotted names that some file diffs add most, and the gone words that they remove most."""
    removed: Counter[str] = Counter()
    dotted: Counter[str] = Counter()
    step = len(rows) // SAMPLED_DIFFS + 1
    for file in snapshot.rows(list(rows)[::step]):
        if isinstance(file, FileRow) and file.diff and is_code(file.path, "", 0):
            old, new = changed_text(snapshot.text(file.diff))
            removed.update(names(old))
            dotted.update(set(_CHAIN.findall(new)) if file.path.endswith(".py") else ())
    left: Counter[str] = Counter()  # the files that have a word today, in any case
    for _, data in chain.from_iterable(codebase.head.code() for codebase in family):
        left.update(names(fold(data.decode(errors="replace"))))
    uses = {
        word: len(Spelling(word).rows(snapshot, "removed") & rows)
        for word in sorted(removed)
        if word.isidentifier() and len(word) > 2 and not is_layout(word)
        if left[fold(word)] < removed[word] * step
    }
    gone = [word for word in uses if left[fold(word)] * DIFFS_PER_STRAY <= uses[word]]
    is_ours = cache(partial(_is_ours, snapshot, family))
    ours = [text for text in sorted(dotted) if is_ours(text.partition(".")[0])]
    return nlargest(MOST_DOTTED, ours, dotted.__getitem__), nlargest(
        MOST_GONE, gone, uses.__getitem__
    )


def _is_ours(snapshot: Snapshot, family: list[Codebase], first: str) -> bool:
    """Whether a dotted name's first part is a mirrored module, or a name for one."""
    for codebase in family:
        modules = {split(module)[0] for module in codebase.table.aliased(first)}
        if codebase.symbols(first, "") or codebase.packages & modules:
            return True
    return not family and bool(snapshot.postings.rows("repo", first))
