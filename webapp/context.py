"""What the views of one app share, and how they read a request's arguments."""

from typing import cast

from flask import current_app, request
from werkzeug.exceptions import BadRequest

from indexer.folder import DataFolder
from indexer.index.snapshot import LatestSnapshot

LAST_PAGE = 10**9


class Context:
    def __init__(self, folder: DataFolder, *, demo: bool) -> None:
        self.latest = LatestSnapshot(folder)
        self.demo = demo


def context() -> Context:
    return cast(Context, current_app.extensions["patchtrail"])


def number_argument(name: str, default: int, least: int = 0, most: int = LAST_PAGE) -> int:
    given = request.args.get(name)
    if not given:
        return default
    if not (
        given.isascii() and given.isdigit() and len(given) < 12 and least <= int(given) <= most
    ):
        raise BadRequest(f"`{name}` must be a whole number from {least} to {most:,}.")
    return int(given)


def flag_argument(name: str, default: bool = False) -> bool:
    return bool(number_argument(name, default, most=1))
