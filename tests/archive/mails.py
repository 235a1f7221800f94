"""Mail as the archive files it. Nothing here uses the product's parsers, which it is to test."""

import re
import time
from base64 import b32encode
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.header import decode_header, make_header
from email.parser import HeaderParser
from email.utils import format_datetime, parsedate_to_datetime
from functools import cached_property
from hashlib import sha256

LIST = "commits@demo.example.org"


class Mail:
    def __init__(self, raw):
        self.raw = raw
        self.hidden = False  # by an admin: counted, but served nowhere
        self.edited = False  # by an admin: listed, but without its source
        head, *body = re.split(rb"\r?\n\r?\n", raw, maxsplit=1)
        self._headers = HeaderParser().parsestr(head.decode(errors="replace"))
        self.message_id = self.header("Message-ID")
        self.subject = self.header("Subject")
        self.list = self.header("List-Id").rpartition("<")[2].rstrip(">").replace(".", "@", 1)
        self.epoch = _epoch(self.header("Date")) or _epoch(" ".join(self._envelope.split()[2:]))
        # As in the archive, a second delivery of a mail gets the id of the first.
        facts = f"{self.list} {self.message_id} {self.header('Date')} {self.subject}".encode()
        self.id = b32encode(sha256(b"".join([facts, *body])).digest()[:20]).decode().lower()

    @property
    def _envelope(self):
        return self._headers.get_unixfrom() or ""

    def header(self, name):
        value = re.sub(r"\r?\n", "", self._headers.get(name, "")).strip()
        return str(make_header(decode_header(value))) if "=?" in value else value

    @property
    def month(self):
        return time.strftime("%Y-%m", time.gmtime(self.epoch))

    @property
    def source(self):
        return self.raw.decode(errors="replace").encode()

    @property
    def exported(self):
        """The mail in mboxrd form."""
        if self.edited:
            return b"\n"
        source = self.source
        if not self._envelope:
            received = _epoch(self.header("Received").rpartition(";")[2]) or self.epoch
            source = f"From MAILER-DAEMON {time.asctime(time.gmtime(received))}\n".encode() + source
        return re.sub(rb"\n(>*From[ \t])", rb"\n>\1", source).removesuffix(b"\n") + b"\n\n"

    @property
    def text(self):
        part = message_from_bytes(self.raw, policy=policy.default).get_body(("plain", "html"))
        return part.get_content() if part else ""

    @cached_property
    def opening(self):
        text = Mail(self.raw[:8000]).text
        return text if len(text) <= 200 else f"{text[:200]}..."


def _epoch(date):
    try:
        moment = parsedate_to_datetime(date)
    except ValueError:
        return None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def read_mboxes(path):
    """Every mail of an mboxrd file, or of all the `.mbox` files in a folder."""
    return [
        Mail(re.sub(rb"\n>(>*From[ \t])", rb"\n\1", quoted.removesuffix(b"\n")))
        for file in (sorted(path.glob("*.mbox")) if path.is_dir() else [path])
        for quoted in re.split(rb"(?m)^(?=From )", file.read_bytes())
        if quoted.strip()
    ]


def made_up_mail(when, subject=None, *, body=None, message_id=None, reply_to=None, to=LIST):
    """A mail sent at an ISO time in UTC. An empty `message_id` leaves that header out."""
    moment = datetime.fromisoformat(when).replace(tzinfo=UTC)
    subject = subject or f"Made-up note of {when}"
    if message_id is None:
        message_id = f"<{sha256(f'{when}{subject}{to}'.encode()).hexdigest()[:16]}@example.org>"
    headers = {
        "Date": format_datetime(moment),
        "From": "sample@example.org",
        "List-Id": f"<{to.replace('@', '.')}>",
        "Subject": subject,
        "Message-ID": message_id,
        "In-Reply-To": reply_to and reply_to.message_id,
        "Content-Type": "text/plain; charset=utf-8",
    }
    head = "".join(f"{name}: {value}\n" for name, value in headers.items() if value)
    body = body or f"{subject}\nFrom here on it is filler.\n" + "Filler, and more.\n" * 30
    return Mail(f"From sample@example.org {moment.ctime()}\n{head}\n{body}".encode())
