"""The templates and their filters. They need no Flask, so the offline site can use them too."""

import re
from collections.abc import Iterable
from pathlib import Path
from zlib import crc32

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from indexer.formatting import counted
from indexer.history.views import Event
from indexer.parse.records import Span
from webapp.diffs.render import highlighted
from webapp.diffs.words import changed_words, differences
from webapp.links import Links

STATIC = Path(__file__).parent / "static"
TEMPLATES = Path(__file__).parent / "templates"


def create_templates(*more_folders: Path) -> Environment:
    templates = Environment(
        loader=FileSystemLoader([*more_folders, TEMPLATES]),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=number, counted=counted, day=day, moment=moment)
    templates.filters.update(marked=marked, evidence_lines=evidence_lines, short_ids=short_ids)
    templates.filters.update(linked_line=linked_line)
    templates.globals.update(compared_lines=compared_lines)
    return templates


def static_version() -> str:
    """Return a hash of the static files for their URLs, so that browsers may cache them."""
    return f"{crc32(b''.join(path.read_bytes() for path in sorted(STATIC.glob('*.*')))):08x}"


def number(count: int) -> str:
    return f"{count:,}"


def day(iso: str | None) -> str:
    return iso[:10] if iso else "undated"


def moment(iso: str | None) -> str:
    return f"{iso[:10]} {iso[11:16]} UTC" if iso else "an unknown time"


def short_ids(text: str) -> str:
    return re.sub(r"\b([0-9a-f]{10})[0-9a-f]{30}\b", r"\1", text)


def marked(text: str, marks: Iterable[Span]) -> Markup:
    return Markup(highlighted(text, list(marks)))


def linked_line(html: Markup, commit_url: str, index: int, side: str, number: int | None) -> Markup:
    """Return a line of a commit's file as a link to it. A page has many: a macro is too slow."""
    url = escape(Links.line(commit_url, index, side, number))
    label = f"<span>{number or ''}</span><code>{escape(html)}</code>"
    return Markup(f'<a class="line {side}" href="{url}">{label}</a>')


def compared_lines(before: str | None, after: str | None) -> list[tuple[str, Markup]]:
    """Return the side of each line of two texts, and the line with its changed words marked."""
    old, new = (before or "").splitlines(), (after or "").splitlines()
    sides = ["removed"] * len(old) + ["added"] * len(new)
    return list(zip(sides, map(marked, old + new, changed_words(old, new)), strict=True))


def evidence_lines(event: Event) -> list[tuple[str, int | None, Markup]]:
    """Return the side, number and HTML of the lines that show an event.

    An edit has its changed words marked, and another event its names. A line that only moved is
    given once, as context.
    """
    assert event.evidence is not None
    before, after = event.evidence.before, event.evidence.after
    old, new = (line.text.strip() if line else "" for line in (before, after))
    marks = _name_spans(old, event.name), _name_spans(new, event.to or event.name)
    if after and old == new and event.event != "changed":
        return [("context", after.number, marked(new, marks[1]))]
    if event.event == "changed" and not event.to:
        was, now = differences(old, new)
        marks = _before_cut(was, old, new), _before_cut(now, new, old)
    sides = zip(("removed", "added"), (before, after), (old, new), marks, strict=True)
    return [(side, line.number, marked(text, spans)) for side, line, text, spans in sides if line]


def _before_cut(marks: list[Span], line: str, other: str) -> list[Span]:
    """How a line ends is no known change if the other line was cut short."""
    return [mark for mark in marks if mark[1] < len(line) or not other.endswith("…")]


def _name_spans(text: str, name: str) -> list[Span]:
    """Where a name stands, or else its last part, as code seldom spells all of it."""
    spellings = [name] if "/" in name else [name, re.split(r"\.|::", name)[-1]]
    each = ([m.span() for m in re.finditer(rf"\b{re.escape(s)}\b", text)] for s in spellings if s)
    return next(filter(None, each), [])
