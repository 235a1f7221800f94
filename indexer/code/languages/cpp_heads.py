"""Parse the head of a C++ declaration: all that comes before its body or initial value."""

import re
from collections.abc import Iterator
from functools import lru_cache

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from indexer.code.languages import text
from indexer.code.languages.braces import Head
from indexer.code.languages.braces_source import one_line
from indexer.code.outline import SymbolKind

_GRAMMAR = Language(tree_sitter_cpp.language())

_ARGUMENTS = r'\((?:"(?:[^"\\]|\\.)*+"|[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)'
_ATTRIBUTE = re.compile(
    rf"""\[\[.*?\]\]\ ? | \b(?:__attribute__|__declspec|alignas|__launch_bounds__|__align__)\ ?{_ARGUMENTS}\ ?
       | \b[A-Z_]*DEPRECATED[A-Z_]*(?:{_ARGUMENTS}\ ?|\ (?=\w))
       | \b__(?:[a-z]+__|forceinline|inline|restrict|cdecl|stdcall)\b\ ? | \bextern\ "C"\ """,
    re.X,
)
_MACRO = re.compile(rf"(?<![\w:])_*[A-Z][A-Z0-9_]{{2,}}(?:{_ARGUMENTS})? (?=[\w~]|::)")
_LAST_MACROS = re.compile(
    rf"(\)(?: (?:const|noexcept|override|final))*)(?: _*[A-Z][A-Z0-9_]+(?:{_ARGUMENTS})?)+((?: \w+)*)$"
)
_NESTING = re.compile(r"->|\boperator ?[<>=]+|[<>()]")
_CLASS = re.compile(
    r"(?:\w+ )*?(enum class|enum struct|class|struct|union|enum)\b ?"
    r"(?:\w+ )*?((?:::)?\w+(?:::\w+)*)??(?: ?\bfinal)? ?(?::(?!:)(.*))?"
)
_IGNORED = re.compile(r"(?:template(?! ?<)|extern template|friend|asm|__asm)\b|.*\bfriend ")
_FORWARD = re.compile(r"(?:enum )?(?:class|struct|union|enum) (?:[A-Z_]+ )?[\w:]+(?: ?: ?[\w: ]+)?")
_ALIAS = re.compile(r"using (\w+) ?= ?(.+)")
_NAMES = {
    *("identifier", "field_identifier", "type_identifier", "primitive_type", "destructor_name"),
    *(
        "operator_name",
        "operator_cast",
        "qualified_identifier",
        "template_function",
        "template_method",
    ),
}


def _masked(code: str) -> str:
    """Return code with all that stands in round or angle brackets blanked, brackets too."""
    kept, start, rounds, angles = [], 0, 0, 0
    for found in _NESTING.finditer(code):
        mark, outside = found[0], not (rounds or angles)
        rounds = max(0, rounds + (mark == "(") - (mark == ")"))
        if not rounds:
            angles = max(0, angles + (mark == "<") - (mark == ">"))
        if outside and (rounds or angles):
            kept.append(code[start : found.start()])
            start = found.start()
        elif not outside and not (rounds or angles):
            kept.append("\0" * (found.end() - start))
            start = found.end()
    kept.append("\0" * (len(code) - start) if rounds or angles else code[start:])
    return "".join(kept)


def without_arguments(name: str) -> str:
    """Return `a::B::C` for `a::B<int>::C`."""
    return _masked(name).replace("\0", "").strip() if "<" in name else name.strip()


def _without_attributes(code: str) -> tuple[str, str | None]:
    """Return a head without attributes, and the note of one that deprecates it."""
    note = None
    for attribute in _ATTRIBUTE.findall(code):
        if "deprecated" in attribute.lower():
            note = text.note(" ".join(re.findall(r'"((?:[^"\\]|\\.)*)"', attribute)))
    return _ATTRIBUTE.sub("", code).strip(), note


def _split_template(code: str) -> tuple[str, str]:
    """Return the `template <...>` of a head, and the rest."""
    if not code.startswith("template"):
        return "", code
    found = re.match(r"(?:template ?\0+ ?)+", _masked(code))
    if not found or found.end() == len(code):
        # A comparison among its parameters left the brackets unpaired.
        found = re.match(r"template ?<.*?(?<!-)> (?=[\w:\[])(?!.*> ?= )", code)
    return (code[: found.end()], code[found.end() :]) if found else ("", code)


@lru_cache(maxsize=4096)
def parse_class(code: str) -> tuple[str, Head] | None:
    """Return the keyword and the head of a class or enum, or None if `code` starts none."""
    code, note = _without_attributes(code)
    template, rest = _split_template(code)
    rest = re.sub(
        rf"\b(class|struct|union) (?:[A-Z][A-Z0-9_]+(?:{_ARGUMENTS})? )+(?!final\b)(?=\w)",
        r"\1 ",
        rest,
    )
    masked = _masked(rest)
    outside = "".join(
        each for each, mask in zip(rest, masked, strict=True) if mask != "\0" or each in "()"
    )
    found = _CLASS.fullmatch(masked.replace("\0", ""))
    if not found or re.match(r"[^<:]*\(", rest) or (outside.endswith(")") and not found[3]):
        return None
    keyword = found[1]
    bases = [] if keyword.startswith("enum") or not found[3] else found[3].split(",")
    names = tuple(base.split()[-1].removesuffix("...") for base in bases if base.strip())
    head = Head(found[2] or "", SymbolKind.CLASS, template + rest, bases=names, deprecated=note)
    return keyword, head


@lru_cache(maxsize=30_000)
def parse_head(head: bytes, owner: str | None) -> tuple[Head, ...] | None:
    """Return what a head declares in the class `owner` or a namespace. None if it does not parse."""
    code, note = _without_attributes(one_line(head))
    template, code = _split_template(code)
    if not code or _IGNORED.match(code) or _FORWARD.fullmatch(without_arguments(code)):
        return ()
    for reading in _readings(_LAST_MACROS.sub(r"\1\2", code)):
        if heads := _parse(reading, owner):
            return tuple(
                each._replace(signature=template + each.signature, deprecated=note)
                for each in heads
            )
    # With neither a type nor the name of its class, it is the call of a macro.
    return (
        ()
        if re.fullmatch(rf"\w+ ?{_ARGUMENTS}", code) and code.partition("(")[0] != owner
        else None
    )


def _readings(code: str) -> Iterator[str]:
    """Yield a head without the capitals that may be macros, and then with one as its type."""
    macros = list(_MACRO.finditer(code))
    if macros:
        masked = _masked(code)
        macros = [each for each in macros if masked[each.start()] != "\0"]
    for count in sorted({len(macros), max(0, len(macros) - 1), 0}, reverse=True):
        reading = code
        for macro in reversed(macros[:count]):
            reading = reading[: macro.start()] + reading[macro.end() :]
        yield reading


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _declaration(code: str, owner: str | None) -> Node | None:
    # `A::A(B)` is a call unless it has a body, and `A a(1)` cannot have one.
    for ending in (
        (" {}", ";") if "(" in code and not code.startswith(("using", "typedef")) else (";",)
    ):
        source = f"{code}{ending}" if owner is None else f"struct _ {{{code}{ending}}};"
        nodes = Parser(_GRAMMAR).parse(source.encode()).root_node.named_children
        if owner is not None and nodes:
            body = nodes[0].child_by_field_name("body")
            nodes = body.named_children if body else []
        if len(nodes) == 1 and nodes[0].child_by_field_name("declarator"):
            if not any(child.is_error or child.is_missing for child in nodes[0].children):
                return nodes[0]
    return None


def _parse(code: str, owner: str | None) -> list[Head]:
    if alias := _ALIAS.fullmatch(code):
        return [Head(alias[1], SymbolKind.ALIAS, code, target=_target(alias[2]))]
    node = _declaration(code, owner)
    if node is None:
        return []
    written_type = node.child_by_field_name("type")
    heads = []
    for declarator in node.children_by_field_name("declarator"):
        named, parameters = _declared(declarator)
        if named is None or named.has_error:
            return []
        name = _name(named)
        scopes = name.split("::")
        if node.type == "type_definition":
            target = _target(_text(written_type)) if named == declarator else ""
            heads.append(Head(name, SymbolKind.ALIAS, code, target=target))
            continue
        is_member = owner is not None or (len(scopes) > 1 and scopes[-2][:1].isupper())
        is_static = re.search(r"\bstatic\b", code.partition("(")[0]) is not None
        if parameters:
            structor = scopes[-1].lstrip("~") == (scopes[-2] if len(scopes) > 1 else owner)
            if not (written_type or structor or "operator" in name):
                return []
            kind = SymbolKind.METHOD if is_member else SymbolKind.FUNCTION
        elif owner is None or (is_static and re.search(r"\bconst(?:expr)?\b", code)):
            kind = SymbolKind.CONSTANT
        else:
            kind = SymbolKind.PROPERTY
        overload = _overload(parameters) if parameters else ""
        heads.append(Head(name, kind, _tidy(code), overload, private=is_static and owner is None))
    return heads


def _declared(node: Node | None) -> tuple[Node | None, Node | None]:
    """Return the name in a declarator, and its parameters if it names a function."""
    parameters = None
    while node and node.type not in _NAMES:
        if node.type != "parenthesized_declarator":
            parameters = node.child_by_field_name("parameters")
        inner = node.child_by_field_name("declarator")
        if inner is None and node.type.endswith("declarator") and node.named_children:
            inner = (
                None
                if node.type.startswith("abstract")
                and node.type.split("_")[1] in ("function", "array")
                else node.named_children[-1]
            )
        node = inner
    cast = node
    while cast and cast.type == "qualified_identifier":
        cast = cast.child_by_field_name("name")
    if cast and cast.type == "operator_cast":
        while cast and not cast.child_by_field_name("parameters"):
            cast = cast.named_children[-1] if cast.named_children else None
        parameters = cast.child_by_field_name("parameters") if cast else None
    return node, parameters


def _name(node: Node) -> str:
    written = _text(node)
    if found := re.search(r"\boperator\b ?", written):
        symbol = written[found.end() :]
        symbol = (
            " " + _tidy(symbol.rpartition("(")[0] or symbol)
            if symbol[:1].isidentifier() or symbol[:1] == ":"
            else symbol.replace(" ", "")
        )
        return f"{without_arguments(written[: found.start()])}operator{symbol}"
    return without_arguments(written).replace(" ", "")


def _target(written: str) -> str:
    """Return the name that an alias stands for, or nothing if its type is more than a name."""
    name = re.sub(r"^(?:(?:typename|struct|class|enum|union) )+", "", without_arguments(written))
    return name if re.fullmatch(r"[\w:]+", name) and "(" not in written.partition("<")[0] else ""


def _tidy(code: str) -> str:
    """Return code with `*` and `&` beside the type, wherever its author put them."""
    return (
        re.sub(r"(?<=[\w>]) ([*&]+) ?", r"\1 ", code)
        .replace(" ,", ",")
        .replace(" )", ")")
        .replace(" >", ">")
        .strip()
    )


def _overload(parameters: Node) -> str:
    types = []
    for parameter in parameters.children[1:-1]:
        if parameter.type == "," or parameter.is_error:
            continue
        written = parameter.text or b""
        named, _ = _declared(parameter.child_by_field_name("declarator"))
        for child in parameter.children if parameter.type.startswith("optional") else ():
            if child.type == "=":
                written = written[: child.start_byte - parameter.start_byte]
        if named:
            offset = parameter.start_byte
            written = written[: named.start_byte - offset] + written[named.end_byte - offset :]
        types.append(_tidy(written.decode(errors="replace")))
    return "()" if types == ["void"] else f"({', '.join(types)})"
