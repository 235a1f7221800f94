"""Raw mail as mboxrd."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from indexer.parse.headers import header_text, mail_time, split_mail
from indexer.sources.files import UNENDED_ENVELOPE
from indexer.store.copies import Origin

_ENVELOPE = b"From patchtrail@localhost "
_FROM = re.compile(rb"\n(?=>*From[ \t])")
# Readers know an envelope by its four-digit year. Our import takes time zero for "unknown".
_WRITABLE_TIMES = range(-30_000_000_000, 250_000_000_000)


def mbox_entry(mail: bytes, origins: Sequence[Origin]) -> bytes:
    ended = mail.endswith(b"\n")
    envelope = _ENVELOPE if ended else UNENDED_ENVELOPE
    seconds = _time(mail, origins)
    moment = datetime(1970, 1, 1) + timedelta(0, seconds if seconds in _WRITABLE_TIMES else 0)
    entry = b"%b%b\n%b" % (envelope, moment.ctime().encode(), mail)
    return _FROM.sub(b"\n>", entry) + (b"\n" if ended else b"\n\n")


def _time(mail: bytes, origins: Sequence[Origin]) -> int:
    """For mail without a Date, only the envelope can carry the time that the index gave it."""
    epochs = [origin.epoch for origin in origins if origin.epoch is not None]
    envelopes = [origin.envelope for origin in origins if origin.envelope is not None]
    sent = mail_time(header_text(split_mail(mail)[0], "Date"))
    return min(epochs or envelopes, default=0) if sent is None else sent
