"""The OpenAPI document is checked against the routes and their real replies."""

import re
from copy import deepcopy

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from werkzeug.datastructures import ImmutableMultiDict

from webapp.app import create_app


@pytest.fixture(scope="module")
def document(client):
    return client.get("/openapi.json").json


def test_it_is_valid_and_has_every_route_of_the_api(client, document):
    validate(document)
    rules = client.application.url_map.iter_rules()
    routes = {re.sub("<(.*)>", r"{\1}", r.rule) for r in rules if r.endpoint.startswith("api.")}
    assert set(document["paths"]) == routes


def test_its_server_has_the_public_prefix(sample):
    app = create_app(sample.folder, public_url="http://localhost/trail")
    assert app.test_client().get("/openapi.json").json["servers"] == [{"url": "/trail"}]


@pytest.mark.parametrize(
    ("path", "query", "status"),
    [
        ("/api/search", "q=NDArray&answer=1&facets=1", 200),
        ("/api/search", "q=is:discussion+OR+is:generated", 200),
        ("/api/search", "q=NDAray", 200),
        ("/api/search", "limit=many", 400),
        ("/api/commit/{name}", "diffs=1", 200),
        ("/api/thread", "id=loom%236", 200),
        ("/api/thread", "id=none", 404),
        ("/api/history", "name=loom.nd.array&kind=symbol&at=0.4&repo=loom", 200),
        ("/api/history", "name=%2311&name=include/loom&name=*", 200),
        ("/api/changes", "from=0.1&to=0.4&repo=loom&path=loom", 200),
        ("/api/changes", "to=0.4", 400),
        ("/api/complete", "kind=symbol&prefix=lo", 200),
        ("/api/complete", "kind=path&prefix=lo", 200),
        ("/api/status", "", 200),
        ("/healthz", "", 200),
    ],
)
def test_a_reply_fits_its_schema_and_nothing_is_left_undescribed(
    client, document, monkeypatch, path, query, status
):
    commit = client.get("/api/search?q=pr:12+is:commit").json["results"][0]["id"]
    read, get = set(), ImmutableMultiDict.get
    monkeypatch.setattr(
        ImmutableMultiDict, "get", lambda self, key, *more: read.add(key) or get(self, key, *more)
    )
    reply = client.get(f"{path.format(name=commit)}?{query}")
    assert reply.status_code == status
    operation = document["paths"][path]["get"]
    assert read <= {each["name"] for each in operation["parameters"]}
    described = operation["responses"].get(str(status), operation["responses"]["default"])
    components = deepcopy(document["components"])
    for each in components["schemas"].values():
        each["additionalProperties"] = False
    schema = described["content"]["application/json"]["schema"] | {"components": components}
    Draft202012Validator(schema).validate(reply.json)
