"""Find what a pasted error, log, line of code or link is about.

The patterns are data that JavaScript uses unchanged, so they keep to the syntax that both
languages share: numbered groups, no flags, and `$1` in templates. Pasting into a one-line box
turns line ends into spaces, so none of them needs a line end.
"""

import re
from typing import Literal

from msgspec import Struct

from indexer.terms.paths import ABOVE_ROOT

Subject = Literal["python", "cpp", "keyword", "string", "header", "symbol", "path", "pr", "hash"]


class PastePattern(Struct, frozen=True):
    cue: str  # text that must be there, which spares compiling the pattern
    regex: str
    subject: Subject
    names: str = "$1"  # a template of what it may be about, best first, with spaces between


# Where a message begins. A dash precedes one in pytest's summary, which cuts it short.
MARKERS = {
    "exception": r"(?<![\w.])(?<! - )[\w.]*(?:Error|Exception): ",
    "compiler": r"(?<=[0-9)]: )(?:fatal )?error(?: C[0-9]+)?: ",
    "linker": r"undefined (?:reference to|symbol:) ",
}
COLOUR = r"\x1b\[[0-9;]*[mK]"
# Characters on each side of a message's start in which its source line is sought.
CONTEXT = 1200
MAX_MESSAGE = 400

_NAME = r"([A-Za-z_]\w*(?:(?:\.|::)\w+)*)"
_QUOTED = rf"['‘`]{_NAME}(?:<[^'‘’`]*>)?['’`]"
_SCOPE = rf"(?:namespace )?['‘`](?:const )?(?:class |struct )?{_NAME}[^'‘’`]*['’`]"
_PATH = r"([\w-][\w./-]*\.\w+)"
_FILE = rf"(?:{ABOVE_ROOT}|/)?{_PATH}"
_REPO = r"https?://[\w.-]+/[\w.-]+/[\w.-]+"
_LINKED = rf"['‘`]?(?:(?:vtable|typeinfo) for )?{_NAME}(?:[^'‘’`\n]*['’])?"
_PYTHON_ERRORS = (
    PastePattern("no attr", rf"module {_QUOTED} has no attribute {_QUOTED}", "python", "$1.$2"),
    PastePattern(
        "no attr", rf"{_QUOTED}(?: object)? has no attribute {_QUOTED}", "python", "$1.$2"
    ),
    PastePattern("no attr", rf"has no attribute {_QUOTED}", "python"),
    PastePattern("no function", rf"\b(\w+) has no function {_QUOTED}", "python", "$1.$2 $2"),
    PastePattern(
        "cannot import", rf"cannot import name {_QUOTED} from {_QUOTED}", "python", "$2.$1"
    ),
    PastePattern("No module", rf"No module named {_QUOTED}", "python"),
    PastePattern("not defined", rf"name {_QUOTED} is not defined", "symbol"),
    PastePattern(
        "keyword", rf"(?:\b[\w.]+\(\) got an )?unexpected keyword argument {_QUOTED}", "keyword"
    ),
    PastePattern("global function", rf"find global function ['\"`]?{_NAME}['\"`]?", "string"),
)
# In the words of GCC, Clang, MSVC and linkers.
_CPP_ERRORS = (
    PastePattern(
        " declared", rf"{_QUOTED} (?:was not|has not been) declared(?: in this scope)?", "cpp"
    ),
    PastePattern(" declared", rf"{_QUOTED} has not been declared in {_SCOPE}", "cpp", "$2::$1"),
    PastePattern("not name", rf"{_QUOTED} does not name a (?:template )?type", "cpp"),
    PastePattern(
        "not name", rf"{_QUOTED} in {_SCOPE} does not name a (?:template )?type", "cpp", "$2::$1"
    ),
    PastePattern("not a member", rf"{_QUOTED}:? is not a member of {_SCOPE}", "cpp", "$2::$1"),
    PastePattern("no member", rf"{_SCOPE}\}}? has no member named {_QUOTED}", "cpp", "$1::$2"),
    PastePattern(
        "identifier", rf"{_QUOTED}: (?:undeclared identifier|identifier not found)", "cpp"
    ),
    PastePattern("identifier", rf"undeclared identifier {_QUOTED}", "cpp"),
    PastePattern("unknown type", rf"unknown type name {_QUOTED}", "cpp"),
    PastePattern(" named", rf"no (?:member|type|template) named {_QUOTED}", "cpp"),
    PastePattern(
        " named", rf"no (?:member|type|template) named {_QUOTED} in {_SCOPE}", "cpp", "$2::$1"
    ),
    PastePattern("undefined", MARKERS["linker"] + _LINKED, "symbol"),
    PastePattern("No such file", rf"error: {_FILE}: No such file(?: or directory)?", "header"),
    PastePattern("file not found", rf"'{_FILE}' file not found", "header"),
    PastePattern("include file", rf"open include file: '{_FILE}'", "header"),
)
# In the words of a compiler that is given the file, CMake, Make, Python and shells.
_FILE_ERRORS = (
    PastePattern("no such file", rf"no such file or directory: '{_FILE}'", "path"),
    PastePattern("find", rf"find (?:source|requested|load) file:\s+{_FILE}", "path"),
    PastePattern("No rule", rf"No rule to make target ['‘`]{_FILE}['’]", "path"),
    PastePattern("open file", rf"can't open file '{_FILE}'", "path"),
    PastePattern("No such file", rf"sh: (?:line [0-9]+: )?{_FILE}: No such file", "path"),
)
ERRORS = _PYTHON_ERRORS + _CPP_ERRORS + _FILE_ERRORS
# Text that is worth searching for as it is, and that also names one thing.
SNIPPETS = (
    PastePattern(" import ", rf"^from {_NAME} import (\w+)(?: as \w+)?$", "symbol", "$1.$2"),
    PastePattern("_Z", r"^(_Z\w+)$", "symbol"),
    PastePattern("#include", rf"^#include [<\"]?{_FILE}[>\"]?$", "header"),
    PastePattern("/pull/", rf"^{_REPO}/pull/([0-9]{{1,9}})\b\S*$", "pr"),
    PastePattern("/commit/", rf"^{_REPO}/commit/([0-9a-f]{{7,40}})\b\S*$", "hash"),
    PastePattern("://", rf"^{_REPO}/(?:blob|tree|blame)/[^/\s]+/(\w[\w./-]*)\S*$", "path"),
    PastePattern("#", r"^[\w.-]+/[\w.-]+#([0-9]{1,9})$", "pr"),
    PastePattern(":", rf"^{_FILE}(?::[0-9]+)+:?$", "path"),
    PastePattern("/", rf"^(?:{ABOVE_ROOT}|/){_PATH}$", "path"),
    PastePattern("(", rf"^{_NAME}\([^()]*\)?;?$", "symbol"),
    PastePattern("`", rf"^`{_NAME}(?:\(\))?`$", "symbol"),
)

ENCLOSING = r"In (?:[a-z]+ )*(?:function|constructor|destructor) ['‘][^(\n]*?\b([\w:]+)::~?\w+\("
MAX_PARTS = 10


class Pasted(Struct, frozen=True):
    """What some pasted text is about."""

    line: str  # the part of it that was understood
    names: tuple[str, ...]  # the whole names that it may mean, best first
    subject: Subject
    source: str = ""  # the name as the program spells it, if that tells more than the line

    @property
    def qualifier(self) -> str:
        """The qualifier that searches for its name."""
        if self.subject == "header":
            return "path"
        return self.subject if self.subject in ("path", "pr", "hash") else "symbol"

    def __str__(self) -> str:
        """A short text that reads back as the same, without the rest of the log."""
        return f"{self.line} at {self.source}" if self.source else self.line


def read_snippet(text: str) -> Pasted | None:
    """Return what one import, include, call, link or place in a file names, or None."""
    found = _match(SNIPPETS, text)
    return found and Pasted(text, _names(*found), found[0].subject)


def read_error(text: str) -> Pasted | None:
    """Return the name that an error or a whole log says is missing, or None if it names none.

    That is in Python's last exception, or else in a compiler's or linker's first error.
    """
    text = _without_colour(text)
    starts = _message_starts(text)
    for start in starts or [0]:
        message = _message(text, start) if starts else text[:CONTEXT]
        if found := _match(ERRORS, message):
            pattern, match = found
            is_raised = re.match(MARKERS["exception"], message)
            begin, end = start + (0 if is_raised else match.start()), start + match.end()
            before, after = text[max(0, begin - CONTEXT) : begin], text[end : start + CONTEXT]
            first, *others = _names(pattern, match)
            complete = _COMPLETERS.get(pattern.subject)
            names, source = complete(first, before, after) if complete else ([first], "")
            return Pasted(text[begin:end], (*names, *others), pattern.subject, source)
    return None


def log_message(text: str) -> str | None:
    """Return the words of a traceback's or a compiler log's error, or None for other text."""
    text = _without_colour(text)
    starts = _message_starts(text)
    if not starts or not ("Traceback (most recent" in text or "\n" in text.strip()):
        return None
    # A build's own exception says less than the error that caused it.
    words = _message(text, starts[-1]).partition(": ")[2]
    words = re.split(r"\s\s", words.strip())[0]
    # The source has a message's first words, but not the values that were put into it.
    fixed = re.match(r"(?:[A-Za-z][\w-]*\b ?){3,}", words)
    return (fixed[0].strip() if fixed else words) or None


def _without_colour(text: str) -> str:
    return re.sub(COLOUR, "", text) if "\x1b" in text else text


def _message_starts(text: str) -> list[int]:
    """Where the last exception is, and the first error of the compiler or else of the linker."""
    if not any(cue in text for cue in ("rror", "Exception", "undefined")):
        return []
    raised = [each.start() for each in re.finditer(MARKERS["exception"], text, re.ASCII)]
    built = re.search(MARKERS["compiler"], text) or re.search(MARKERS["linker"], text)
    return raised[-1:] + ([built.start()] if built else [])


def _message(text: str, start: int) -> str:
    line = text[start : start + MAX_MESSAGE].partition("\n")[0]
    following = re.compile(MARKERS["compiler"]).search(line)
    return line[: following.start()] if following else line


def _match(
    patterns: tuple[PastePattern, ...], text: str
) -> tuple[PastePattern, re.Match[str]] | None:
    """The earliest match, and of those the longest."""
    tried = ((each, re.search(each.regex, text, re.ASCII)) for each in patterns if each.cue in text)
    found = [(pattern, match) for pattern, match in tried if match]
    return min(found, key=lambda each: (each[1].start(), -each[1].end()), default=None)


def _names(pattern: PastePattern, match: re.Match[str]) -> tuple[str, ...]:
    return tuple(map(_demangled, match.expand(pattern.names.replace("$", "\\")).split()))


def _python_names(name: str, before: str, after: str) -> tuple[list[str], str]:
    """A module's attribute as the frames go on with it, longest first, and how they spell it."""
    parts = name.split(".")
    # What follows an object's attribute belongs to its value.
    if name[0].isupper():
        return [name], ""
    scope, rest = _written(parts[-1], ".", [*reversed(re.split(r'\n|File "', before)), after])
    source = ".".join([*scope, parts[-1], *rest])
    names = [".".join(parts + rest[:length]) for length in range(len(rest), -1, -1)]
    return names, source if (scope or rest) and source != name else ""


def _cpp_names(name: str, before: str, after: str) -> tuple[list[str], str]:
    """A name as the source line goes on with it, in each namespace around that line."""
    parts = name.split("::")
    scope, rest = _written(parts[-1], "::", [after])
    if len(parts) > 1:
        scope = []
    elif not scope and (functions := re.findall(ENCLOSING, before)):
        scope = functions[-1].split("::")[:MAX_PARTS]
    names = [
        "::".join(scope[:outer] + parts + rest[:inner])
        for outer in range(len(scope), -1, -1)
        for inner in range(len(rest), -1, -1)
    ]
    return names, names[0] if scope or rest else ""


_COMPLETERS = {"python": _python_names, "cpp": _cpp_names}


def _written(leaf: str, joint: str, lines: list[str]) -> tuple[list[str], list[str]]:
    """The parts before and after a name, in the first line that has it in a chain."""
    for line in lines:
        # `from a.b import c` reaches a.b.c, and a file's name is no chain.
        code = re.sub(r"\bfrom ([\w.]+) import (\w+)\b(?! *,)", r"\1.\2", line)
        for chain in re.findall(rf"(?<![\w/\\])\w+(?:{re.escape(joint)}\w+)+", code, re.ASCII):
            parts = chain.split(joint)[:MAX_PARTS]
            if leaf in parts:
                return parts[: parts.index(leaf)], parts[parts.index(leaf) + 1 :]
    return [], []


def _demangled(name: str) -> str:
    """`tvm::Array` from `_ZN3tvm5ArrayE`, where each part follows its length.

    A full demangler also expands the argument types, which can double with every ten characters.
    """
    parts = []
    rest = re.sub(r"^__?Z(?:T[VI])?(?:NK?)?", "", name) if "_Z" in name[:3] else ""
    while length := re.match(r"[0-9]{1,3}", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    return "::".join(parts) if parts and all(parts) else name
