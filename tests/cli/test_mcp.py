"""`patchtrail mcp`, asked by the SDK's own client."""

import asyncio
import os
import re
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters

from patchtrail import mcp_server
from patchtrail.sample import DOWNSTREAM
from tests.commands import command, run


def call(sample, tool, **arguments):
    async def ask():
        async with Client(mcp_server.create_server(sample.folder)) as client:
            return await client.call_tool(tool, arguments)

    reply = asyncio.run(ask())
    return reply.is_error, reply.content[0].text


def test_every_tool_answers_over_standard_input_and_output(sample, tmp_path):
    project = shutil.copytree(DOWNSTREAM, tmp_path / "shuttle")
    program, *arguments = command(sample.folder, "mcp")
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))

    async def converse():
        async with Client(server) as client:

            async def text(tool, **arguments):
                reply = await client.call_tool(tool, arguments)
                assert not reply.is_error, reply
                assert "\x1b" not in reply.content[0].text
                return reply.content[0].text

            tools = (await client.list_tools()).tools
            assert [t.name for t in tools] == ["search", "show", "history", "changes", "check"]
            assert all(t.annotations.read_only_hint and t.description for t in tools)
            commit = re.search(r"(?m)^([0-9a-f]{10}) ", await text("search", query="pr:20"))[1]
            assert "write_to_file" in await text("show", id=commit)
            assert "+    def write_to_file" in await text("show", id=commit, path=".py")
            assert "loom.runtime.tensor" in await text("history", names=["loom.nd.array"])
            several = await text("history", names=["ICHECK", "*", "loom.build"])
            assert re.findall("(?m)^## .*: (.*)", several) == ["renamed", "unknown", "present"]
            assert "`ICHECK` → `LOOM_CHECK`" in await text("changes", since="0.2", to="0.3")
            assert "will break" in await text("check", paths=[str(project)])
            assert "+++ " in await text("check", paths=[str(project)], diff=True)

    asyncio.run(converse())
    assert (project / "train.py").read_bytes() == (DOWNSTREAM / "train.py").read_bytes()


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("search", {"query": "date:never"}, "never"),
        ("show", {"id": "fffffff"}, "fffffff"),
        ("changes", {"since": "v9"}, "v0.4.0"),
        ("check", {"paths": ["no/such/file.py"]}, "file.py"),
        ("history", {"names": ["ICHECK"], "part": 2}, "only 1 part"),
    ],
)
def test_a_refusal_tells_the_model_why(sample, tool, arguments, said):
    is_error, text = call(sample, tool, **arguments)
    assert is_error
    assert said in text


def test_a_long_reply_comes_in_parts_that_lose_nothing(sample, monkeypatch):
    _, whole = call(sample, "changes", since="0.1", path="loom")
    monkeypatch.setattr(mcp_server, "PART_LENGTH", 500)
    parts, more = [], True
    while more:
        _, text = call(sample, "changes", since="0.1", path="loom", part=len(parts) + 1)
        text, more = re.subn(r"\[Part \d+ of .*\]$", "", text)
        parts.append(text)
    assert len(parts) > 2
    assert max(map(len, parts)) <= 500
    assert "".join(parts) == whole
    assert "- `loom.runtime`: " in call(sample, "changes", since="0.1")[1]


def test_without_the_sdk_it_names_the_extra(sample, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "patchtrail[mcp]" in run(sample.folder, "mcp", status=1).stderr
