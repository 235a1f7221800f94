"""Identifiers, and the parts that they are made of."""

import re
from itertools import accumulate, combinations

NAME = re.compile(r"\w+")
# A pattern for `name`, `a.b` or `a::b`.
QUALIFIED_NAME = r"[^\W\d]\w*+(?:(?:\.|::)\w++)*"
MAX_RUN_PARTS = 12

# A part begins at a capital that follows anything but a capital, or that precedes lower case.
_CAPITAL = re.compile(r"(?<=[^A-Z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_SPACE_OUT = "".join(c if c.isalnum() or c == "_" else " " for c in map(chr, range(128)))


def names(text: str) -> set[str]:
    """Every whole identifier and number, as written."""
    # Several times quicker than the pattern, and nearly all code is ASCII.
    return set(text.translate(_SPACE_OUT).split() if text.isascii() else NAME.findall(text))


def fold(text: str) -> str:
    """Lower case that keeps every offset and does not depend on a letter's neighbours."""
    return text.lower() if text.isascii() else text.replace("İ", "i").lower().replace("ς", "σ")


def word_key(word: str) -> str:
    """One spelling for `kv_cache`, `KVCache` and `kvcache`."""
    return fold(word).replace("_", "")


def parts(name: str) -> list[str]:
    """`PagedKVCache_v2` is Paged, KV, Cache and v2."""
    return (name if name.islower() else _CAPITAL.sub("_", name)).replace("_", " ").split()


def part_runs(name: str) -> list[str]:
    """The key of every word that finds a name: the whole of it, and each run of its parts."""
    pieces = parts(name)
    key = word_key(name)
    if len(pieces) < 2:
        return [key] if key else []
    # Base64 falls into many tiny parts, whose runs nobody looks for.
    is_blob = len(pieces) > 5 and "_" not in name and _looks_random(name, len(pieces))
    longest = 1 if is_blob else MAX_RUN_PARTS
    edges = [0, *accumulate(map(len, pieces))]
    runs = [key[start:end] for n, start in enumerate(edges, 1) for end in edges[n : n + longest]]
    return runs if len(pieces) <= longest else [*runs, key]


def _looks_random(name: str, part_count: int) -> bool:
    """Its parts are very short, or they are short and many, with digits among them."""
    part_length = len(name) / part_count
    return part_length < 3 or (part_count > 8 and part_length < 4.5 and not name.isalpha())


def name_key(person: str) -> str:
    return " ".join(NAME.findall(fold(person)))


def name_runs(person: str) -> list[str]:
    """The key of each run of words in a person's name."""
    words = name_key(person).split()[:MAX_RUN_PARTS]
    spans = combinations(range(len(words) + 1), 2)
    return [name_key(person), *(" ".join(words[start:end]) for start, end in spans)]
