"""What to crawl and how often, remembered in the data folder so that every command agrees."""

import json
import logging
import os
import re
import tomllib
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import msgspec

from indexer.code.mirror import check_repo_name
from indexer.errors import BadInput
from indexer.folder import DataFolder
from indexer.parse.names import repo_from

APACHE_DELAY = 5.0
APACHE_GIT = "https://github.com/apache/{repo}.git"
TVM_LIST = "commits@tvm.apache.org"
TVM_REPOS = ("tvm", "tvm-ffi")
LONGEST_INTERVAL = 366 * 24 * 3600

_LIST_ADDRESS = re.compile(r"[a-z0-9][a-z0-9._+-]*@[a-z0-9-]+(\.[a-z0-9-]+)+")
# ASCII only, so that no other spelling of apache.org slips past the rule on the delay.
_ARCHIVE_URL = re.compile(
    r"https?://([\w-]+(\.[\w-]+)*\.?|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w.~%/-]*)?",
    re.ASCII | re.IGNORECASE,
)
# The status page shows the URL to anyone, so only ssh may name a user.
_GIT_URL = re.compile(r"(?:(?:https?|git)://|ssh://(?:\w[\w.-]*@)?|file://(?=/))[^@?#/]*/[^?#]*")

_COMMENTS = {
    "lists": "The mailing lists to crawl.",
    "archive": "The Pony Mail archive that holds them.",
    "delay": f"Seconds between requests: at least {APACHE_DELAY:g} for apache.org.",
    "every": "Seconds between the crawls of `patchtrail up`.",
    "via": 'The spider: "mbox", or "plain", which masks addresses and misses some mail.',
    "contact": "Your address or URL, sent in User-Agent so that the archive can reach you.",
    "git": 'Where git mirrors are fetched from: a URL with {repo} in it, or "" for nowhere.',
    "repos": "The repositories to mirror.",
}


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of a data folder. The constructor raises `BadInput` for a bad value."""

    lists: tuple[str, ...] = (TVM_LIST,)
    archive: str = "https://lists.apache.org"
    delay: float = APACHE_DELAY
    every: float = 3600.0
    via: Literal["mbox", "plain"] = "mbox"
    contact: str = ""
    # Until they are chosen, these two follow the archive and the lists.
    git: str | None = None
    repos: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        lists = tuple(dict.fromkeys(address.strip().lower() for address in self.lists))
        msgspec.structs.force_setattr(self, "lists", lists)
        msgspec.structs.force_setattr(self, "archive", self.archive.strip().rstrip("/"))
        _check_lists(self.lists)
        _check_archive(self.archive)
        _check_delay(self.delay, self.archive)
        if not 0 < self.every <= LONGEST_INTERVAL:
            raise BadInput(f"`every` must be over 0 seconds and up to a year, not {self.every:g}.")
        if not (self.contact.isascii() and self.contact.isprintable()):
            raise BadInput(f"`contact` must be one line of ASCII, not {self.contact!r}.")
        repos = tuple(dict.fromkeys(check_repo_name(repo) for repo in self.repos))
        msgspec.structs.force_setattr(self, "repos", repos)
        _check_git(self.git or "")

    def mirror_urls(self) -> dict[str, str]:
        """The URL of each repository to mirror. Raises `BadInput` if only half is chosen."""
        is_apache = _is_apache(self.archive)
        git = APACHE_GIT if self.git is None and is_apache else self.git
        repos = self.repos or (TVM_REPOS if TVM_LIST in self.lists else ())
        if git is None and self.repos:
            raise BadInput(f"Say where {repos[0]} is fetched from, with --git URL or `git`.")
        if self.git and not repos:
            raise BadInput(f"Say what is fetched from {git}, with --repo NAME or `repos`.")
        if git and "{repo}" not in git and len(repos) > 1:
            raise BadInput(f"{git} needs {{repo}} in it, to serve for {' and '.join(repos)}.")
        # A podling's repository may have a longer name than the mail gives it.
        return {repo_from(repo): git.replace("{repo}", repo) for repo in repos} if git else {}


def _check_git(git: str) -> None:
    if git and not (git.isprintable() and (_GIT_URL.fullmatch(git) or Path(git).is_absolute())):
        raise BadInput(
            f"`git` must be an absolute path, or an http, https, git, ssh or file URL like"
            f" {APACHE_GIT}, with no password or query."
        )


def _check_lists(lists: tuple[str, ...]) -> None:
    if not lists:
        raise BadInput("`lists` is empty. Name a list, such as commits@tvm.apache.org.")
    for address in lists:
        if not _LIST_ADDRESS.fullmatch(address):
            raise BadInput(f"{address!r} is not a list address like commits@tvm.apache.org.")


def _check_archive(archive: str) -> None:
    url = _ARCHIVE_URL.fullmatch(archive)
    try:
        usable = url is not None and urlsplit(archive).port != 0
    except ValueError:
        usable = False
    if not usable:
        raise BadInput(
            f"The archive must be an http or https URL like https://lists.apache.org, with no"
            f" login or query, not {archive!r}."
        )


def _is_apache(archive: str) -> bool:
    return f".{urlsplit(archive).hostname}".rstrip(".").endswith(".apache.org")


def _check_delay(delay: float, archive: str) -> None:
    if not 0 <= delay <= 600:
        raise BadInput(f"The delay must be from 0 to 600 seconds, not {delay:g}.")
    if delay < APACHE_DELAY and _is_apache(archive):
        host = (urlsplit(archive).hostname or "").rstrip(".")
        raise BadInput(
            f"The delay for {host} must be at least {APACHE_DELAY:g} seconds, not {delay:g}:"
            " Apache bans hasty clients from all of its sites."
        )


def load_settings(folder: DataFolder, **options: object) -> Settings:
    """The settings in force: an option, else the environment, else the file, else the default.

    Options are named as the fields are. One that is None or an empty tuple was not given.
    """
    remembered = _read(folder)
    given = {name: value for name, value in options.items() if value not in (None, ())}
    for name in ("archive", "git"):
        if value := os.environ.get(f"PATCHTRAIL_{name.upper()}"):
            given.setdefault(name, value)
    try:
        return msgspec.convert(remembered | given, Settings, strict=False)
    except (msgspec.ValidationError, BadInput) as error:
        where = f" (Settings are also read from {folder.settings}.)" if remembered else ""
        cause = error if isinstance(error, BadInput) else f"Bad setting: {error}."
        raise BadInput(f"{cause}{where}") from None


class LatestSettings:
    """Gives a long-running reader the settings in force, or the last good ones after a bad edit."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._good = Settings()
        self._fault: str | None = None
        self.get()

    def get(self) -> Settings:
        """Return the latest good settings. A bad file is logged once, and raises nothing."""
        try:
            self._good, self._fault = load_settings(self._folder), None
        except BadInput as error:
            if str(error) != self._fault:
                self._fault = str(error)
                logging.getLogger(__name__).warning("%s The earlier settings stay in use.", error)
        return self._good


def _read(folder: DataFolder) -> dict[str, object]:
    try:
        values = tomllib.loads(folder.settings.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot read {folder.settings}: {error}.") from error
    if unknown := sorted(values.keys() - _COMMENTS.keys()):
        raise BadInput(
            f"{folder.settings} has an unknown key, {unknown[0]!r}."
            f" The keys are {', '.join(_COMMENTS)}."
        )
    return values


def save_settings(folder: DataFolder, settings: Settings) -> None:
    """Replace the file in one step, so that no reader and no crash meets half of it."""
    # These values are all printable strings and finite numbers, which JSON and TOML write alike.
    text = "\n".join(
        f"# {comment}\n{name} = {json.dumps(value, ensure_ascii=False)}\n"
        for name, comment in _COMMENTS.items()
        if (value := getattr(settings, name)) not in (None, ())
    )
    folder.root.mkdir(parents=True, exist_ok=True)
    draft = folder.settings.with_suffix(f".{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(folder.settings)
    finally:
        draft.unlink(missing_ok=True)
