"""Run `up` on an empty folder against a stand-in archive and a git host, then push to the host.

The data folder that it leaves in WORK is ready for `benchmarks.agreement`.
"""

import argparse
import subprocess
import time
from pathlib import Path

from indexer.folder import DataFolder
from tests.archive import StandIn, read_mboxes
from tests.commands import command, eventually, get_json, run, served
from tests.gitserver import GitServer

PATIENCE = 3600
NEW = "A made-up commit"


def main(mboxes, clone, work, since, delay):
    host, folder = work / "host" / clone.name, DataFolder(work / "data")
    subprocess.run(["git", "clone", "--quiet", "--bare", clone, host], check=True)

    def git(*arguments):
        identity = ["-c", "user.name=Ada Quill", "-c", "user.email=ada@example.org"]
        return subprocess.check_output(
            ["git", "-C", host, *identity, *arguments], text=True
        ).strip()

    mails = [m for f in sorted(mboxes.glob("*.mbox")) if f.stem >= since for m in read_mboxes(f)]
    head, count = git("rev-parse", "HEAD"), int(git("rev-list", "--count", "HEAD"))
    branch = git("branch", "--show-current")
    with StandIn(mails) as archive, GitServer(host.parent) as server:
        up = command(folder, "up", "--archive", archive.url, "--list", mails[0].list)
        up += ["--delay", delay, "--every", "20s", "--git", server.template, "--repo", clone.stem]
        began = time.monotonic()
        with served(up, work / "log") as (_, url):

            def reach(what, condition):
                eventually(lambda: time.sleep(1) or condition(), PATIENCE)
                print(f"{time.monotonic() - began:5.0f} s  {what}", flush=True)

            def search(query):
                return get_json(f"{url}/api/search?excerpts=0&q={query}")

            def place(sha):
                return [(r["release"], r["branches"]) for r in search(f"hash:{sha}")["results"]]

            def status():
                return get_json(f"{url}/api/status")

            whole = f"branch:{branch}+-is:partial"
            reach(f"{count:,} commits are searchable", lambda: search(whole)["total"] >= count)
            print(f"         The crawl has {status()['mails']:,} of {len(mails):,} mails by then.")
            reach("All the mail is indexed", lambda: status()["mails"] == len(mails))
            reach("Symbols are read", lambda: ": read " in (work / "log").read_text())
            new = git("commit-tree", "-p", head, "-m", NEW, f"{head}~^{{tree}}")
            git("update-ref", "HEAD", new)
            git("tag", "v999.0", new)
            reach("A push and a tag show", lambda: place(new) == [("v999.0", [branch])])
            git("update-ref", "HEAD", head)
            git("tag", "--delete", "v999.0")
            reach("A force push and a deleted tag show", lambda: place(new) == [(None, [])])
    print(run(folder, "verify").stderr, end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.first_run", description=__doc__)
    for name in ("mboxes", "clone", "work"):
        parser.add_argument(name, type=lambda path: Path(path).absolute())
    parser.add_argument("--since", default="", help="the first month of mail, as YYYY-MM")
    parser.add_argument("--delay", default="5", help="the crawl's seconds between requests")
    main(**vars(parser.parse_args()))
