"""Read a C++ file into the names that it uses and declares, without preprocessing it."""

import re
from typing import NamedTuple

Parts = tuple[str, ...]

_TOKEN = re.compile(
    r"""(?P<comment> //(?:[^\n\\]|\\.)*+ | /\*.*?(?:\*/|\Z) )
      | (?P<string> (?:u8|[uUL])?R"(?P<mark>[^(\s"]{0,16})\(.*?(?:\)(?P=mark)"|\Z)
          | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? )
      | ^[ \t]*\#[ \t]*(?:
            (?:include|import)[ \t]*(?P<header>[<"][^>"\n]*[>"])
          | define[ \t]+(?P<macro>\w+(?:\([^)]*\))?)
          | (?P<directive>\w+)(?P<rest>(?:[^\n\\/]|\\\r?.|/(?![/*]))*+) )
      | \d[\w.']*
      | (?P<name> (?:(?<![>)])::)?[A-Za-z_]\w*(?:\s*::\s*[A-Za-z_]\w*)*+ )
      | -> | :: | && | \|\| | << | [=!<>]= | [^\s\\]""",
    re.X | re.S | re.M,
)
_WORD = re.compile(r"[A-Za-z_]\w*")
_TYPE_KEYS = {"class", "struct", "union", "enum", "typename", "using", "concept"}
# What follows one of these is not being declared.
_NO_TYPE = {"return", "new", "delete", "else", "do", "throw", "case", "goto", "sizeof", "operator"}
_NO_TYPE |= {"const", "constexpr", "static", "inline", "virtual", "explicit", "friend", "typedef"}
_NO_TYPE |= {"public", "protected", "private", "namespace", "co_return", "and", "or", "not"}
_AFTER_DECLARED = set("=;,(){[:")


class CppContext(NamedTuple):
    """What decides the meaning of a name at one place."""

    namespace: Parts = ()
    usings: tuple["Using", ...] = ()  # of the blocks around it
    conditions: tuple[str, ...] = ()  # of each `#if` around it


class Use(NamedTuple):
    parts: Parts  # the first is empty after a leading `::`
    start: int
    text: str
    context: CppContext


class Using(NamedTuple):
    """`using namespace a;` has no local name. `using a::b;` and `namespace b = a;` have `b`."""

    local: str | None
    target: Use


class IncludeDirective(NamedTuple):
    header: str
    start: int
    context: CppContext


class Member(NamedTuple):
    """`variable.name` or `variable->name`."""

    variable: str
    is_pointer: bool
    use: Use


class Scan:
    def __init__(self, text: str) -> None:
        self.includes: list[IncludeDirective] = []
        self.uses: list[Use] = []
        self.members: list[Member] = []
        self.strings: list[tuple[str, Use]] = []  # first arguments, each with its callee
        self.usings: list[Using] = []  # outside blocks, so files that include this see them too
        self.namespaces: list[Use] = []  # that a `using namespace` or an alias names
        self.opened: set[Parts] = set()  # the namespaces that it opens, by their whole names
        self.declared: set[str] = set()  # at any depth, as far as the tokens around them show
        # The type of each variable and whether it is a pointer, once for each declaration.
        self.types: dict[str, list[tuple[Use, bool] | None]] = {}
        self.macro_arguments: set[int] = set()  # where one is a single word
        self._callees: list[str] = []  # what stands before each open `(`
        self._context = CppContext()
        self._frames: list[tuple[CppContext, str]] = []  # what each `{` left, and what it opens
        self._tokens = [each for each in _TOKEN.finditer(text) if each.lastgroup != "comment"]
        self._texts = [*(each[0] for each in self._tokens), "", "", ""]
        for at, token in enumerate(self._tokens):
            kind = token.lastgroup
            if kind == "rest":
                self._directive(token["directive"], token["rest"].strip())
            elif "0" in self._context.conditions:
                continue
            elif kind == "name":
                self._name(at)
            elif kind == "string":
                self._string(at)
            elif kind == "header":
                header = token["header"][1:-1]
                self.includes.append(
                    IncludeDirective(header, token.start("header") + 1, self._context)
                )
            elif kind == "macro":
                self.declared.update(_WORD.findall(token["macro"]))
            elif token[0] == "(":
                self._callees.append(self._texts[at - 1])
            elif token[0] == ")":
                del self._callees[-1:]
            elif token[0] == "{":
                self._open(at)
            elif token[0] == "}" and self._frames:
                outer, _ = self._frames.pop()
                self._context = outer._replace(conditions=self._context.conditions)

    def _directive(self, word: str, rest: str) -> None:
        *outer, last = self._context.conditions or ("",)
        if word.startswith("if"):
            conditions = (*self._context.conditions, rest)
        elif word.startswith("el"):
            conditions = (*outer, f"{last} or {rest}")
        elif word == "endif":
            conditions = tuple(outer)
        else:
            return
        self._context = self._context._replace(conditions=conditions)

    def _open(self, at: int) -> None:
        texts, context = self._texts, self._context
        head = texts[max(at - 5, 0) : at]
        kind = "enum" if "enum" in head and ";" not in head[head.index("enum") :] else "block"
        if texts[at - 2] == "namespace":
            namespace = (*context.namespace, *_WORD.findall(texts[at - 1]))
            self._context = context._replace(namespace=namespace)
            self.opened.update(namespace[: length + 1] for length in range(len(namespace)))
        if "namespace" in head[-2:] or texts[at - 2] == "extern":
            kind = "namespace"
        self._frames.append((context, kind))

    def _use(self, at: int) -> Use:
        text = self._texts[at]
        parts = tuple(part.strip() for part in text.split("::"))
        return Use(parts, self._tokens[at].start(), text, self._context)

    def _is_name(self, at: int) -> bool:
        return 0 <= at < len(self._tokens) and self._tokens[at].lastgroup == "name"

    def _name(self, at: int) -> None:
        texts = self._texts
        before, text, after = texts[at - 1 : at + 2] if at else ("", *texts[:2])
        if self._may_be_listed(at):
            self.types.setdefault(text, []).append(None)
        if before in (".", "->"):
            if self._is_name(at - 2) and texts[at - 3] not in (".", "->"):
                self.members.append(Member(texts[at - 2], before == "->", self._use(at)))
        elif before == "namespace":
            if texts[at - 2] == "using":
                self._using(None, self._use(at), is_namespace=True)
        elif before == "=" and texts[at - 3] == "namespace":
            self._using(texts[at - 2], self._use(at), is_namespace=True)
        elif before == "using" and after == ";":
            use = self._use(at)
            self.uses.append(use)
            self._using(use.parts[-1], use, is_namespace=False)
        elif "::" not in text and self._is_declared(at):
            self.declared.add(text)
            self.types.setdefault(text, []).append(self._type_before(at))
        elif before != "::" and (not text.islower() or "::" in text or after in ("(", "<")):
            self.uses.append(self._use(at))
            is_alone = before in ("(", ",") and after in (",", ")") and "::" not in text
            if is_alone and self._callees and self._callees[-1].isupper():
                self.macro_arguments.add(self.uses[-1].start)

    def _may_be_listed(self, at: int) -> bool:
        """Whether a name may be declared apart from its type: `T a, b;` or `auto [a, b]`."""
        before, after = self._texts[at - 1], self._texts[at + 1]
        if before == "[":
            return self._texts[at - 2] in ("auto", "&", "&&")
        is_later = before == "," or (before in ("*", "&") and self._texts[at - 2] == ",")
        return is_later and (after == "]" or (after in _AFTER_DECLARED and not self._callees))

    def _is_declared(self, at: int) -> bool:
        before, after = self._texts[at - 1], self._texts[at + 1]
        if before in _TYPE_KEYS:
            return True
        if self._frames and self._frames[-1][1] == "enum":
            return before in ("{", ",")
        if after not in _AFTER_DECLARED and after != "final":
            return False
        if before in ("*", "&", "&&"):
            is_type = self._is_name(at - 2) or self._texts[at - 2] in (">", "*")
            is_function_pointer = self._texts[at - 2 : at + 3 : 2] == ["(", self._texts[at], "("]
            return is_function_pointer or (is_type and self._texts[at - 2] != "return")
        if before == "}":  # `typedef struct { ... } Name;`
            return after == ";"
        return before == ">" or (self._is_name(at - 1) and before not in _NO_TYPE)

    def _type_before(self, at: int) -> tuple[Use, bool] | None:
        mark = self._texts[at - 1]
        at -= 2 if mark in ("*", "&", "&&") else 1
        return (self._use(at), mark == "*") if self._is_name(at) else None

    def _using(self, local: str | None, target: Use, is_namespace: bool) -> None:
        using = Using(local, target)
        if is_namespace:
            self.namespaces.append(target)
        if all(kind == "namespace" for _, kind in self._frames):
            self.usings.append(using)
        else:
            self._context = self._context._replace(usings=(*self._context.usings, using))

    def _string(self, at: int) -> None:
        texts = self._texts
        is_whole = texts[at][0] == '"' and texts[at + 1] in (")", ",")
        if is_whole and texts[at - 1] == "(" and self._is_name(at - 2):
            use = Use((), self._tokens[at].start() + 1, texts[at][1:-1], self._context)
            self.strings.append((texts[at - 2], use))
