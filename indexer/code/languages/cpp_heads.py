"""Parse the head of a C++ declaration: all that comes before its body or initial value."""

import re
from collections.abc import Iterator
from functools import lru_cache

import tree_sitter_cpp
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from indexer.code.languages import text
from indexer.code.languages.braces import Head, node_text
from indexer.code.languages.braces_source import one_line
from indexer.code.outline import SymbolKind

_GRAMMAR = Language(tree_sitter_cpp.language())

_ARGUMENTS = r'\((?:"(?:[^"\\]|\\.)*+"|[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)'
_CAPITALS = rf"_*+[A-Z][A-Z0-9_]{{2,}}+(?:{_ARGUMENTS})?"
_ATTRIBUTE = re.compile(
    rf"""\[\[.*?\]\]\ ?
       | \b(?: (?:__attribute__|__declspec|alignas|__launch_bounds__|__align__)\ ?{_ARGUMENTS}\ ?
             | (?=[A-Z0-9_]*DEPRECATED)[A-Z0-9_]++(?:{_ARGUMENTS}\ ?|\ (?=\w))
             | __(?:[a-z]+__|forceinline|inline|restrict|cdecl|stdcall)\b\ ?
             | extern\ "C"\ )""",
    re.X,
)
_MAY_HAVE_ATTRIBUTE = re.compile(r'\[\[|__|alignas|DEPRECATED|"C"')
_MACRO = re.compile(rf"(?<![\w:]){_CAPITALS} (?=[\w~]|::)")
_LAST_MACROS = re.compile(
    rf"(\)(?: (?:const|noexcept|override|final))*+)"
    rf"(?: {_CAPITALS}| __\w++(?:{_ARGUMENTS})?)++((?: \w+)*+)$"
)
_CLASS_MACROS = re.compile(rf"\b(class|struct|union) (?:{_CAPITALS} (?!final\b)(?=\w))+")
_NESTING = re.compile(r"->|operator ?[<>=]+|[<>()]")
_CLASS = re.compile(
    r"(?:\w+ )*?(enum class|enum struct|class|struct|union|enum)\b ?"
    r"(?:\w++ )*?((?:::)?\w++(?:::\w++)*+)??(?: ?\bfinal)? ?(?::(?!:)(.*))?"
)
_IGNORED = re.compile(
    r"""(?:template(?!\ ?<)|extern\ template|asm|__asm)\b | (?:\w+\ )*friend\b
      | (?:enum\ )?(?:class|struct|union|enum)\ (?:[A-Z_]+\ )?[\w:]++(?:<.*>|\ ?:[\w:\ ]+)?$
      | (?:explicit\ )?(\w+)\(.*\)\ ?->\ ?\1<  # A deduction guide.
    """,
    re.X,
)
_ALIAS = re.compile(r"using (\w+) ?= ?(.+)")
_OPERATOR = re.compile(r"\boperator\b ?(\(\)|[^(<]*<.*?>[^(<>]*|[^(]+?) ?(?=\()")
_NAMES = {"identifier", "field_identifier", "type_identifier", "primitive_type"}
_NAMES |= {"destructor_name", "qualified_identifier"}


def _masked(code: str) -> str:
    """Return code with each stretch in round or angle brackets as `(` or `<` and then NULs."""
    kept, start, rounds, angles = [], 0, 0, 0
    for found in _NESTING.finditer(code):
        mark, outside = found[0], not (rounds or angles)
        rounds = max(0, rounds + (mark == "(") - (mark == ")"))
        if not rounds:
            angles = max(0, angles + (mark == "<") - (mark == ">"))
        if outside and (rounds or angles):
            kept.append(code[start : found.end()])
            start = found.end()
        elif not outside and not (rounds or angles):
            kept.append("\0" * (found.end() - start))
            start = found.end()
    kept.append("\0" * (len(code) - start) if rounds or angles else code[start:])
    return "".join(kept)


def without_arguments(name: str) -> str:
    """Return `a::B::C` for `a::B<int>::C`. What stands in round brackets is left as it is."""
    if "<" in name:
        for found in reversed(list(re.finditer(r" ?<\0+", _masked(name)))):
            name = (
                name[: found.start()]
                + (" " * name[found.end() :][:1].isalpha())
                + name[found.end() :]
            )
    return name.strip()


def _without_attributes(code: str) -> tuple[str, str | None]:
    """Return a head without attributes, and the note of one that deprecates it."""
    if not _MAY_HAVE_ATTRIBUTE.search(code):
        return code, None
    note = None
    for attribute in _ATTRIBUTE.findall(code):
        if "deprecated" in attribute.lower():
            note = text.note(" ".join(re.findall(r'"((?:[^"\\]|\\.)*)"', attribute)))
    return _ATTRIBUTE.sub(" ", code).replace("  ", " ").replace("( ", "(").strip(), note


def _split_template(code: str) -> tuple[str, str]:
    """Return the `template <...>` of a head, and the rest."""
    if not code.startswith("template"):
        return "", code
    found = re.match(r"(?:template ?<\0+ ?)+", _masked(code))
    if not found or found.end() == len(code):
        # A comparison among its parameters left the brackets unpaired.
        found = re.match(r"template ?<.*?(?<!-)> (?=[\w:\[])(?!.*> ?= )", code)
    if not found:
        return "", code
    return code[: found.end()].replace("template<", "template <").strip() + " ", code[found.end() :]


@lru_cache(maxsize=2000)
def parse_class(code: str) -> tuple[str, Head] | None:
    """Return the keyword and the head of a class or enum, or None if `code` starts none."""
    code, note = _without_attributes(code)
    template, code = _split_template(code)
    code = _CLASS_MACROS.sub(r"\1 ", code)
    found = _CLASS.fullmatch(without_arguments(code))
    if not found:
        return None
    keyword, name, listed = found.groups("")
    bases = [] if keyword.startswith("enum") else _masked(listed).split(",")
    names = tuple(
        base.split()[-1].rstrip(".") for base in bases if base.strip() and "(" not in base
    )
    signature = template + re.sub(r" ?(?<!:):(?!:) ?", " : ", code)
    return keyword, Head(name, SymbolKind.CLASS, signature, bases=names, deprecated=note)


@lru_cache(maxsize=50_000)
def parse_head(head: bytes, owner: str | None) -> tuple[Head, ...] | None:
    """Return what a head declares in the class `owner` or a namespace, or None if it is no C++."""
    code, note = _without_attributes(one_line(head, pointers=True))
    template, code = _split_template(code)
    if not code or _IGNORED.match(code):
        return ()
    for reading in _readings(_LAST_MACROS.sub(r"\1\2", code)):
        if heads := _parse(reading, owner):
            return tuple(
                replace(each, signature=template + each.signature, deprecated=note)
                for each in heads
            )
    # With neither a type nor the name of its class, it is the call of a macro.
    is_call = re.fullmatch(rf"\w+ ?{_ARGUMENTS}", code) and code.partition("(")[0] != owner
    return () if is_call else None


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


def _declaration(code: str, in_class: bool) -> Node | None:
    # `A::A(B)` is a call unless it has a body, and `A a(1)` cannot have one.
    may_have_body = "(" in code and not code.startswith("typedef")
    for ending in (" {}", ";") if may_have_body else (";",):
        source = f"struct _ {{{code}{ending}}};" if in_class else f"{code}{ending}"
        nodes = Parser(_GRAMMAR).parse(source.encode()).root_node.named_children
        if in_class and nodes:
            body = nodes[0].child_by_field_name("body")
            nodes = body.named_children if body else []
        if (
            len(nodes) == 1
            and nodes[0].child_by_field_name("declarator")
            and not any(child.is_error or child.is_missing for child in nodes[0].children)
        ):
            return nodes[0]
    return None


def _parse(code: str, owner: str | None) -> list[Head]:
    if alias := _ALIAS.fullmatch(code):
        return [Head(alias[1], SymbolKind.ALIAS, code, target=_target(alias[2]))]
    # The grammar misreads some operators, so they are parsed under an ordinary name.
    operator = _OPERATOR.search(code) if "operator" in code else None
    ordinary = code.replace(operator[0], "operator_", 1) if operator else code
    node = _declaration(without_arguments(ordinary), owner is not None)
    if node is None:
        return []
    written_type = node_text(node.child_by_field_name("type"))
    specifiers = {
        child.text for child in node.children if child.type.endswith(("specifier", "qualifier"))
    }
    is_static = b"static" in specifiers
    heads = []
    for declarator in node.children_by_field_name("declarator"):
        named, parameters = _declared(declarator)
        if named is None or named.has_error or node_text(named) in ("final", "override"):
            return []
        name = node_text(named).replace(" ", "")
        *scopes, last = name.split("::")
        if node.type == "type_definition":
            kind = SymbolKind.ALIAS
        elif parameters:
            if not (written_type or operator or last.lstrip("~") == [owner, *scopes][-1]):
                return []
            # Only the file that declares a scope tells a class from a namespace. Its case hints.
            is_member = owner is not None or (scopes and not scopes[-1].islower())
            kind = SymbolKind.METHOD if is_member else SymbolKind.FUNCTION
        elif owner is None or (is_static and specifiers & {b"const", b"constexpr"}):
            kind = SymbolKind.CONSTANT
        else:
            kind = SymbolKind.PROPERTY
        if operator and last == "operator_":
            symbol = operator[1]
            name = name[:-1] + (f" {symbol}" if re.match(r"[\w:]", symbol) else symbol)
        is_alias = kind == SymbolKind.ALIAS
        target = _target(written_type) if is_alias and named == declarator else ""
        heads.append(
            Head(
                name,
                kind,
                code,
                overload=_overload(parameters) if parameters and not is_alias else "",
                target="" if target == name else target,
                private=is_static and owner is None,
            )
        )
    return heads


def _declared(node: Node | None) -> tuple[Node | None, Node | None]:
    """Return the name in a declarator, and its parameters if it names a function."""
    parameters = None
    while node and node.type not in _NAMES:
        if node.type not in ("parenthesized_declarator", "attributed_declarator"):
            parameters = node.child_by_field_name("parameters")
        inner = node.child_by_field_name("declarator")
        # Some declarators, such as references, do not label what they hold.
        if inner is None and node.type.endswith("declarator") and node.named_children:
            inner = None if node.type.startswith("abstract") else node.named_children[-1]
        node = inner
    return node, parameters


def _target(written: str) -> str:
    """Return the name that an alias stands for, or nothing if its type is more than a name."""
    name = re.sub(r"^(?:(?:typename|struct|class|enum|union) )+", "", without_arguments(written))
    return name if re.fullmatch(r"[\w:]+", name) else ""


def _overload(parameters: Node) -> str:
    types = []
    for parameter in parameters.children[1:-1]:
        if parameter.type == "," or parameter.is_error:
            continue
        written, offset = parameter.text or b"", parameter.start_byte
        if default := parameter.child_by_field_name("default_value"):
            written = written[: default.start_byte - offset].rstrip(b" =")
        named, _ = _declared(parameter.child_by_field_name("declarator"))
        if named:
            written = (
                written[: named.start_byte - offset].rstrip() + written[named.end_byte - offset :]
            )
        types.append(written.decode(errors="replace").strip())
    return "()" if types == ["void"] else f"({', '.join(types)})"
