"""Write a made-up list of the real one's shape: mostly talk, with most bytes in docs deployments.

At --scale 1 that is about 120,000 mails, 3 GB and 2 million files. The source commits, and the
names in everything else, come from the commit mail in MBOX_DIR.
"""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import click

from benchmarks.queries import Sample
from indexer.sources.mail import split_mbox

DEPLOYMENTS, THREADS = 2200, 13_000
START, DAYS = datetime(2019, 11, 1, tzinfo=UTC), 2550
MAX_LINES = 10_000
NAMESPACES = ["ir", "runtime", "relax", "tir", "arith", "meta__schedule", "script_1_1printer"]


class Writer:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.chance = sample, sample.chance
        self._pages = [self._new_page() for _ in range(6000)]

    def _hex(self, digits: int) -> str:
        return f"{self.chance.getrandbits(digits * 4):0{digits}x}"

    def _mail(self, day: datetime, subject: str, body: str) -> str:
        return (
            f"From list@example.org {day.ctime()}\nDate: {format_datetime(day)}\n"
            f"From: git@example.org\nList-Id: <commits.made-up.example.org>\nSubject: {subject}\n"
            f"Message-ID: <{self._hex(24)}@example.org>\n"
            "Content-Type: text/plain; charset=utf-8\n\n"
            f"{body.replace(chr(10) + 'From ', chr(10) + '>From ')}\n\n"
        )

    def _sentence(self, words: int) -> str:
        return " ".join(self.sample.common() for _ in range(words))

    def thread(self, day: datetime, number: int) -> Iterator[str]:
        title = self._sentence(6)
        for place in range(1 + int(self.chance.expovariate(1 / 7.5))):
            deed, text = "commented on PR", self._sentence(self.chance.randint(5, 120))
            if place == 0:
                deed = "opened a new pull request,"
            elif self.chance.random() < 0.5:
                diff = self.chance.choice(self.sample.diffs)
                hunk = "".join(f"+{line}\n" for line in diff.added.split("\n")[:30])
                deed, rule = "commented on code in PR", "#" * 10
                code = f"{rule}\n{diff.path}:\n{rule}\n@@ -1,0 +1,30 @@\n{hunk}"
                text = f"{code}\nReview Comment:\n   {text}"
            url = f"https://github.com/example/tvm/pull/{number}#r{self.chance.getrandbits(30)}"
            body = f"user{self.chance.randrange(900)} {deed} #{number}:\nURL: {url}\n\n{text}\n"
            yield self._mail(day + timedelta(minutes=place), f"Re: [PR] {title} [tvm]", body)

    def _new_page(self) -> str:
        space, name = self.chance.choice(NAMESPACES), self.sample.rare().replace("_", "__")
        view = self.chance.choice([".html", "-members.html", "__coll__graph.svg", ".html"])
        return f"docs/reference/api/doxygen/classtvm_1_1{space}_1_1{name}{view}"

    def _line(self, is_svg: bool) -> str:
        bits = self.chance.getrandbits
        if is_svg:
            points = " ".join(f"{bits(13)}.{bits(6)},-{bits(13)}.{bits(6)}" for _ in range(3))
            return f'<path fill="none" stroke="midnightblue" d="M{points}"/>'
        name, kind = self.sample.rare(), self.sample.common()
        return (
            f'<td class="memItem"><a href="#a{self._hex(32)}">{name}</a>'
            f" (<span>{kind}</span>&lt;T&gt; &amp;l{bits(10):05})</td>"
        )

    def _diff(self, path: str, changed: int) -> list[str]:
        lines = [f"diff --git a/{path} b/{path}", f"index {self._hex(10)}..{self._hex(10)} 100644"]
        lines += f"--- a/{path}", f"+++ b/{path}", f"@@ -1,{changed * 2} +1,{changed * 2} @@"
        is_svg = path.endswith(".svg")
        return lines + [sign + self._line(is_svg) for _ in range(changed) for sign in " -+"]

    def deployment(self, day: datetime) -> str:
        for _ in range(10):  # pages come and go
            self._pages[self.chance.randrange(len(self._pages))] = self._new_page()
        pages = self.chance.sample(self._pages, int(self.chance.triangular(300, 1900, 550)))
        counts = {path: 1 + int(self.chance.expovariate(1 / 25)) for path in sorted(pages)}
        sha, title = self._hex(40), f"deploying docs (example/tvm@{self._hex(40)})"
        lines = ["bot pushed a commit to branch asf-site"]
        lines += "in repository https://git.example.org/repos/tvm-site.git", "", f"commit {sha}"
        lines += "Author: docs-bot <bot@example.org>", f"AuthorDate: {day.ctime()} +0000", ""
        lines += f"    {title}", "---"
        for path, changed in counts.items():
            ending = path[-47:]
            lines.append(f" ...{ending[max(0, ending.find('/')) :]} | {changed * 2} +-")
        total = sum(counts.values())
        lines += f" {len(counts)} files changed, {total} insertions(+), {total} deletions(-)", ""
        for path, changed in counts.items():
            if len(lines) > MAX_LINES:
                lines[MAX_LINES:] = [f"... {total * 2} lines suppressed ..."]
                break
            lines += self._diff(path, changed)
        return self._mail(day, f"(tvm-site) branch asf-site updated: {title}", "\n".join(lines))


@click.command(help=__doc__)
@click.argument("mbox_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--scale", type=click.FloatRange(0, 1, min_open=True), default=1.0)
def main(mbox_dir: Path, out: Path, scale: float) -> None:
    mboxes, chance = sorted(mbox_dir.glob("*.mbox")), random.Random(0)
    writer = Writer(Sample(mboxes, chance))
    out.mkdir(parents=True)
    for path in mboxes:
        with path.open("rb") as stream:
            kept = [mail for mail in split_mbox(stream) if chance.random() < scale]
        if kept:
            quoted = (mail.replace(b"\nFrom ", b"\n>From ") + b"\n" for mail in kept)
            (out / path.name).write_bytes(b"".join(quoted))
    events = int((DEPLOYMENTS + THREADS) * scale)
    for number in range(events):
        day = START + timedelta(days=DAYS * number / events)
        deploys = number * DEPLOYMENTS % (DEPLOYMENTS + THREADS) < DEPLOYMENTS
        mails = [writer.deployment(day)] if deploys else writer.thread(day, number + 4000)
        with (out / f"{day:%Y-%m}.mbox").open("ab") as month:
            month.writelines(mail.encode() for mail in mails)


if __name__ == "__main__":
    main()
