"""What the project's installed headers offer to C++ code, now or at any earlier time."""

from functools import cache, cached_property, partial
from posixpath import basename

from indexer.code.resolve import included_as
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import is_installed
from indexer.upgrade.check.judge import Judge


class Library:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.is_installed = cache(self._is_installed)
        self.is_header = cache(self._is_header)
        self.reached_from = cache(self._reached_from)
        self.has_namespace = cache(partial(judge.remembered.get, bool, self._has_namespace))

    @cached_property
    def top_namespaces(self) -> set[str]:
        """The folders that includes of the project start with, which name its namespaces too."""
        paths = (
            path
            for tree in self._judge.tree.with_submodules
            for path in tree.codebase.table.files()
        )
        headers = (included_as(path) for path in paths if path.startswith("include/"))
        return {header.partition("/")[0] for header in headers if "/" in header}

    def is_public(self, name: Name) -> bool:
        """Whether an installed header has a C++ name at the target."""
        found = self._judge.resolve(name) if self.is_installed(name.leaf) else None
        return isinstance(found, Symbol) and found.reach == 2

    def _is_installed(self, word: str) -> bool:
        """Whether an installed header has ever had a name with this last part."""
        return any(is_installed(key.path) for key in self._judge.keys(word))

    def _is_header(self, header: str) -> bool:
        """Whether what an `#include` names is the project's, or lies among its headers."""
        paths = (
            key.path for key in self._judge.keys(basename(header), "") if is_installed(key.path)
        )
        return header.partition("/")[0] in self.top_namespaces or header in map(included_as, paths)

    def _reached_from(self, header: str) -> set[str]:
        """The project's headers that including one brings in at the target, after a sure rename."""
        today = self._judge.today(Name(header, Namespace.INCLUDE))
        seen = [today.text] if today else []
        for each in seen:
            found = self._judge.resolve(Name(each, Namespace.INCLUDE))
            if isinstance(found, Symbol) and (file := found.tree.source(found.path)):
                seen += [included for included in file.outline.includes if included not in seen]
        return set(seen)

    def _has_namespace(self, name: str) -> bool:
        """Whether any header at the target opens a namespace with the last part of this name."""
        last = name.rpartition("::")[2]
        openings = (f"namespace {last}", f"namespace {name}")
        return any(self._judge.is_used(text, "*include/*") for text in openings)
