"""Draw queries at random from the mail itself, in our spelling and in public-inbox's."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from indexer.parse.hunks import changed_text
from indexer.parse.readers import parse_copy
from indexer.sources.mail import raw_mail, split_mbox

_NAME = re.compile(r"\b[A-Za-z]\w{3,40}\b", re.ASCII)
_DOTTED = re.compile(r"\b[A-Za-z]\w+(?:\.[A-Za-z]\w+){1,3}\b", re.ASCII)
_TWO_WORDS = re.compile(r"\b[A-Za-z]\w+ [A-Za-z]\w+\b", re.ASCII)


class Pair(NamedTuple):
    ours: str
    theirs: str


class Diff(NamedTuple):
    path: str
    day: datetime
    removed: str
    added: str


class Sample:
    """Some file diffs, one from each of a random thousand or so commits."""

    def __init__(self, mboxes: list[Path], chance: random.Random) -> None:
        self.chance = chance
        share = 30e6 / sum(path.stat().st_size for path in mboxes)
        self.diffs = [diff for path in mboxes for diff in self._read(path, share)]
        texts = [diff.removed + "\n" + diff.added for diff in self.diffs]
        # A name drawn by occurrence is common; one drawn from the vocabulary is mostly rare.
        self._occurrences: list[str] = [
            name for text in texts for name in _NAME.findall(text[:4000])
        ]
        self._vocabulary = sorted(set(self._occurrences))

    def _read(self, path: Path, share: float) -> Iterator[Diff]:
        with path.open("rb") as stream:
            for data in split_mbox(stream):
                if self.chance.random() < share:
                    copy = raw_mail(data).copy
                    parsed = parse_copy(copy.form, copy.data)
                    mail = parsed.mails[0]
                    files = [(f.path, f.diff) for c in mail.commits for f in c.files if f.diff]
                    if files and mail.sent:
                        name, (start, end) = self.chance.choice(files)
                        day = datetime.fromtimestamp(mail.sent, UTC)
                        yield Diff(name, day, *changed_text(parsed.text[start:end]))

    def common(self) -> str:
        return self.chance.choice(self._occurrences)

    def commonest(self, count: int) -> list[str]:
        return [name for name, _ in Counter(self._occurrences).most_common(count)]

    def rare(self) -> str:
        return self.chance.choice(self._vocabulary)

    def _within(self, pattern: re.Pattern[str], side: str = "added") -> str:
        while True:
            if found := pattern.findall(getattr(self.chance.choice(self.diffs), side)):
                return str(self.chance.choice(found))

    def name(self, side: str = "added") -> str:
        return self._within(_NAME, side)

    def _path(self) -> Pair:
        segments = self.chance.choice(self.diffs).path.split("/")
        path = "/".join(segments[: self.chance.randint(1, len(segments))])
        return Pair(f'path:"{path}"', f'dfn:"{path}"')

    def _dates(self) -> Pair:
        first = self.chance.choice(self.diffs).day
        last = first + timedelta(days=self.chance.choice([1, 30, 365]))
        word = self.chance.choice(["", f" {self.common()}"])
        ours = f"date:{first:%Y-%m-%d}..{last:%Y-%m-%d}"
        return Pair(ours + word, f"d:{first:%Y%m%d}..{last:%Y%m%d}{word}")

    def exact_kinds(self) -> dict[str, Callable[[], Pair]]:
        """Queries that the index answers without reading text."""
        return {
            "rare word": lambda: _both("{}", "{}", self.rare()),
            "common word": lambda: _both("{}", "{}", self.common()),
            "path": self._path,
            "added": lambda: _both("added:{}", "dfb:{}", self.name("added")),
            "removed": lambda: _both("removed:{}", "dfa:{}", self.name("removed")),
            "dates": self._dates,
            "negation": lambda: _both("{} -{}", "{} NOT {}", self.name(), self.common()),
        }

    def checked_kinds(self) -> dict[str, Callable[[], Pair]]:
        return {
            "quoted text": lambda: _both('"{}"', '"{}"', self._within(_TWO_WORDS)),
            "dotted name": lambda: _both("{}", '"{}"', self._within(_DOTTED)),
            "case:yes": lambda: _both("{} case:yes", "{}", self.name()),
        }


def _both(ours: str, theirs: str, *values: str) -> Pair:
    return Pair(ours.format(*values), theirs.format(*values))
