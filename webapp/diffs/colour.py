"""Syntax colour for the lines of a hunk, in linear time.

A hunk starts anywhere in a file and its text is a stranger's. Full lexers go astray on the first
and can take minutes on the second, so this one knows only comments, strings, numbers and keywords.
"""

import keyword
import re
from collections.abc import Mapping

from msgspec import Struct

# Start, end and CSS class: c comment, s string, n number, k keyword, f the name being defined.
Colour = tuple[int, int, str]

_DOUBLE = r'"(?:[^"\\]|\\.?)*+"?'
_SINGLE = r"(?<![^\W_rbf])'(?:[^'\\]|\\.?)*+'?"
_CHARACTER = r"'(?:\\\w{1,9}|\\?.)'"
DEFINERS = frozenset({"def", "class", "struct", "enum", "fn", "func", "function", "namespace"})


class Syntax(Struct, frozen=True):
    token: re.Pattern[str]
    keywords: frozenset[str]
    blocks: Mapping[str, tuple[str, str]]  # what opens a block: what closes it, and its class


def _language(
    comment: str, string: str, keywords: str, blocks: Mapping[str, tuple[str, str]] | None = None
) -> Syntax:
    opener = "|".join(map(re.escape, blocks or {})) or "(?!)"
    token = rf"(?P<w>[^\W\d]\w*+)|(?P<b>{opener})|(?P<c>{comment})|(?P<s>{string})|(?P<n>\d[\w.]*+)"
    return Syntax(re.compile(token), frozenset(keywords.split()), blocks or {})


def _braces(keywords: str, string: str = f"{_DOUBLE}|{_CHARACTER}") -> Syntax:
    shared = "break case const continue default do else enum false for if return static switch"
    # A line that begins with a lone star continues a comment that opened above the hunk.
    comment = r"//.*|^\s*+\*(?:[ /].*)?$"
    return _language(comment, string, f"{shared} true while {keywords}", {"/*": ("*/", "c")})


_CLASSES = "catch class new private protected public this throw try void"
_PYTHON = _language(
    "#.*",
    f"{_DOUBLE}|{_SINGLE}",
    " ".join(keyword.kwlist),
    {'"""': ('"""', "s"), "'''": ("'''", "s")},
)
_C = _braces(
    f"{_CLASSES} auto bool char constexpr decltype define delete double endif explicit extern final"
    " float friend ifdef ifndef include inline int long mutable namespace noexcept nullptr operator"
    " override pragma sizeof struct template typedef typename union unsigned using virtual"
)
_JAVA = _braces(
    f"{_CLASSES} abstract boolean def defer extends final finally func implements import int"
    " interface long nil null package range struct super throws type val var"
)
_SCRIPT = _braces(
    f"{_CLASSES} as async await export extends finally from function import in instanceof"
    " interface let null of type typeof undefined var",
    f"{_DOUBLE}|{_SINGLE}",
)
_RUST = _braces("as crate dyn fn impl in let loop match mod mut pub self struct trait unsafe use")
_SHELL = _language(
    r"(?<!\S)#.*",
    f"{_DOUBLE}|{_SINGLE}",
    "case do done elif else elseif endforeach endfunction endif endmacro esac export false fi for"
    " foreach function if macro set then true while COPY ENV FROM RUN",
)
_JSON = _language("(?!)", _DOUBLE, "true false null")
_MARKUP = _language("(?!)", f"(?<==){_DOUBLE}", "", {"<!--": ("-->", "c")})

LANGUAGES = (_PYTHON, _C, _JAVA, _SCRIPT, _RUST, _SHELL, _JSON, _MARKUP)
_BY_ENDING = {
    ending: language
    for language, endings in [
        (_PYTHON, "py pyi pyx pxd pxi"),
        (_C, "c cc cpp cxx h hh hpp cu cuh cl m mm inc ino metal"),
        (_JAVA, "java scala kt go groovy gradle"),
        (_SCRIPT, "js mjs jsx ts tsx"),
        (_RUST, "rs"),
        (_SHELL, "sh bash cmake cmakelists.txt makefile mk dockerfile yml yaml toml cfg ini"),
        (_JSON, "json ipynb"),
        (_MARKUP, "html htm svg xml"),
    ]
    for ending in endings.split()
}


def language_of(path: str) -> Syntax | None:
    name = path.rpartition("/")[2].lower()
    spellings = name, name.rpartition(".")[2], name.partition(".")[0] * name.startswith("docker")
    return next((_BY_ENDING[each] for each in spellings if each in _BY_ENDING), None)


class Painter:
    """Colours the lines of one side of a hunk, in order."""

    def __init__(self, language: Syntax) -> None:
        self.language = language
        self.block: tuple[str, str] | None = None  # left open by an earlier line
        self._after_colon = False

    def colours(self, line: str) -> list[Colour]:
        found: list[Colour] = []
        at = self._rest_of_block(line, 0, 0, found) if self.block else 0
        search, keywords = self.language.token.search, self.language.keywords
        name_at = -1
        while token := search(line, at):
            start, at = token.span()
            kind = token.lastgroup
            if kind == "w":
                if token[0] in keywords:
                    found.append((start, at, "k"))
                    name_at = at + 1 if token[0] in DEFINERS else -1
                elif start == name_at:
                    found.append((start, at, "f"))
            elif kind != "b":
                found.append((start, at, kind or ""))
            elif self._ends_unseen_string(token[0], line):
                found.append((start, at, "s"))
            else:
                self.block = self.language.blocks[token[0]]
                at = self._rest_of_block(line, start, at, found)
        self._after_colon = line.endswith(":")
        return found

    def _ends_unseen_string(self, opener: str, line: str) -> bool:
        """Lone triple quotes open a docstring below a definition, and otherwise close one."""
        is_quotes = self.language.blocks[opener][0] == opener
        return is_quotes and not self._after_colon and line.strip() == opener

    def _rest_of_block(self, line: str, start: int, inside: int, found: list[Colour]) -> int:
        assert self.block is not None
        closer, kind = self.block
        end = line.find(closer, inside)
        if end >= 0:
            self.block = None
        end = end + len(closer) if end >= 0 else len(line)
        if start < end:
            found.append((start, end, kind))
        return end
