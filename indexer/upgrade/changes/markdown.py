"""Changes as Markdown, for release notes."""

import re
from collections.abc import Iterator

from indexer.formatting import counted
from indexer.upgrade.changes.views import TITLES, Change, Changes, Entry

_MARKUP = re.compile(r"[\\`*_\[\]<>&~@#|]")


def markdown(found: Changes, *, brief: bool = False) -> Iterator[str]:
    """Yield the lines. `brief` gives only the number of a package's or class's members."""
    yield from _heading(found)
    for section in found.sections():
        yield from ("", f"## {section.title}")
        for module, entries in section.modules.items():
            yield from ("", f"### {_code(module)}", "")
            for entry in entries:
                yield from _entry(entry, brief)
    if found.unknown:
        yield from ("", "## Not known", "", "These lost their definition, but may still exist.", "")
        yield from (f"- {_code(each.name)}: {_text(each.reason)}" for each in found.unknown)


def outline(found: Changes) -> Iterator[str]:
    """Yield the lines of a shorter form, with only the number of entries in each module."""
    yield from _heading(found)
    for section in found.sections():
        yield from ("", f"## {section.title}", "")
        yield from (f"- {_code(name)}: {len(own)}" for name, own in section.modules.items())


def _heading(found: Changes) -> tuple[str, ...]:
    title = f"API changes in {found.repo} from {found.from_.name} to {found.to.name}"
    return f"# {_text(title)}", "", found.summary


def _entry(entry: Entry, brief: bool) -> Iterator[str]:
    change, members = entry
    inside = counted(len(members), "member")
    yield f"- {_line(change)}{f', with {inside}' if brief and members else ''}"
    if change.change == "signature":
        for label, signatures in ("Was", change.before), ("Now", change.after):
            yield from (f"  - {label} {_code(each)}" for each in (signatures or "").splitlines())
    if change.note and not change.likely:
        yield f"  - {_text(change.note)}"
    if members and not brief:
        yield from (f"  <details><summary>{inside}</summary>", "")
        yield from (f"  - {_names(member)}" for member in members)
        yield from ("", "  </details>")


def _line(change: Change) -> str:
    cause = f"#{change.pr}" if change.pr else (change.commit or "")[:10]
    return f"{TITLES[change.change]}: {_names(change)}{f' ({cause})' if cause else ''}"


def _names(change: Change) -> str:
    also = f" (also {', '.join(map(_code, change.also))})" if change.also else ""
    to = f" → {'likely ' * change.likely}{_code(change.to)}" if change.to else ""
    return f"{_code(change.name)}{'' if change.change == 'added' else also}{to}"


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
