"""What can go wrong with an archive, by how much of the crawl it costs."""

from indexer.errors import PatchtrailError


class RequestFailed(PatchtrailError):
    """One request gave nothing usable. The crawl goes on."""


class NoSuchRequest(RequestFailed):
    """The archive does not know this kind of request."""


class BrokenReply(RequestFailed):
    """A reply was cut short, or never began."""

    def __init__(self, cause: str, received: bytes = b"") -> None:
        super().__init__(cause)
        self.received = received


class ReplyTooLarge(BrokenReply):
    """We cut the reply short ourselves, at the size limit."""


class ReplyTooSlow(BrokenReply):
    """We stopped waiting for the reply."""


class CrawlStopped(PatchtrailError):
    """Any further request would be useless or unwelcome."""


class Unreachable(CrawlStopped):
    """Nothing answers at the archive's address."""


class AskedToWait(CrawlStopped):
    def __init__(self, cause: str, seconds: float) -> None:
        super().__init__(cause)
        self.seconds = seconds
