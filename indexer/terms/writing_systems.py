"""Spell text of any script so that a run of word characters is one name.

An accent that is a character of its own joins its letter. Chinese, Japanese and Korean put no
space between a word and what follows, so each of their characters is set apart as a name, and a
longer word is found as a phrase.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from operator import itemgetter

from indexer.parse.records import Span

# Kana, ideographs and Hangul, as the inside of a character class that JavaScript reads too.
UNSPACED = (
    "\u1100-\u115f\u3005-\u3007\u3041-\u3096\u309d-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
# Accents, the voicing marks of kana, and the vowels and finals of decomposed Hangul.
MARKS = "\u0300-\u036f\u3099\u309a\u1160-\u11ff"
_ASCII = bytes(range(128))


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Any character that needs respelling, and a letter that does. Both are slow to compile."""
    return re.compile(f"[{UNSPACED}{MARKS}]"), re.compile(rf"\w[{MARKS}]+|[{UNSPACED}]")


def beyond_ascii(text: str) -> str:
    """Return a text's other characters. Code has few, and this is quicker than any pattern."""
    return text.encode(errors="ignore").translate(None, _ASCII).decode()


def _is_plain(text: str) -> bool:
    return text.isascii() or not _patterns()[0].search(beyond_ascii(text))


def _respelled(letter: re.Match[str]) -> str:
    composed = unicodedata.normalize("NFC", letter[0])[0]
    return composed if _is_plain(composed) else f" {composed} "


def respell(text: str) -> str:
    """The text with its accents joined to their letters, and its unspaced characters apart."""
    return text if _is_plain(text) else _patterns()[1].sub(_respelled, text)


def find_respelled(find: Callable[[str], Iterator[Span]], text: str) -> Iterator[Span]:
    """Run `find` on the respelled text, and give its spans as offsets into the text itself."""
    return find(text) if _is_plain(text) else _mapped_back(find(respell(text)), text)


def _mapped_back(spans: Iterator[Span], text: str) -> Iterator[Span]:
    anchors: list[Span] = []
    for span in spans:
        anchors = anchors or list(_anchors(text))
        start, end = (anchors[bisect_right(anchors, at, key=itemgetter(0)) - 1] for at in span)
        yield start[1] + span[0] - start[0], end[1] + span[1] - end[0]


def _anchors(text: str) -> Iterator[Span]:
    """Pairs of offsets, in the respelled text and in this one, from which the two run alike."""
    yield 0, 0
    shift = 0
    for letter in _patterns()[1].finditer(text):
        start, end = letter.span()
        width = len(_respelled(letter))
        at = start + shift + width // 2
        shift += width - (end - start)
        yield from ((at, start), (at + 1, end), (end + shift, end))
