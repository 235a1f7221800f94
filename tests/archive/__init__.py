"""Stand-ins for a Pony Mail archive: real HTTP on loopback, with faults to stage.

with StandIn(read_mboxes(folder)) as archive:
    archive.stage("mbox.lua", faults.cut(after=3), times=1)
    ...  # crawl archive.url, then look at archive.log
"""

from tests.archive import faults
from tests.archive.mails import LIST, Mail, made_up_mail, read_mboxes
from tests.archive.ponymail import StandIn
from tests.archive.replay import Replay
from tests.archive.server import Reply

__all__ = ["LIST", "Mail", "Replay", "Reply", "StandIn", "faults", "made_up_mail", "read_mboxes"]
