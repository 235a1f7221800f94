"""Set up notmuch and public-inbox as someone who wanted them fast would."""

import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.measuring import Client, Usage, free_port, measured, server
from indexer.sources.mail import split_mbox

# One importer for the whole run, with a large batch, no fsync and a shard for each core.
_IMPORT = """
use PublicInbox::Config; use PublicInbox::InboxWritable; use PublicInbox::MboxReader;
use PublicInbox::SearchIdx;
$PublicInbox::SearchIdx::BATCH_BYTES = 32 * 1024 * 1024;
my $inbox = PublicInbox::InboxWritable->new(PublicInbox::Config->new->lookup_name("list"));
$inbox->{-no_fsync} = 1;
my $importer = $inbox->importer(1);
for my $path (@ARGV) {
    open my $file, "<", $path or die "$path: $!";
    PublicInbox::MboxReader->mboxrd($file, sub { $importer->add($_[0]) });
}
$importer->done;
"""


def build_notmuch(mboxes: list[Path], root: Path) -> Usage:
    """Only `notmuch new` is timed. Splitting the mboxes into a Maildir is not."""
    shutil.rmtree(root, ignore_errors=True)
    for name in ("cur", "new", "tmp"):
        (root / name).mkdir(parents=True)
    for path in mboxes:
        with path.open("rb") as stream:
            for number, mail in enumerate(split_mbox(stream)):
                (root / "cur" / f"{path.stem}.{number}").write_bytes(mail.partition(b"\n")[2])
    config = root.with_suffix(".config")
    config.write_text(
        f"[database]\npath={root}\n[new]\ntags=\n[maildir]\nsynchronize_flags=false\n"
    )
    return measured(["notmuch", "new", "--quiet"], {"NOTMUCH_CONFIG": str(config)})


def _environment(root: Path) -> dict[str, str]:
    # With a folder for compiled helpers, it starts git by vfork.
    return {"PI_CONFIG": str(root / "config"), "PERL_INLINE_DIRECTORY": str(root / "inline")}


def build_public_inbox(mboxes: list[Path], root: Path) -> Usage:
    shutil.rmtree(root, ignore_errors=True)
    (root / "inline").mkdir(parents=True)
    options = ["-V2", "-L", "full", "--jobs", "3", "list", str(root / "inbox")]
    measured(
        ["public-inbox-init", *options, "http://127.0.0.1/list", "list@example.org"],
        _environment(root),
    )
    return measured(["perl", "-e", _IMPORT, *mboxes], _environment(root))


def public_inbox_server(root: Path, workers: int = 0) -> AbstractContextManager[Client]:
    """Serve the inbox as `/list`. With no `workers`, the first process answers."""
    port = free_port()
    command = ["public-inbox-httpd", "--listen", f"127.0.0.1:{port}", f"-W{workers}"]
    return server(command, port, _environment(root))
