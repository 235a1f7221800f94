"""What the languages share about text: hashes, signatures, deprecation notes and registration."""

import re
import zlib

MAX_NOTE = 400
"""A deprecation note is cut to this many characters."""

_SPACE = b" \t\n\r\f\v"
_FENCE = b"\1"
_MARGIN = re.compile(rb"^[ \t]*(?:/\*[*!]*<?|//[/!]*<?|\*+(?!/)|#+:?)|\*+/[ \t]*$", re.M)
_LOOSE = re.compile(rb" (?:(?=[)\]},])|(?<=[(\[{] ))")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_REGISTERED_NAME = re.compile(r"[A-Za-z_][\w-]*(?:(?:\.|::)[\w-]+)*")
_NOT_REGISTERING = {"get", "find", "lookup", "has", "is", "remove", "un", "de"}
_DEFINERS = {"def", "def_packed", "def_method"}
_NOTE = re.compile(
    r"""(?: ^[ \t]* (?:\.\.[ ]deprecated::|:deprecated:) | (?<![\w{])[@\\]deprecated\b
          | (?= ^[ \t]* (?:\\(?:brief|note)[ ]+|note:[ ]+|warning:[ ]+)? [\[(*]* deprecated
                (?: [ \t]*[-.:,;!\])*] | [ ](?:since|in|as|alias|use|please)\b | [ \t]*$ ) )
          | (?= \bthis[ ](?:function|method|class|api|interface|property|macro|pass)[ ]
                (?:is|has[ ]been|will[ ]be)[ ](?:now[ ]|being[ ])?deprecated ) )
        (.*(?:\n(?![ \t]*(?:$|[@\\]\w|:\w+.*:)).*)*)""",
    re.I | re.M | re.X,
)


def checksum(text: bytes) -> int:
    """Return a 32-bit hash, which is 0 only for no text."""
    text = text.replace(_FENCE * 2, b"")  # neighbouring comments are one, wherever they are cut
    return (zlib.crc32(text) or 1) if text else 0


def fenced(comment: bytes) -> bytes:
    """Return a comment's words for `checksum`, unlike the same words as code."""
    return _FENCE + squeeze(comment) + _FENCE


def squeeze(text: bytes) -> bytes:
    return text.translate(None, _SPACE)


def prose(comments: bytes) -> bytes:
    """Return the words of comments, without the marks that open, continue and close them."""
    return _MARGIN.sub(b"", comments)


def one_line(code: bytes) -> bytes:
    """Return code that holds no strings on one line, the same wherever its lines were broken."""
    code = b" ".join(code.replace(b"\\\n", b" ").replace(b",", b", ").split())
    return _LOOSE.sub(b"", code)


def weave(code: bytes, strings: list[bytes]) -> bytes:
    """Return code with the strings back where NULs have kept their places."""
    if not strings:
        return code
    parts = [b""] * (2 * len(strings) + 1)
    parts[::2], parts[1::2] = code.split(b"\0", len(strings)), strings
    return b"".join(parts)


def note(text: str) -> str:
    return " ".join(text.split())[:MAX_NOTE]


def deprecation(doc: bytes) -> str | None:
    """Return the note by which documentation deprecates its whole subject, if it does."""
    if b"deprecated" not in doc.lower():
        return None
    text = doc.decode(errors="replace")
    for found in _NOTE.finditer(text):
        # Under a heading such as "Parameters", indented prose is about one parameter.
        before = text[: found.start()]
        if re.match(r"\s*[@\\]", found[0]) or not re.search(
            r"^\s*(?:-{3,}$|Arg(?:ument)?s:|Attributes:|[:@\\]param\b)", before, re.M
        ):
            return note(found[1])
    return None


def registers(callee: str) -> bool:
    """Return whether a function or macro, by its name, registers something under a string."""
    words = {word.lower() for word in _WORD.findall(callee)}
    return callee in _DEFINERS or ("register" in words and not words & _NOT_REGISTERING)


def is_name(string: str) -> bool:
    """Return whether a string reads as a name, such as `demo.pool.Take`."""
    return _REGISTERED_NAME.fullmatch(string) is not None
