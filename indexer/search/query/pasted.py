"""What a pasted error, line of code or link is about."""

import re

from indexer.search.query.parser import Term
from indexer.terms.names import QUALIFIED_NAME

_NAME = f"({QUALIFIED_NAME})"
_QUOTED = rf"['‘`]{_NAME}['’`]"
_LINKED = rf"['‘`]?(?:(?:vtable|typeinfo) for )?{_NAME}"
_FILE = r"([\w-][\w./-]*\.\w+)"
_REPO = r"https?://[\w.-]+/[\w.-]+/[\w.-]+"

# Text that must be there, which spares compiling the rest; the pattern; and the term it means.
_PATTERNS = (
    # Python
    ("no attribute", rf"module {_QUOTED} has no attribute {_QUOTED}", "symbol", r"\1.\2"),
    ("no attribute", rf"has no attribute {_QUOTED}", "symbol", r"\1"),
    ("cannot import", rf"cannot import name {_QUOTED} from {_QUOTED}", "symbol", r"\2.\1"),
    ("No module", rf"No module named {_QUOTED}", "symbol", r"\1"),
    ("not defined", rf"name {_QUOTED} is not defined", "symbol", r"\1"),
    (" import ", rf"^from {_NAME} import (\w+)(?: as \w+)?$", "symbol", r"\1.\2"),
    # GCC, Clang, MSVC and linkers
    (" declared", rf"{_QUOTED} (?:was not|has not been) declared", "symbol", r"\1"),
    ("does not name", rf"{_QUOTED} (?:in \w+ \S+ )?does not name a", "symbol", r"\1"),
    ("not a member", rf"{_QUOTED}:? is not a member of", "symbol", r"\1"),
    ("identifier", rf"{_QUOTED}: (?:undeclared identifier|identifier not found)", "symbol", r"\1"),
    ("identifier", rf"undeclared identifier {_QUOTED}", "symbol", r"\1"),
    ("unknown type", rf"unknown type name {_QUOTED}", "symbol", r"\1"),
    (" named", rf"no (?:member|type|template) named {_QUOTED}", "symbol", r"\1"),
    ("undefined", rf"undefined (?:reference to|symbol:) {_LINKED}", "symbol", r"\1"),
    ("_Z", r"^(_Z\w+)$", "symbol", r"\1"),
    ("No such file", rf"error: {_FILE}: No such file", "path", r"\1"),
    ("file not found", rf"'{_FILE}' file not found", "path", r"\1"),
    ("include file", rf"open include file: '{_FILE}'", "path", r"\1"),
    ("#include", rf"^#include [<\"]?{_FILE}[>\"]?$", "path", r"\1"),
    # Links, and places in files
    ("/pull/", rf"^{_REPO}/pull/([0-9]{{1,9}})\b\S*$", "pr", r"\1"),
    ("/commit/", rf"^{_REPO}/commit/([0-9a-f]{{7,40}})\b\S*$", "hash", r"\1"),
    ("://", rf"^{_REPO}/(?:blob|tree|blame)/[^/\s]+/(\w[\w./-]*)\S*$", "path", r"\1"),
    ("#", r"^[\w.-]+/[\w.-]+#([0-9]{1,9})$", "pr", r"\1"),
    (":", rf"^{_FILE}(?::\d+)+:?$", "path", r"\1"),
    # One call, or one name as Markdown writes it
    ("(", rf"^{_NAME}\([^()]*\)?;?$", "symbol", r"\1"),
    ("`", rf"^`{_NAME}(?:\(\))?`$", "symbol", r"\1"),
)


def pasted_term(terms: list[Term]) -> Term | None:
    """The one symbol, path, pull request or commit that a query's plain text asks about."""
    text = " ".join(term.value for term in terms if term.qualifier is None)
    for cue, pattern, qualifier, template in _PATTERNS:
        if cue in text and (found := re.search(pattern, text)):
            return Term(qualifier, _demangled(found.expand(template)))
    return None


def _demangled(name: str) -> str:
    """`tvm::Array` from `_ZN3tvm5ArrayE`, where each part follows its length."""
    parts = []
    rest = re.sub(r"^__?Z(?:T[VI])?(?:NK?)?", "", name) if "_Z" in name[:3] else ""
    while length := re.match(r"[0-9]{1,3}", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    return "::".join(parts) if parts and all(parts) else name
