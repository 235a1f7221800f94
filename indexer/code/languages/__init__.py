"""Outline source files, with one module for each language."""

import codecs
from importlib import import_module

from indexer.code.languages.blocks import read_blocks
from indexer.code.outline import Language, Outline

MAX_BYTES = 4_000_000
"""A larger file is generated code or data, and is not read."""

_CPP = "h hh hpp hxx h++ cuh inl ipp tcc c cc cpp cxx c++ cu m mm"
_LANGUAGES = {
    "py": Language.PYTHON,
    "pyi": Language.PYTHON,
    "java": Language.JAVA,
    **dict.fromkeys(_CPP.split(), Language.CPP),
}


def language_of(path: str) -> Language | None:
    """Return the language that a file's extension stands for, or None if we do not read it."""
    _, dot, extension = path.rpartition(".")
    return _LANGUAGES.get(extension) if dot else None


def outline(language: Language, data: bytes) -> Outline:
    """Return what the source text `data` defines, imports and exports.

    The result depends on the arguments alone, and bad source raises nothing: what does not
    parse is listed in `broken`. So is the whole of a file that is binary or over `MAX_BYTES`,
    and whatever is nested deeper than `blocks.MAX_DEPTH`. Text that is not UTF-8 is Latin-1.
    """
    if len(data) > MAX_BYTES or b"\0" in data:
        return Outline(broken=((1, data.count(b"\n", 0, -1) + 1),))
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    if not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            data = data.decode("latin-1").encode()
    # Most commands only read stored outlines, and should not pay for loading a grammar.
    return read_blocks(import_module(f"{__name__}.{language}").read_block, data)
