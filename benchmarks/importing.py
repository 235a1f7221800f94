"""Time and weigh an import beside notmuch and public-inbox, and time the quickest commands."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bench import Bench, Row, time_row
from benchmarks.measuring import MB, Usage, disk_used, fraction, measured, patchtrail, typical
from benchmarks.rivals import build_notmuch

IMPORTS = 3
COMMANDS = 15


def beside_notmuch(bench: Bench) -> Iterator[Row]:
    """Compare the median of our imports with one `notmuch new`, for each list."""
    for mail in (bench.mail, *bench.other_mail):
        mboxes = sorted(mail.glob("*.mbox"))
        ours, our_disk = _imported(bench, mboxes, IMPORTS)
        with TemporaryDirectory(dir=bench.work) as scratch:
            theirs = build_notmuch(mboxes, Path(scratch, "maildir"))
            their_disk = disk_used(Path(scratch))
        targets = ("1/8", "1/4.3") if mail == bench.mail else ("1/5", "")
        yield time_row(f"Import of {mail.name}, against `notmuch new`", ours, theirs, targets[0])
        yield _disk_row(our_disk, their_disk, targets[1])


def beside_public_inbox(bench: Bench) -> Iterator[Row]:
    """Compare one import with public-inbox's, whose inbox is kept for the searches."""
    ours, our_disk = _imported(bench, bench.mboxes, 1)
    theirs = bench.rebuild_public_inbox()
    yield time_row(f"Import of {bench.mail.name}, against public-inbox", ours, theirs)
    yield _disk_row(our_disk, disk_used(bench.public_inbox))


def _imported(bench: Bench, mboxes: list[Path], times: int) -> tuple[Usage, int]:
    usages = []
    for _ in range(times):
        with TemporaryDirectory(dir=bench.work) as data:
            usages.append(measured(patchtrail(Path(data), "import", *mboxes)))
            disk = disk_used(Path(data))
    return typical(usages), disk


def _disk_row(ours: int, theirs: int, target: str = "") -> Row:
    sizes = f"{ours / MB:.0f} MB", f"{theirs / MB:.0f} MB"
    return Row("Its disk, without the mirror", *sizes, fraction(ours / theirs), target)


def start_up(bench: Bench) -> Iterator[Row]:
    """Compare `search` with loading its libraries, and an update with one of an empty index."""
    sample, searches, imports, into_full, into_empty = bench.sample, [], [], [], []
    with TemporaryDirectory(dir=bench.work) as scratch:
        full, mail = shutil.copytree(bench.imported, Path(scratch, "full")), Path(scratch, "mail")
        for number in range(COMMANDS):
            query = f"symbol:{sample.name()} OR symbol:{sample.name()}"  # two names: no answer
            searches.append(measured(patchtrail(bench.imported, "search", query)))
            imports.append(measured([sys.executable, "-c", "import click, whoosh.index"]))
            body = sample.chance.choice(sample.diffs).added
            mail.write_text(f"Subject: Mail {number}\nFrom: a@example.org\n\n{body}")
            into_full.append(measured(patchtrail(full, "import", mail)))
            into_empty.append(measured(patchtrail(Path(scratch, str(number)), "import", mail)))
    title = "`search`, against importing click and Whoosh"
    yield time_row(title, typical(searches), typical(imports))
    title = "One mail into the full index, against an empty one"
    yield time_row(title, typical(into_full), typical(into_empty))
