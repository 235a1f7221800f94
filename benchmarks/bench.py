"""What every comparison is given: the inputs, and the indexes that are built from them."""

import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import Usage, fraction, measured, patchtrail
from benchmarks.queries import Sample
from benchmarks.rivals import build_public_inbox


class Row(NamedTuple):
    """One line of the table. One without a target is there for detail."""

    title: str
    ours: str
    other: str
    ratio: str
    target: str = ""


def time_row(title: str, ours: Usage, other: Usage, target: str = "") -> Row:
    return Row(title, str(ours), str(other), fraction(ours.wall / other.wall), target)


@dataclass
class Bench:
    """One run's inputs. What is slow to build is built on first use, and kept in `work`."""

    mail: Path
    clone: Path
    work: Path
    chance: random.Random
    releases: tuple[str, str]
    other_mail: tuple[Path, ...] = ()
    submodules: tuple[Path, ...] = ()
    package: Path | None = None
    project: Path | None = None
    venv: Path | None = None

    @property
    def mboxes(self) -> list[Path]:
        return sorted(self.mail.glob("*.mbox"))

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.mboxes, self.chance)

    @property
    def imported(self) -> Path:
        """A data folder with the mail alone."""
        return self.kept("imported", lambda data: measured(patchtrail(data, "import", self.mail)))

    @property
    def filled(self) -> Path:
        """A data folder with the mail, the mirror and its symbols."""

        def fill(data: Path) -> None:
            shutil.copytree(self.imported, data)
            for clone in (*self.submodules, self.clone):
                measured(patchtrail(data, "fill", clone))

        return self.kept("filled", fill)

    @property
    def public_inbox(self) -> Path:
        return self.kept("public-inbox", lambda root: build_public_inbox(self.mboxes, root))

    def rebuild_public_inbox(self) -> Usage:
        """Build `public_inbox` anew, and return what that took."""
        shutil.rmtree(self.work / "public-inbox", ignore_errors=True)
        took = []
        self.kept("public-inbox", lambda root: took.append(build_public_inbox(self.mboxes, root)))
        return took[0]

    def kept(self, name: str, build: Callable[[Path], object]) -> Path:
        """Return a folder in `work`. `build` makes it, unless an earlier run finished doing so."""
        folder, finished = self.work / name, self.work / f"{name}.finished"
        if not (finished.exists() and folder.exists()):
            finished.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            finished.touch()
        return folder
