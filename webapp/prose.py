"""A message as HTML: all text, with links for URLs, numbers, commit ids and quoted names."""

import re

from markupsafe import Markup, escape

from indexer.history.views import History
from indexer.terms.names import QUALIFIED_NAME
from webapp.links import Links

LONGEST_PROSE = 200_000

_NOTABLE = re.compile(
    rf"""(?P<url>\bhttps?://[^\s<>"'`\]]++)
      | (?<![\w/&])\#(?P<number>[0-9]{{1,9}})\b
      | (?<![\w/.-])(?P<commit>[0-9a-f]{{7,64}}+)(?![\w-])
      | `(?P<name>{QUALIFIED_NAME})(?:\(\))?`""",
    re.VERBOSE,
)


def linked_prose(text: str, links: Links) -> Markup:
    """Addresses must already be masked."""
    shown = text[:LONGEST_PROSE]
    pieces, done = [], 0
    for found in _NOTABLE.finditer(shown):
        kind = found.lastgroup or ""
        label = _without_punctuation(found[0]) if kind == "url" else found[0]
        if target := _target(kind, label if kind == "url" else found[kind], links):
            pieces.append(escape(shown[done : found.start()]))
            pieces.append(Markup('<a href="{}" rel="nofollow">{}</a>').format(target, label))
            done = found.start() + len(label)
    pieces.append(escape(shown[done:]))
    if len(text) > len(shown):
        pieces.append(escape(f"\n[The raw mail has {len(text) - len(shown):,} more characters.]"))
    return Markup().join(pieces)


def linked_summary(life: History, links: Links) -> Markup:
    """A history's summary, in which the names that it follows stand out and are links."""
    steps = (name for event in life.events for name in (event.name, event.to))
    names = {name for name in (life.name, life.current, *steps) if name and life.kind != "pr"}
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    pieces = re.split(rf"(?<![\w./])({choices})(?![\w/]|\.\w)", life.summary)
    return Markup().join(
        Markup('<a class="mono" href="{}">{}</a>').format(links.follow(life, piece), piece)
        if place % 2
        else linked_prose(piece, links)
        for place, piece in enumerate(pieces)
    )


def _without_punctuation(url: str) -> str:
    return url.rstrip(".,;:!?" if "(" in url else ".,;:!?)")


def _target(kind: str, value: str, links: Links) -> str | None:
    match kind:
        case "url":
            return value
        case "number":
            return links.history("pr", value)
        case "commit":
            return None if value.isdigit() or value.isalpha() else links.term("hash", value)
        case _:
            return links.history("symbol", value)
