"""The stand-in, holding the same mail, must answer as a real Pony Mail server did."""

import json
import re
from http.client import HTTPConnection, IncompleteRead

import pytest

from tests.archive import Replay, Reply, StandIn, faults, read_mboxes
from tests.archive.mails import Mail
from tests.shared_data import SHARED, needs_shared

pytestmark = needs_shared

RECORDED = SHARED / "data" / "archive" / "recorded"
# Requests that no crawl makes: other endpoints, searches, and malformed queries.
UNUSED = re.compile(
    r"thread\.lua|\.lua/|preferences|plain$|listid=|header_messageid=|since=|&s=|attachment="
    r"|date=2024$|d=2024-13|mbox\.lua\?list=commits$|stats\.lua\?list=commits@.*&domain"
)


def recorded_mails():
    cases = json.loads((RECORDED / "cases.json").read_text(encoding="utf-8"))
    for case, mail in zip(cases, read_mboxes(RECORDED.parent / "loaded.mbox"), strict=True):
        if case["case"] == "no-envelope":
            mail = Mail(mail.raw.partition(b"\n")[2])
        if case["case"] == "no-newline":
            mail = Mail(mail.raw.removesuffix(b"\n"))
        mail.id = case["permalink"]
        mail.hidden, mail.edited = case["case"] == "hidden", case["case"] == "no-source"
        if case["case"] != "private":
            yield mail


def get(server, target):
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=10)
    try:
        connection.request("GET", target)
        reply = connection.getresponse()
        return reply.status, reply.headers["Content-Type"], reply.read()
    finally:
        connection.close()


def narrowed(real, ours):
    """The real JSON, less the keys that the stand-in leaves out."""
    if isinstance(real, list):
        return [narrowed(*pair) for pair in zip(real, ours, strict=True)]
    if isinstance(real, dict) and not any(key[0].isdigit() for key in real):
        assert bool(real) == bool(ours)
        return {key: narrowed(real[key], value) for key, value in ours.items()}
    return real


def unindented(page):
    """Only outside `pre`, where the layout of the source means nothing."""
    parts = re.split(rb"(?s)(<pre>.*?</pre>)", page)
    return [part if part.startswith(b"<pre>") else part.split() for part in parts]


@pytest.mark.parametrize(
    ("recordings", "max_hits", "at_least"),
    [(RECORDED, 5000, 179), (RECORDED / "max-hits-5", 5, 14)],
)
def test_the_stand_in_gives_the_recorded_replies(recordings, max_hits, at_least):
    with StandIn(recorded_mails(), max_hits=max_hits) as stand_in, Replay(recordings) as replay:
        targets = [target for target in replay.replies if not UNUSED.search(target)]
        assert len(targets) >= at_least
        for target in targets:
            (*real_head, real), (*our_head, ours) = get(replay, target), get(stand_in, target)
            assert our_head == real_head, target
            if "json" in real_head[1]:
                ours = json.loads(ours)
                real = narrowed(json.loads(real), ours)
            elif "html" in real_head[1]:
                ours, real = unindented(ours), unindented(real)
            assert ours == real, target


@pytest.mark.parametrize(("wire", "mails"), [("mbox-db-down", 0), ("mbox-fails-midway", 1)])
def test_a_staged_break_reaches_a_client_as_the_recorded_ones_do(wire, mails):
    recorded = Reply(wire=(RECORDED / "wire" / f"{wire}.http").read_bytes(), ending="stall")
    staged = faults.choke_on([b"<first-second@", b"<plain@"][mails])
    for fault in (recorded, staged):
        with StandIn(recorded_mails()) as stand_in:
            stand_in.stage("mbox", fault)
            with pytest.raises(IncompleteRead) as broken:
                get(stand_in, "/api/mbox.lua?list=commits&domain=demo.example.org&d=2024-01")
            assert len(re.findall(rb"(?m)^From ", broken.value.partial)) == mails
