"""Check the user's C++.

A file is read together with the user's headers that it includes. What those declare is the user's
own, and their `using` statements hold in it.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from posixpath import basename

from msgspec.structs import replace

from indexer.code.resolve import included_as
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.upgrade.check.cpp_library import Library
from indexer.upgrade.check.cpp_scan import CppContext, IncludeDirective, Member, Parts, Scan, Use
from indexer.upgrade.check.judge import Judge, Verdict
from indexer.upgrade.check.sources import TextEdit, UserFile
from indexer.upgrade.check.strings import StringArgument, is_candidate
from indexer.upgrade.check.tally import Tally


def check_cpp(judge: Judge, tally: Tally, sources: list[UserFile]) -> list[StringArgument]:
    """Judge includes, names and macros. Returns the strings that are still to judge."""
    headers, library = _Headers(sources), Library(judge)
    files = [_File(judge, library, tally, source, headers) for source in sources]
    files = [file for file in files if file.uses_project]
    for file in files:
        file.check()
    # A header's `using namespace` shows what became of it only in the files that include it.
    moves: dict[str, Counter[Verdict]] = defaultdict(Counter)
    for file in files:
        for namespace, verdict in file.moves:
            moves[namespace][verdict] += 1
    for file in files:
        file.check_namespaces(moves)
    return [string for file in files for string in file.strings()]


class _Headers:
    """Finds the user's own headers, whose include path is not known."""

    def __init__(self, sources: list[UserFile]) -> None:
        self._sources = {source.file: source for source in sources}
        self._by_name = defaultdict(list)
        for source in sources:
            self._by_name[source.file.name].append(source)
        self.scan = cache(lambda source: Scan(source.text))
        self.find = cache(self._find)

    def _find(self, folder: Path, root: Path, header: str) -> UserFile | None:
        """Beside the file or in a folder above it, or else any checked file with that ending."""
        for base in (each for each in (folder, *folder.parents) if each.is_relative_to(root)):
            for file in (
                Path(os.path.normpath(each / header)) for each in (base, base / "include")
            ):
                if file not in self._sources:
                    with suppress(OSError, ValueError, SyntaxError):
                        self._sources[file] = UserFile.read(file, root)
                if file in self._sources:
                    return self._sources[file]
        named = self._by_name[basename(header)]
        return next((each for each in named if each.file.as_posix().endswith(f"/{header}")), None)

    def closure(self, source: UserFile) -> tuple[list[Scan], set[str]]:
        """A file and the user's headers that it includes at any depth, and all other includes."""
        seen, others = [source], set()
        for each in seen:
            for include in self.scan(each).includes:
                header = self.find(each.file.parent, each.root, include.header)
                if header is None:
                    others.add(include.header)
                elif header not in seen:
                    seen.append(header)
        return [self.scan(each) for each in seen], others


class _File:
    def __init__(
        self, judge: Judge, library: Library, tally: Tally, source: UserFile, headers: _Headers
    ) -> None:
        self._judge = judge
        self._library = library
        self._tally = tally
        self._source = source
        self._scans, self._others = headers.closure(source)
        self._scan = self._scans[0]
        self._ours = set(filter(library.is_header, self._others))
        self._needed: dict[IncludeDirective, set[str]] = defaultdict(set)  # to add after each
        self._meaning = cache(self._find_meaning)
        self._usings = cache(self._find_usings)
        self.moves: list[tuple[str, Verdict]] = []  # what names show of their namespaces
        self.uses_project = bool(self._ours) or any(
            _is_qualified(use.parts, library) for scan in self._scans for use in scan.uses
        )

    @cached_property
    def _own(self) -> set[str]:
        return set().union(*(scan.declared for scan in self._scans))

    def check(self) -> None:
        includes = [each for each in self._scan.includes if each.header in self._ours]
        for include in includes:
            if not self._is_guarded(include.context):
                self._include(include)
        for use in self._scan.uses:
            if (verdict := self._meaning(use.parts, use.context)) is not None:
                self._name(use, verdict)
        for member in self._scan.members:
            self._member(member)
        for anchor, headers in self._needed.items():
            stop = self._source.line_around(anchor.start)[1]
            lines = (f"{self._source.newline}#include <{each}>" for each in sorted(headers))
            self._tally.edit(self._source, [TextEdit(stop, stop, "".join(lines))])

    def strings(self) -> Iterator[StringArgument]:
        for callee, use in self._scan.strings:
            if is_candidate(callee, use.text) and not self._is_guarded(use.context):
                yield StringArgument(self._source, use.start, use.text, callee, callee in self._own)

    def check_namespaces(self, moves: dict[str, Counter[Verdict]]) -> None:
        """A namespace has no definition, so it follows most of the names that were used from it."""
        for use in self._scan.namespaces:
            names = ("::".join(each) for each in self._candidates(use.parts, use.context))
            name = next((each for each in names if each in moves), None)
            if name and not self._is_guarded(use.context) and not self._library.has_namespace(name):
                verdict = moves[name].most_common(1)[0][0]
                self._tally.report.checked += 1
                self._tally.add(self._source, use.start, verdict, verdict.is_sure)
                if verdict.is_sure and verdict.current:
                    edit = TextEdit(use.start, use.start + len(use.text), verdict.current)
                    self._tally.edit(self._source, [edit])

    def _is_guarded(self, context: CppContext) -> bool:
        """Whether an `#if` around a place asks what the project has, or which version it is."""
        words = [word for each in context.conditions for word in re.findall(r"\w+", each)]
        prefix = self._judge.tree.repo.upper().replace("-", "_")
        return any(
            word == "__has_include"
            or (word.startswith(prefix) and "VERSION" in word)
            or self._library.is_installed(word)
            for word in words
        )

    def _include(self, include: IncludeDirective) -> None:
        verdict = self._judge.verdict(Name(include.header, Namespace.INCLUDE))
        self._tally.report.checked += 1
        self._tally.add(self._source, include.start, verdict, verdict.is_sure)
        if verdict.is_sure and verdict.current:
            edit = TextEdit(include.start, include.start + len(include.header), verdict.current)
            self._tally.edit(self._source, [edit])

    def _find_usings(self, context: CppContext) -> tuple[list[Parts], dict[str, list[Parts]]]:
        """The namespaces whose names need no qualifier, and what each local name may stand for."""
        namespace = context.namespace
        scopes = [namespace[:length] for length in range(len(namespace), -1, -1)]
        waiting = [each for scan in reversed(self._scans) for each in scan.usings]
        waiting += context.usings
        own = {each.target.context.namespace for each in waiting}
        tops = self._library.top_namespaces
        aliases: dict[str, list[Parts]] = {}
        # Using a namespace of the user's brings in the `using` statements that it has.
        while usings := [each for each in waiting if each.target.context.namespace in scopes]:
            waiting = [each for each in waiting if each.target.context.namespace not in scopes]
            for local, target in usings:
                meant = list(_qualified(target.parts, scopes, aliases))
                if local:
                    aliases[local] = meant
                    continue
                # Each guess would multiply with the next, so only the plausible ones are kept.
                ours = [each for each in meant if each[0] in tops and len(set(each)) == len(each)]
                scopes += [e for e in meant if (e in own or e in ours) and e not in scopes]
        return scopes, aliases

    def _candidates(self, parts: Parts, context: CppContext) -> Iterator[Parts]:
        return _qualified(parts, *self._usings(context._replace(conditions=())))

    def _find_meaning(self, parts: Parts, context: CppContext) -> Verdict | None:
        """The verdict on a spelling, or None if it is not known to be the project's."""
        if parts[0] in self._own and parts[0] not in self._library.top_namespaces:
            return None
        is_qualified = _is_qualified(parts, self._library)
        if not (is_qualified or any(map(self._library.is_installed, parts))):
            return None
        if self._is_guarded(context):
            return None
        names = [_named(each) for each in self._candidates(parts, context)]
        public = (name for name in names if self._library.is_public(name))
        if name := next(public, None):
            return self._judge.verdict(name)
        verdicts = [self._judge.verdict(name) for name in names]
        # A verdict on a scope that is not written here says nothing about this spelling.
        verdicts = [
            v
            for v, n in zip(verdicts, names, strict=True)
            if len(n.parts) - len(_split(v.name)) < len(parts)
        ]
        if any("src/" in header for header in self._others):  # it includes internal headers
            for each in verdicts:
                if isinstance(self._judge.resolve(_named(_split(each.name))), Symbol):
                    return Verdict("present", each.name)
        gone = [each for each in verdicts if each.has_gone]
        if gone and not (len(parts) > 1 and parts[-1] in self._own and self._extends_project):
            return self._among(gone, parts)
        return (
            Verdict("unknown", "::".join(parts), note=verdicts[-1].note)
            if is_qualified and verdicts
            else None
        )

    @cached_property
    def _extends_project(self) -> bool:
        """Whether the user declares names in the project's own namespace."""
        namespaces = {use.context.namespace[:1] for scan in self._scans for use in scan.uses}
        return any((each,) in namespaces for each in self._library.top_namespaces)

    def _among(self, gone: list[Verdict], parts: Parts) -> Verdict:
        """Of the names that a spelling may have meant, the one that the project had longest."""
        verdict = max(gone, key=lambda each: each.time)
        foreign = {basename(each).lower() for each in self._others - self._ours}
        if verdict.name == parts[0] and verdict.header in foreign:
            return Verdict("unknown", verdict.name, note="another library's header may define it")
        return verdict

    def _name(self, use: Use, verdict: Verdict) -> None:
        self._tally.report.checked += 1
        is_mended = False
        if verdict.has_gone and use.start in self._scan.macro_arguments:
            verdict = Verdict("unknown", verdict.name, note="the macro may only quote it")
        if verdict.has_gone:
            old, new = _split(verdict.name), _split(verdict.current or "")
            if old[1:] and new[1:] and old[:-1] != new[:-1]:
                scope = "::".join(old[:-1])
                self.moves.append(
                    (scope, replace(verdict, name=scope, current="::".join(new[:-1])))
                )
        if verdict.is_sure and verdict.current and self._can_reach(verdict.current, use):
            rest = len(_covering(self._candidates(use.parts, use.context), verdict.name))
            written = use.parts[: len(use.parts) - rest]
            end = list(re.finditer(r"\w+", use.text))[-1 - rest].end()
            text = self._spelled(_split(verdict.current), written, use)
            self._tally.edit(self._source, [TextEdit(use.start, use.start + end, text)])
            is_mended = True
        self._tally.add(self._source, use.start, verdict, is_mended)

    def _spelled(self, new: Parts, written: Parts, use: Use) -> str:
        """The shortest spelling with at least as many parts as before, and no other meaning."""
        scopes, aliases = self._usings(use.context._replace(conditions=()))
        is_using = re.search(r"\busing\s+$", self._source.text[max(use.start - 80, 0) : use.start])
        today = {}
        for local, targets in aliases.items():
            moved = [name for each in targets if (name := self._judge.today(_named(each)))]
            # A using-declaration is renamed with its name, and a namespace's alias stays.
            today[moved[0].leaf if moved else local] = [tuple(n.parts) for n in moved] or targets
        ways = [
            (written[0], *new[-length:]) for length in range(1, len(new)) if written[0] in aliases
        ]
        ways += [new[-length:] for length in range(len(written), len(new))]
        symbol = self._judge.symbol(_named(new))
        opened = (each for scan in self._scans for each in scan.opened)
        taken = self._own | {each[-1] for each in opened if each != new[: len(each)]}
        for way in ways if written[0] and not is_using else ():
            names = (_named(each) for each in _qualified(way, scopes, today))
            meant = [self._judge.symbol(name) for name in names if self._library.is_public(name)]
            if way[0] not in taken and symbol and meant and all(map(symbol.is_same, meant)):
                return "::".join(way)
        return "::".join(new if written[0] else ("", *new))

    def _can_reach(self, current: str, use: Use) -> bool:
        """Whether the file will have a name's header, which is noted if it must be added."""
        found = self._judge.resolve(Name(current, Namespace.CPP))
        if not isinstance(found, Symbol) or found.reach < 2:
            return False
        header = included_as(found.path)
        anchors = [each for each in self._scan.includes if self._is_anchor(each, use)]
        had = self._ours.union(*(self._needed.get(each, ()) for each in anchors))
        if not any(header in self._library.reached_from(each) for each in had):
            if not anchors:
                return False
            best = max(anchors, key=lambda e: (-_depth(e), e.header in self._ours, e.start))
            self._needed[best].add(header)
        return True

    def _is_anchor(self, include: IncludeDirective, use: Use) -> bool:
        """Whether a header that is included on the line after another would be there for a use."""
        rest = self._source.text[include.start : self._source.line_around(include.start)[1]]
        return (
            include.start < use.start
            and not include.context.namespace
            and use.context.conditions[: _depth(include)] == include.context.conditions
            and rest.count("/*") == rest.count("*/")
        )

    def _member(self, member: Member) -> None:
        """A member of a variable that has the same type wherever the file declares it."""
        types = self._scan.types.get(member.variable, [None])
        if len({each and (each[0].parts, each[1]) for each in types}) != 1 or not (
            known := types[0]
        ):
            return
        use = member.use
        owner = self._meaning(known[0].parts, known[0].context)
        if not owner or known[1] != member.is_pointer or self._is_guarded(use.context):
            return
        if (owner.exists or owner.is_sure) and self._library.is_installed(use.parts[0]):
            _, verdict, leaf = self._judge.member(Name(owner.name, Namespace.CPP), use.parts[:1])
            if verdict:
                self._tally.report.checked += 1
                self._tally.add(self._source, use.start, verdict, leaf is not None)
                edits = [TextEdit(use.start, use.start + len(use.parts[0]), leaf)] if leaf else []
                self._tally.edit(self._source, edits)


def _named(parts: Parts) -> Name:
    return Name("::".join(parts), Namespace.CPP)


def _split(name: str) -> Parts:
    return tuple(name.split("::"))


def _is_qualified(parts: Parts, library: Library) -> bool:
    return len(parts) > 1 and (parts[0] or parts[1]) in library.top_namespaces


def _depth(include: IncludeDirective) -> int:
    return len(include.context.conditions)


def _qualified(
    parts: Parts, scopes: list[Parts], aliases: dict[str, list[Parts]]
) -> Iterator[Parts]:
    """The whole names that a spelling may have."""
    if not parts[0]:
        yield parts[1:]
    elif parts[0] in aliases:
        yield from (target + parts[1:] for target in aliases[parts[0]])
    else:
        yield from (scope + parts for scope in scopes)


def _covering(candidates: Iterable[Parts], name: str) -> Parts:
    """What follows a name in the first of some whole names that begins with it."""
    start = _split(name)
    return next(each[len(start) :] for each in candidates if each[: len(start)] == start)
