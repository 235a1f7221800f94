"""What holds for the outlines of every language, whatever the bytes."""

import random
import subprocess
import sys
import zlib
from pathlib import Path
from textwrap import dedent

import pytest

from benchmarks.outlines import by_ast, ours
from indexer.code.languages import MAX_BYTES, blocks, language_of, outline
from indexer.code.outline import Language, Outline
from tests.code.test_outline_braces import HEADER, JAVA
from tests.code.test_outline_python import POOL

SOURCES = {
    Language.PYTHON: dedent(POOL).encode(),
    Language.CPP: dedent(HEADER).encode(),
    Language.JAVA: dedent(JAVA).encode(),
}
DAMAGE = [
    *b'" \' """ { } ( ) [ /* */ // # \\ ; , : = < > @ R"( \xe9 \r ABC operator'.split(b" "),
    *(
        b"\n",
        b"\n\n",
        b"\n#else\n",
        b"\n#if 0\n",
        b"\n#endif\n",
        b"class ",
        b"def ",
        b"enum ",
        b" ",
    ),
]


@pytest.mark.parametrize(
    ("path", "language"),
    [("a/b.pyi", "python"), ("a.cuh", "cpp"), ("A.java", "java"), ("a.py/h", None), ("h", None)],
)
def test_the_extension_gives_the_language(path, language):
    assert language_of(path) == language


@pytest.mark.parametrize("language", Language)
def test_damaged_versions_have_sound_outlines_that_the_cache_does_not_change(language, monkeypatch):
    draw = random.Random(1)
    warm = blocks._Cache()
    for _ in range(60):
        data = SOURCES[language]
        for _ in range(5):
            at = draw.randrange(len(data) + 1)
            data = data[:at] + draw.choice(DAMAGE) + data[at + draw.choice([0, 0, 3, 60]) :]
            monkeypatch.setattr(blocks, "_cache", warm)
            found = outline(language, data)
            monkeypatch.setattr(blocks, "_cache", blocks._Cache())
            assert outline(language, data) == found
            lines = data.count(b"\n", 0, -1) + 1
            for each in found.definitions:
                assert each.name
                assert 1 <= each.first <= each.line <= each.last <= lines
            assert all(1 <= first <= last <= lines for first, last in found.broken)


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(blocks, "_cache", blocks._Cache())
    monkeypatch.setattr(blocks, "CACHE_BYTES", 10_000)
    data = b"".join(b"def function_number_%d(): pass\n\n" % number for number in range(200))
    assert len(outline(Language.PYTHON, data).definitions) == 200
    assert len(blocks._cache.young) + len(blocks._cache.old) < 30


@pytest.mark.parametrize("language", Language)
def test_line_endings_and_encodings_change_nothing(language):
    comment = "# café\n\n" if language == Language.PYTHON else "// café\n\n"
    source = comment + SOURCES[language].decode().replace("Holds", "Hölds")
    found = outline(language, source.encode())
    assert found.definitions
    assert outline(language, source.replace("\n", "\r\n").encode("utf-8-sig")) == found
    assert outline(language, source.encode("latin-1")) == found


@pytest.mark.parametrize("language", Language)
def test_empty_binary_and_huge_files(language):
    assert outline(language, b"") == Outline()
    assert outline(language, b"a\n\0\n") == Outline(broken=((1, 2),))
    assert outline(language, b"\n" + b" " * MAX_BYTES) == Outline(broken=((1, 2),))


@pytest.mark.parametrize(
    ("language", "data"),
    [
        (
            "python",
            b"".join(b" " * depth + b"class A:\n" for depth in range(99)) + b" " * 99 + b"a",
        ),
        ("python", b"".join(b" " * depth + b"if a:\n" for depth in range(99)) + b" " * 99 + b"a"),
        ("python", b"x = " + b"(" * 50_000 + b")" * 50_000),
        ("cpp", b"namespace a {" * 5000 + b"}" * 5000),
        ("cpp", b"void f() {\n\n" * 5000),
        ("java", b"class A {" * 5000 + b"}" * 5000),
    ],
    ids=range(6),
)
def test_what_nests_too_deep_is_broken(language, data):
    assert outline(Language(language), data).broken


@pytest.mark.parametrize("module", ["argparse", "dataclasses", "enum", "tarfile", "threading"])
def test_python_agrees_with_ast(module):
    data = Path(__import__(module).__file__).read_bytes()
    assert ours(outline(Language.PYTHON, data), Language.PYTHON) == by_ast(data)


def test_a_hash_is_the_same_in_every_process():
    [found] = outline(Language.CPP, b"int f() { return 1; }").definitions
    assert found.body == zlib.crc32(b"{return1;}")


def test_no_grammar_is_loaded_before_it_is_needed():
    code = "import sys, indexer.code.languages; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
