"""Tell a line that defines a name from one that uses it, in TVM's languages."""

import re

_COMMENT = re.compile(r"\s*(?://|/\*|\*[\s/]|#(?!\s*define\b))")
_KEYWORD_BEFORE = re.compile(
    r"(?:^|[\s>(])(?:def|cdef|cpdef|class|struct|union|enum|namespace|interface|trait|mod|fn"
    r"|function|type|record|macro_rules!|#\s*define|using)\s+(?:[A-Z][A-Z_]*_(?:DLL|API)\s+)?"
    r"(?:\w+(?:::|\.))*$"
)
# What may follow a name that a keyword introduces. Prose has other words there.
_KEYWORD_AFTER = re.compile(r"\s*(?:$|[({:<=\[]|(?:final|extends|implements|where)\b|//)")
_MACRO_BEFORE = re.compile(r"\s*#\s*define\s+$")
_BINDING_BEFORE = re.compile(
    r"(?:export\s+(?:default\s+)?(?:const|let|var)|\s*(?:pub(?:\(\w+\))?\s+)(?:const|static|mod)"
    r"|const|mod)\s+$"
)
_CMAKE_BEFORE = re.compile(
    r"\s*(?:function|macro|option|tvm_option|add_library|add_executable)\s*\(\s*$", re.IGNORECASE
)
_REGISTERING_BEFORE = re.compile(
    r"(?:\b\w*REGISTER\w*|\bregister_\w+|\.def(?:_packed|_method)?|\bTVM_\w*DECLARE\w*)"
    r"\s*\(\s*[\"'](?:[\w.]+\.)?$|\b_type_key\s*=\s*\"(?:[\w.]+\.)?$"
)
# The words, pointers and templates that stand before a function's or a field's name.
_TYPE_BEFORE = re.compile(
    r"\s*(?:extern \"C\" )?[A-Za-z_\[][\w:<>,*&\[\]. ]*[\w>*&\]][ *&]+(?:\w+::)*$"
)
_METHOD_BEFORE = re.compile(r"(?:\w+::)+$")
_NOT_A_TYPE = re.compile(
    r"\b(?:return|else|new|throw|delete|case|if|elif|while|for|in|is|not|and|or|await|yield|raise"
    r"|assert|with|lambda|from|import|as|goto|do|the|a|an|to|of|use|let|print|except)\b"
)
_ASSIGNED = re.compile(r"\s*(?::[^=]+)?=(?!=)")
_LONGEST_LEAD = 200


def defines(line: str, start: int, end: int) -> bool:
    """Whether the name at `line[start:end]` is being defined, declared or registered there."""
    before, after = line[:start], line[end:]
    if len(before) > _LONGEST_LEAD or _COMMENT.match(line):
        return False
    if after[:1] in ('"', "'"):
        return _REGISTERING_BEFORE.search(before) is not None
    if not before:
        return _ASSIGNED.match(after) is not None
    if _MACRO_BEFORE.match(before) or _BINDING_BEFORE.match(before) or _CMAKE_BEFORE.match(before):
        return True
    if keyword := _KEYWORD_BEFORE.search(before):
        is_import = "using" in keyword[0] and not after.lstrip().startswith("=")
        in_prose = _NOT_A_TYPE.search(before[: keyword.start()])
        return not is_import and not in_prose and _KEYWORD_AFTER.match(after) is not None
    if before.lstrip().startswith("typedef "):
        return after.lstrip().startswith((";", ")("))
    return _is_typed_declaration(before, after)


def _is_typed_declaration(before: str, after: str) -> bool:
    """A C++, Java or TypeScript function, or a constant."""
    if _METHOD_BEFORE.match(before):
        return after.startswith("(")
    if not _TYPE_BEFORE.match(before) or _NOT_A_TYPE.search(before):
        return False
    if before.count("<") != before.count(">") or before.count("[") != before.count("]"):
        return False
    if after.startswith("("):
        return True
    is_constant = re.search(r"\b(?:constexpr|static|extern)\b", before) is not None
    return is_constant and after.lstrip().startswith(("=", ";", "["))
