"""The OpenAPI document. Its schemas are made from the types that the API encodes."""

from functools import cache
from importlib.metadata import version
from typing import Annotated, Any, Literal, NamedTuple

from flask import Blueprint, Response
from msgspec import Meta
from msgspec.json import schema, schema_components

from indexer.answers import AnsweredResponse, ShownResult
from indexer.history.views import HistoryKind
from indexer.limits import LISTED_SYMBOLS, MAX_COMMIT_SYMBOLS, MAX_HISTORY_CHANGES
from indexer.status import FolderStatus
from indexer.upgrade.changes.views import Changes
from webapp.api import (
    MAX_LIMIT,
    MAX_NAMES,
    Completions,
    Failure,
    Health,
    Histories,
    NotedHistory,
    as_json,
)
from webapp.context import context

openapi = Blueprint("openapi", __name__)


class Argument(NamedTuple):
    name: str
    type: Any
    meaning: str
    default: int | None = None
    required: bool = False


class Operation(NamedTuple):
    name: str
    summary: str
    replies: tuple[type, ...]
    arguments: tuple[Argument, ...] = ()


def _number(least: int = 0, most: int | None = None) -> Any:
    return Annotated[int, Meta(ge=least, le=most)]


_FLAG = Literal[0, 1]
_REVISION = "A release, branch, commit id or date"
_REPO = Argument("repo", str, "The repository")

OPERATIONS = {
    "/api/search": Operation(
        "search",
        "Search commits and discussions",
        (AnsweredResponse,),
        (
            Argument("q", str, "The query, such as `symbol:NDArray path:src date:2025`"),
            Argument("limit", _number(most=MAX_LIMIT), "Results on a page. 0 gives all", 20),
            Argument("page", _number(1), "Which page", 1),
            Argument("excerpts", _FLAG, "Give the matching lines", 1),
            Argument("exact", _FLAG, "Read as much as it takes to make `total` exact", 0),
            Argument("facets", _FLAG, "Count by month, repository, author and directory", 0),
            Argument("answer", _FLAG, "Tell what became of the name in the query", 0),
        ),
    ),
    "/api/commit/{name}": Operation(
        "commit",
        "Get one commit",
        (ShownResult,),
        (
            Argument("name", str, "A unique prefix of its id, or `repo@ID`", required=True),
            Argument("diffs", _FLAG, "Give each file's diff", 0),
            Argument(
                "symbols",
                _number(most=MAX_COMMIT_SYMBOLS),
                "How many symbols to list for each kind of change",
                LISTED_SYMBOLS,
            ),
        ),
    ),
    "/api/thread": Operation(
        "thread",
        "Get one discussion thread",
        (ShownResult,),
        (Argument("id", str, "Its id, such as `tvm#123`", required=True),),
    ),
    "/api/history": Operation(
        "history",
        "Tell what became of symbols, paths or pull requests",
        (NotedHistory, Histories),
        (
            Argument(
                "name",
                Annotated[list[str], Meta(min_length=1, max_length=MAX_NAMES)],
                "Several names give `histories`, in their order",
                required=True,
            ),
            Argument("kind", HistoryKind, "What the name is, where its form does not say"),
            Argument("at", str, f"{_REVISION}. Default: the default branch"),
            _REPO,
            Argument(
                "limit", _number(), "How many edits to list. 0 lists all", MAX_HISTORY_CHANGES
            ),
        ),
    ),
    "/api/changes": Operation(
        "changes",
        "List how the public API differs between two revisions",
        (Changes,),
        (
            Argument("from", str, _REVISION, required=True),
            Argument("to", str, "A later one. Default: the default branch"),
            _REPO,
            Argument("path", str, "Only this file, directory, glob, module or header"),
        ),
    ),
    "/api/complete": Operation(
        "complete",
        "Complete a name",
        (Completions,),
        (
            Argument("kind", Literal["symbol", "path", "author"], "Of what", required=True),
            Argument("prefix", str, "How it begins", required=True),
        ),
    ),
    "/api/status": Operation("status", "Tell what the data holds and lacks", (FolderStatus,)),
    "/healthz": Operation("health", "Tell whether the data is fresh", (Health,)),
}


@openapi.get("/openapi.json")
def document() -> Response:
    return as_json(_document() | {"servers": [{"url": context().links.root.rstrip("/") or "/"}]})


@cache
def _document() -> dict[str, Any]:
    types = [Failure, *(reply for each in OPERATIONS.values() for reply in each.replies)]
    references, components = schema_components(types, ref_template="#/components/schemas/{name}")
    reference = dict(zip(types, references, strict=True))

    def reply(description: str, *types: type) -> dict[str, Any]:
        shape = {"anyOf": [reference[each] for each in types]} if types[1:] else reference[types[0]]
        return {"description": description, "content": {"application/json": {"schema": shape}}}

    paths = {}
    for path, operation in OPERATIONS.items():
        responses = {"200": reply("The answer", *operation.replies)}
        if Health in operation.replies:
            responses["503"] = reply("The data is stale or cannot be read", Health, Failure)
        paths[path] = {
            "get": {
                "operationId": operation.name,
                "summary": operation.summary,
                "parameters": [_parameter(path, each) for each in operation.arguments],
                "responses": responses | {"default": reply("Why there is no answer", Failure)},
            }
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Patchtrail", "version": version("patchtrail")},
        "paths": paths,
        "components": {"schemas": components},
    }


def _parameter(path: str, argument: Argument) -> dict[str, Any]:
    default = {} if argument.default is None else {"default": argument.default}
    return {
        "name": argument.name,
        "in": "path" if f"{{{argument.name}}}" in path else "query",
        "description": argument.meaning,
        "required": argument.required,
        "schema": schema(argument.type) | default,
    }
