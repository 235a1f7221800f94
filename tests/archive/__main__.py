"""Serve mbox files as an archive, for crawling by hand."""

import argparse
import threading
from contextlib import suppress
from pathlib import Path

from tests.archive import StandIn, read_mboxes

parser = argparse.ArgumentParser(prog="python -m tests.archive", description=__doc__)
parser.add_argument("mboxes", type=Path, help="an mbox file, or a folder of them")
parser.add_argument("--port", type=int, default=0)
parser.add_argument("--max-hits", type=int, default=5000, help="the cap on a list of ids")
options = parser.parse_args()

mails = read_mboxes(options.mboxes)
with StandIn(mails, port=options.port, max_hits=options.max_hits) as archive:
    lists = ", ".join(sorted({mail.list for mail in mails}))
    print(f"{archive.url} serves {len(mails):,} mails of {lists}", flush=True)
    with suppress(KeyboardInterrupt):
        threading.Event().wait()
