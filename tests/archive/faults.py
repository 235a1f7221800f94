"""Faults for `stage`. Those of an mbox count in mails, as it is sent one mail to a chunk."""

import gzip
from dataclasses import replace
from itertools import islice

from tests.archive.server import HTML, Reply

SERVER_ERROR = Reply(b"API error occurred.", status=500)
BAN_PAGE = Reply(b"<html><body><h1>You are banned</h1></body></html>\n\n", content_type=HTML)
HANG_UP = Reply(wire=b"", ending="cut")
SILENCE = Reply(wire=b"", ending="stall")


def slow_down(status, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Reply(b"Slow down", status=status, headers=headers)


def redirect(url):
    return Reply(status=302, headers={"Location": url})


def short(keep):
    """A clean 200 with only a slice of the mails."""
    return lambda reply: replace(reply, chunks=list(reply.chunks)[keep])


def cut(after, ending="cut"):
    """Some whole mails, then two thirds of the next. A "clean" ending hides the break."""

    def spoil(reply):
        mails = list(islice(reply.chunks, after + 1))
        torn = [mail[: len(mail) * 2 // 3].rstrip() for mail in mails[after:]]
        return replace(reply, chunks=mails[:after] + torn, ending=ending)

    return spoil


def stall(after):
    return cut(after, ending="stall")


def choke_on(text):
    """The export breaks at the mail that holds this text, whatever period is asked for."""

    def spoil(reply):
        mails = list(reply.chunks)
        bad = [place for place, mail in enumerate(mails) if text in mail]
        return replace(
            reply, chunks=mails[: bad[0]] if bad else mails, ending="cut" if bad else "clean"
        )

    return spoil


def half_a_body(reply):
    """The full Content-Length, and half of the bytes."""
    promised = {"Content-Length": str(len(reply.body))}
    return replace(reply, body=reply.body[: len(reply.body) // 2], headers=promised, ending="cut")


def gzipped(keep=1.0):
    """A complete HTTP reply that holds this share of a gzip stream."""

    def spoil(reply):
        packed = gzip.compress(reply.whole())
        body = packed[: int(len(packed) * keep)]
        return replace(reply, body=body, chunks=None, headers={"Content-Encoding": "gzip"})

    return spoil
