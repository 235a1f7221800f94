"""What the store holds: copies, and where each came from."""

from enum import StrEnum
from hashlib import sha256

from msgspec import Struct


class Form(StrEnum):
    MAIL = "mail"  # a raw mail, without an envelope line
    JSON = "json"  # the archive's `email.lua` reply: addresses are masked
    PAGE = "page"  # an archive page, as HTML or saved text: masked, and may be a whole thread
    GIT = "git"  # one commit, read from a clone
    RELEASE = "release"  # a placement: the first release and the branch of some commits


class Copy(Struct, frozen=True):
    form: Form
    key: bytes  # copies with one key are stored once
    data: bytes

    @classmethod
    def of(cls, form: Form, data: bytes) -> "Copy":
        """A copy known by its bytes. Raw mail has a looser key: see `sources.mail`."""
        return cls(form, sha256(form.encode() + b"\0" + data).digest(), data)


class Origin(Struct, frozen=True):
    """One way in which a copy reached us. Times are seconds since 1970, UTC."""

    list: str | None = None  # commits@tvm.apache.org
    archive: str | None = None  # https://lists.apache.org
    permalink: str | None = None  # the archive's opaque id
    epoch: int | None = None  # the archive's time for the mail
    envelope: int | None = None  # the mbox envelope's time, kept only for mail with no Date
