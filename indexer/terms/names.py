"""Identifiers, and the parts that they are made of."""

import re
import unicodedata
from bisect import bisect
from contextlib import suppress
from functools import cache
from itertools import accumulate, combinations

from indexer.terms.writing_systems import beyond_ascii, respell

NAME = re.compile(r"\w+")
# A pattern for `name`, `a.b` or `a::b`.
QUALIFIED_NAME = r"[^\W\d]\w*+(?:(?:\.|::)\w++)*"
MAX_RUN_PARTS = 12

# A part begins at a capital that follows anything but a capital, or that precedes lower case.
_PART = re.compile(r"[A-Z]?[^A-Z_\s]++|[A-Z]+(?![a-z])[^A-Z_\s]*+")
_DIGITS = re.compile(r"[0-9]+")
# Hashes and mangled names have digits all through them, and nobody looks for the pieces.
_NUMBERED = re.compile(r"(?=[^0-9]*+(?:[0-9]++[^0-9]*+){1,3}\Z)(?!.*[0-9a-f]{7})")
_ACCENTED = re.compile("[\u00c0-\u024f\u0386-\u03ce\u1e00-\u1fff]")
_SPACE_OUT = re.sub(rb"\W", b" ", bytes(range(256)))


def names(text: str) -> set[str]:
    """Every whole identifier and number, as written but for `respell`."""
    # Several times quicker than the pattern, and nearly all code is ASCII.
    if text.isascii():
        return set(text.encode().translate(_SPACE_OUT).decode().split())
    return set(NAME.findall(respell(text)))


def fold(text: str) -> str:
    """Return text in lower case and without accents, keeping every offset."""
    if text.isascii():
        return text.lower()
    if _folded(others := beyond_ascii(text)) == others:  # arrows, dashes and the like
        return text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
    return _folded(text)


def _folded(text: str) -> str:
    return _ACCENTED.sub(lambda letter: _unaccented(letter[0]), text.replace("İ", "i").lower())


@cache
def _unaccented(letter: str) -> str:
    """Going by Unicode's names takes in `ø` and `ł`, which have no decomposition."""
    if letter == "ς":
        return "σ"
    plain = re.match(r"((?:LATIN|GREEK) SMALL LETTER \w+) WITH ", unicodedata.name(letter, ""))
    with suppress(KeyError):
        return unicodedata.lookup(plain[1]) if plain else letter
    return letter


def word_key(word: str) -> str:
    """One spelling for `kv_cache`, `KVCache` and `kvcache`."""
    return fold(word).replace("_", "")


def parts(name: str) -> list[str]:
    """Return a name's parts: `PagedKVCache_v2` gives Paged, KV, Cache and v2."""
    return name.replace("_", " ").split() if name.islower() else _PART.findall(name)


def part_edges(name: str) -> list[int]:
    """Where in a name's key each part begins, and where the last one ends."""
    return [0, *accumulate(map(len, parts(name)))]


def digit_edges(key: str) -> list[int]:
    """Where else a word may end: `float16x4` is found by `float` and by `float16`."""
    if not _NUMBERED.match(key):
        return []
    return [edge for digits in _DIGITS.finditer(key) for edge in digits.span()]


def part_runs(name: str) -> list[str]:
    """The key of every word that finds a name: the whole of it, and each run of its parts."""
    key = word_key(name)
    if name.isdigit() or (name.isalpha() and name.islower()):
        return [key]
    edges = part_edges(name)
    count = len(edges) - 1
    if count == 1 and not _NUMBERED.match(key):
        return [key]
    # Base64 falls into many tiny parts, whose runs nobody looks for.
    is_blob = count > 5 and "_" not in name and _looks_random(name, count)
    longest = 1 if is_blob else MAX_RUN_PARTS
    runs = [key[start:end] for n, start in enumerate(edges, 1) for end in edges[n : n + longest]]
    if not (is_blob or key.isalpha()):
        for end in digit_edges(key):
            if end not in edges:
                runs += [key[start:end] for start in edges[: bisect(edges, end)][-longest:]]
    return runs if count <= longest else [*runs, key]


def _looks_random(name: str, part_count: int) -> bool:
    """Its parts are very short, or they are short and many, with digits among them."""
    part_length = len(name) / part_count
    return part_length < 3 or (part_count > 8 and part_length < 4.5 and not name.isalpha())


def name_key(person: str) -> str:
    """A person's name as folded words, with one space between them."""
    return " ".join(NAME.findall(fold(respell(person))))


def name_runs(person: str) -> list[str]:
    """The key of each run of words in a person's name."""
    words = name_key(person).split()[:MAX_RUN_PARTS]
    spans = combinations(range(len(words) + 1), 2)
    return [name_key(person), *(" ".join(words[start:end]) for start, end in spans)]
