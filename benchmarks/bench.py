"""What every comparison is given: the inputs, and the indexes that are built from them."""

import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import measured, patchtrail
from benchmarks.queries import Sample
from benchmarks.rivals import build_public_inbox


class Row(NamedTuple):
    """One line of the table. A row without a target is a detail of the next that has one."""

    title: str
    ours: str
    other: str
    ratio: str
    target: str = ""


@dataclass
class Bench:
    """One run's inputs. What is slow to build is built on first use, and kept in `work`."""

    mail: Path
    clone: Path
    work: Path
    chance: random.Random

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
            measured(patchtrail(data, "fill", self.clone))

        return self.kept("filled", fill)

    @property
    def public_inbox(self) -> Path:
        return self.kept("public-inbox", lambda root: build_public_inbox(self.mboxes, root))

    def kept(self, name: str, build: Callable[[Path], object]) -> Path:
        """Return a folder in `work`. `build` makes it, unless an earlier run finished doing so."""
        folder, finished = self.work / name, self.work / f"{name}.finished"
        if not (finished.exists() and folder.exists()):
            finished.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            finished.touch()
        return folder
