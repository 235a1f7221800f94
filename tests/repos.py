"""Real git repositories, and the mail that a list would carry about them. All of it is made up.

repo = Repo(tmp_path / "demo")
sha = repo.commit("Add a cache (#1)", {"cache.py": "size = 1\\n", "old.py": None})
(tmp_path / "list.mbox").write_bytes(mbox([repo.mail(sha), notice(1, "Add a cache")]))
"""

import html
import os
import re
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from email.header import Header
from email.utils import format_datetime
from hashlib import sha256
from pathlib import Path

LIST = "commits@demo.example.org"
START = datetime(2024, 1, 10, 12, tzinfo=UTC)
GREETING = "This is an automated email from the example.org git repository."
NOTICE_FOOTER = "-- \nThis is an automated message from the example.org Git Service.\n"
EXECUTABLE, SYMLINK, SUBMODULE = "100755", "120000", "160000"


@dataclass(frozen=True)
class Entry:
    """A file with another mode. A submodule's content is a commit id."""

    mode: str
    content: str | bytes


class Repo:
    """A bare repository, so any path and mode can be committed on any system."""

    def __init__(self, path, name="demo", list_address=LIST):
        self.path, self.name, self.list_address = Path(path), name, list_address
        self.dates = {}
        self._tips = {}
        self.path.mkdir(parents=True)
        self.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main")

    def git(self, *arguments, stdin=b""):
        """Run git here, untouched by the user's settings, and return what it prints."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "COLUMNS": "80"}
        identity = ["-c", "user.name=Ada Quill", "-c", "user.email=ada@example.org"]
        command = ["git", *identity, f"--git-dir={self.path}", *arguments]
        done = subprocess.run(command, input=stdin, env=env, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode(errors="replace")

    def commit(
        self, message, files=None, *, author="Ada Quill", date=None, branch="main", parents=None
    ):
        """Commit on a branch and return the id. `files` maps a path to its content, to an `Entry`,
        or to None to delete it. `date` is a datetime or ISO text, by default an hour after the
        last commit. A new branch starts at main, unless `parents` says otherwise.
        """
        when = _moment(date or max(self.dates.values(), default=START) + timedelta(hours=1))
        if parents is None:
            parents = [tip] if (tip := self._tips.get(branch) or self._tips.get("main")) else []
        person = f"{author} <{_login(author)}@example.org> {int(when.timestamp())} +0000"
        ref = f"refs/heads/{branch}"
        script = f"reset {ref}\ncommit {ref}\nmark :1\ncommitter {person}\n".encode()
        script += _data(message + "\n")
        for number, parent in enumerate(parents):
            script += f"{'merge' if number else 'from'} {parent}\n".encode()
        for path, content in (files or {}).items():
            script += _file_command(path, content)
        script += b"\nget-mark :1\n"
        sha = self.git("fast-import", "--quiet", "--force", stdin=script).strip()
        self.dates[sha], self._tips[branch] = when, sha
        return sha

    def tag(self, name, sha, *, annotated=False):
        self.git("tag", *(["-m", name] if annotated else []), name, sha)

    def mail(self, sha, *, branch="main", part=None, date=None, pusher="ada", max_lines=10_000):
        """One commit with its diff, sent at the commit's date. `part=(1, 3)` makes it `01/03`."""
        log = self.git("show", "-C", "--cc", "--stat=72", "-p", "--no-decorate", sha)
        log = log.replace("\nDate:   ", "\nAuthorDate: ", 1)
        if "\nMerge: " not in log.partition("\n\n")[0]:
            log = re.sub(r"\n\n(?= \S)", "\n---\n", log, count=1)
        title = self._rows("-1", sha)[0].partition(" ")[2]
        body = self._opening(pusher, "commit", branch)
        if part:
            subject = f"{part[0]:02}/{part[1]:02}: {title}"
        else:
            subject = f"branch {branch} updated: {title}"
            body += f"This push added to refs/heads/{branch}:\n     new {sha[:10]} {title}\n\n"
        return self._send(subject, _capped(body + log, max_lines), pusher, date or self.dates[sha])

    def push(self, old, new, *, branch="main", verb="new", date=None, pusher="ada"):
        """The summary of a push: a row for each commit, one diffstat and no diff. With
        `verb="add"` the repository had the commits already. `old=None` creates the branch.
        """
        if old is None:
            subject = f"branch {branch} created (now {new[:10]})"
            rows, stat = [f"      at {self._rows('-1', new)[0]}"], ""
        else:
            subject = f"branch {branch} updated ({old[:10]} -> {new[:10]})"
            rows = [f" discard {row}" for row in self._rows(f"{new}..{old}")]
            rows = rows or [f"    from {self._rows('-1', old)[0]}"]
            rows += [f"{verb:>8} {row}" for row in self._rows("--reverse", f"{old}..{new}")]
            stat = self.git("diff-tree", "-C", "--stat=72", "--summary", old, new)
            stat = f"\nSummary of changes:\n{stat}"
        body = self._opening(pusher, "change", branch) + "\n".join(rows) + "\n" + stat
        return self._send(subject, _capped(body, 10_000), pusher, date or self.dates[new])

    def _rows(self, *selection):
        return self.git("log", "--abbrev=10", "--format=%h %s", *selection).split("\n")[:-1]

    def _opening(self, pusher, what, branch):
        return (
            f"{GREETING}\n\n{pusher} pushed a {what} to branch {branch}\n"
            f"in repository https://git.example.org/repos/{self.name}.git\n\n"
        )

    def _send(self, subject, body, pusher, date):
        subject, sender = f"({self.name}) {subject}", f"{pusher}@example.org"
        return letter(subject, body, sender=sender, date=date, list_address=self.list_address)


def letter(subject, body, *, sender="ada@example.org", date=START, list_address=LIST, headers=None):
    """Any raw mail. Its Message-ID follows from its content, unless `headers` gives one."""
    digest = sha256(f"{subject}{body}{date}".encode()).hexdigest()[:20]
    fields = {
        "Date": format_datetime(_moment(date)),
        "From": sender,
        "List-Id": f"<{list_address.replace('@', '.')}>",
        "Subject": subject
        if subject.isascii() and subject.isprintable()
        else Header(subject, "utf-8").encode(),
        "Message-ID": f"<{digest}@example.org>",
        "Content-Type": "text/plain; charset=utf-8",
        "Content-Transfer-Encoding": "8bit",
    } | (headers or {})
    lines = [f"{name}: {value}\n" for name, value in fields.items() if value is not None]
    return ("".join(lines) + "\n" + body).encode()


def notice(
    number, title, text="", *, action="opened", actor="bruno", repo="demo", topic="pull", **more
):
    """A GitHub notice about a `pull` or an `issue`. `action` is opened, commented, closed or
    merged; `review=(path, hunk)` makes it a comment on code. The rest goes to `letter`.
    """
    noun, tag, folder = ("PR", "PR", "pull") if topic == "pull" else ("issue", "I", "issues")
    deed = {
        "opened": f"opened a new {'pull request' if topic == 'pull' else 'issue'},",
        "commented": f"commented on {noun}",
    }.get(action, f"{action} {noun}")
    text = "".join(f"   {line}\n" for line in text.split("\n")) if text else ""
    if review := more.pop("review", None):
        deed, rule = "commented on code in PR", "#" * 10
        text = f"{rule}\n{review[0]}:\n{rule}\n{review[1].rstrip()}\n\nReview Comment:\n{text}"
    subject = f"{'' if deed.startswith('opened') else 'Re: '}[{tag}] {title} [{repo}]"
    url = f"https://github.com/example/{repo}/{folder}/{number}"
    body = f"{actor} {deed} #{number}:\nURL: {url}\n\n{text}\n{NOTICE_FOOTER}"
    return letter(subject, body, sender=f'"{actor} (via GitHub)" <git@example.org>', **more)


def mbox(mails):
    envelope = b"From list@example.org Wed Jan 10 12:00:00 2024\n"
    return b"".join(envelope + re.sub(rb"(?m)^(>*From )", rb">\1", mail) + b"\n" for mail in mails)


def page(mails, permalink="made0up0permalink"):
    """A thread as the archive's plain page serves it: bodies escaped, subjects not."""
    (subject, sender, posted, body), *replies = map(_shown, mails)
    text = (
        f'<html><head><link rel="canonical" href="/thread.html/{permalink}" />\n'
        f"<title>{html.escape(subject)}</title></head><body>\n"
        f'Posted to <a href="/list.html?{LIST}">{LIST}</a> by {html.escape(sender)} on {posted}'
        f"<br/><h1>{subject}</h1><pre>{html.escape(body)}</pre><hr/>\n"
    )
    for subject, sender, _, body in replies:
        text += f"<h2>{subject}</h2>\n<b>Posted by {html.escape(sender)}.</b><hr/>"
        text += f"<pre>{html.escape(body)}</pre><hr/>\n"
    return (text + "</body></html>\n").encode()


def page_text(mails, *, stripped=False):
    """That page saved as text. `stripped` loses blank lines and all but single spaces."""
    (subject, sender, posted, body), *replies = map(_shown, mails)
    text = f"Posted to {LIST} by {sender} on {posted}\n\n{subject}\n\n{body}"
    for subject, sender, _, body in replies:
        text += f"\n{subject}\n\nPosted by {sender}.\n{body}"
    if stripped:
        lines = (re.sub(r"[ \t]+", " ", line).strip(" ") for line in text.split("\n"))
        text = "\n".join(filter(None, lines))
    return text.encode()


def _shown(mail):
    message = message_from_bytes(mail, policy=policy.default)
    posted = f"{message['Date'].datetime:%Y/%m/%d %H:%M:%S} UTC"
    return str(message["Subject"]), str(message["From"]), posted, mail.split(b"\n\n", 1)[1].decode()


def _capped(body, max_lines):
    lines = body.removesuffix("\n").split("\n")
    kept = [line if len(line) < 500 else line[:493] + " [...]" for line in lines[:max_lines]]
    if len(lines) > max_lines:
        kept.append(f"... {len(lines) - max_lines} lines suppressed ...")
    return "\n".join(kept) + "\n"


def _file_command(path, content):
    quoted = '"' + "".join(f"\\{byte:03o}" for byte in path.encode()) + '"'
    if content is None:
        return f"D {quoted}\n".encode()
    entry = content if isinstance(content, Entry) else Entry("100644", content)
    if entry.mode == SUBMODULE:
        return f"M {entry.mode} {entry.content} {quoted}\n".encode()
    return f"M {entry.mode} inline {quoted}\n".encode() + _data(entry.content)


def _data(content):
    content = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(content), content)


def _moment(date):
    moment = datetime.fromisoformat(date) if isinstance(date, str) else date
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def _login(name):
    return re.sub(r"[^a-z]", "", name.lower()) or "dev"
