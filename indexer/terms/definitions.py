"""Tell a line that defines a name from one that uses it, in TVM's languages.

One line is all there is to go on, so locals, parameters and plain fields count as uses.
"""

import re

_COMMENT = re.compile(r"\s*(?://|/\*|\*(?:[\s/]|$)|#(?!\s*define\b|if|el|include|\[))")
_EXPORTED = r"(?:[A-Z][A-Z_]*_(?:DLL|API|EXPORT)\w*\s+)?"
_MODIFIERS = (
    r"(?:(?:pub(?:\(\w+\))?|public|private|protected|static|final|abstract|export|default|declare"
    r'|async|unsafe|const|inline|typedef|enum|cdef|extern(?: "C")?|template\s*<.*>)\s+)*'
)
_KEYWORD_BEFORE = re.compile(
    rf"\s*{_MODIFIERS}(?P<keyword>def|cdef|cpdef|class|struct|union|enum|namespace|interface|trait"
    rf"|mod|fn|function\*?|type|record|macro_rules!|using)\s+{_EXPORTED}(?:\w+(?:::|\.))*$"
)
# What may follow a name that a keyword introduces. Prose has other words there.
_KEYWORD_AFTER = re.compile(r"\s*(?:$|[({<=\[]|:(?!:)|(?:final|extends|implements|where)\b|//)")
_MACRO_BEFORE = re.compile(r"\s*#\s*define\s+$")
_BINDING_BEFORE = re.compile(
    r"(?:export\s+(?:const|let|var)|\s*pub(?:\(\w+\))?\s+(?:const|static|mod)|const|static|mod)\s+$"
)
_CMAKE_BEFORE = re.compile(
    r"(?:\s*(?:function|macro|\w*option|add_library|add_executable|add_custom_target)|set)\s*\(\s*$",
    re.IGNORECASE,
)
# A macro at the margin that makes a function or a type of its first argument.
_GENERATOR_BEFORE = re.compile(r"[A-Z_]*(?:DEFINE|DECLARE)_[A-Z_]+\($")
_REGISTERING_BEFORE = re.compile(
    r"(?:(?:REGISTER|DECLARE|DEFINE)[A-Z_]*|register(?:_[a-z_]+)?|\.def(?:_[a-z]+)?)\(\s*[\"']$"
    r"|_type_key\s*=\s*\"$"
)
_QUALIFIERS = re.compile(r"(?<![\w.])(?:\w+\.)+$")
_LAMBDA_AFTER = re.compile(r'",\s*\[[&=]?\]\(')
# The words, pointers and templates that stand before a function's or a field's name.
_TYPE_BEFORE = re.compile(
    r"\s*(?:extern \"C\" )?[A-Za-z_\[][\w:<>,*&\[\]. ]*[\w>*&\]][ *&]+(?:\w+(?:<[\w, ]*>)?::)*$"
)
_METHOD_BEFORE = re.compile(r"(?:\w+::)+$")
_NOT_A_TYPE = re.compile(
    r"\b(?:return|else|new|throw|delete|case|if|elif|while|for|in|is|not|and|or|await|yield|raise"
    r"|assert|with|lambda|from|import|as|goto|do|the|a|an|to|of|use|let|print|except|by|see|call"
    r"|calls?|using|match|friend)\b|<<|&&\s| [*&>] |[^:]:\s"
)
_BRACKETED = re.compile(r"<.*>|\[.*\]")
# `Shape shape(2, n);` makes a variable, where a function's first parameter would have a type.
_PARAMETERS = re.compile(
    r"\(\s*(?:$|\)|void\)|\.\.\.|[\w:.]+(?:<.*>|\[\])?(?:[*&]|\s+[*&]*\w|\??:\s))"
)
_BODY_OPENS = re.compile(r"(?:<[^()]*>)?\((?!.*(?:=>|\]\(|\] ?\{|function))[^\"]*\)(?: ?: .*)? \{")
_ASSIGNED = re.compile(r"(?:\s*:[^=]+)?\s*=(?!=)")
_ENUMERATED = re.compile(r"(?: = [^;]+)?,\s*(?://.*)?$| = \d+$")
_CONSTANT_NAME = re.compile(r"k[A-Z]\w*|[A-Z][A-Z\d_]+")
_STATEMENTS = frozenset({"if", "for", "while", "switch", "catch", "match", "function", "return"})
_LONGEST_LEAD = 200
_LONGEST_TAIL = 300


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def defines(line: str, start: int, end: int) -> bool:
    """Whether the name at `line[start:end]` is being defined, declared or registered there."""
    if start > _LONGEST_LEAD:
        return False
    before, name, after = line[:start], line[start:end], line[end : end + _LONGEST_TAIL]
    if not before or before.isspace():
        return _opens_definition(before, name, after)
    if after[:1] in ('"', "'"):
        return _is_registered(before, after) and not is_comment(line)
    if before[-1] == "(":
        is_whole = after[:1] in ("", " ", ")", ",")
        return is_whole and bool(_CMAKE_BEFORE.match(before) or _GENERATOR_BEFORE.match(before))
    if before[-1] not in " \t*&:." or is_comment(line):
        return False
    if _MACRO_BEFORE.match(before):
        return True
    if _BINDING_BEFORE.match(before):
        return after.lstrip().startswith(("=", ":", ";", "{")) and not after.startswith("::")
    if keyword := _KEYWORD_BEFORE.match(before):
        if keyword["keyword"] in ("using", "type"):
            return re.match(r"(?:<.*>)?\s*=", after) is not None
        return _KEYWORD_AFTER.match(after) is not None
    if before.lstrip().startswith("typedef ") or before == "} ":
        return after.startswith((";", ")("))
    return _is_typed_declaration(before, name, after)


def _opens_definition(indent: str, name: str, after: str) -> bool:
    """A module's variable, a constant, a constructor or a TypeScript method."""
    if not indent:
        return _ASSIGNED.match(after) is not None
    if after.startswith(("(", "<")):
        is_method = not name.isupper() and name not in _STATEMENTS and "." not in name
        return is_method and "::" not in name and _BODY_OPENS.match(after) is not None
    if not _CONSTANT_NAME.fullmatch(name) or _ENUMERATED.match(after) is None:
        return False
    return after.startswith(" =") or (name.startswith("k") and len(indent) <= 4)


def _is_registered(before: str, after: str) -> bool:
    """The name is a string, or the last part of a dotted one."""
    before = _QUALIFIERS.sub("", before)
    if before.strip() == '"':
        return _LAMBDA_AFTER.match(after) is not None
    return _REGISTERING_BEFORE.search(before) is not None


def _is_typed_declaration(before: str, name: str, after: str) -> bool:
    """A C++, Java or TypeScript function, a constant, or a private member."""
    if not after.startswith(("(", " =", ";", "[", "{")):
        return False
    if _METHOD_BEFORE.match(before):
        return after.startswith("(") and not after.rstrip().endswith(";")
    if not _TYPE_BEFORE.match(before) or _NOT_A_TYPE.search(before):
        return False
    if before.count("<") != before.count(">") or before.count("[") != before.count("]"):
        return False
    if "," in _BRACKETED.sub("", before):
        return False
    if after.startswith("("):
        return _PARAMETERS.match(after) is not None and not after.rstrip().endswith(".")
    return name.endswith("_") or re.search(r"\b(?:constexpr|static|extern)\b", before) is not None
