"""`sandbox mcp`, driven by the official client."""

import json
import os
import struct
import sys
import zlib

import anyio
import pytest

import halubox

mcp = pytest.importorskip("mcp")


def chunk(kind, data):
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)


HEADER = chunk(b"IHDR", struct.pack(">2I5B", 1, 1, 8, 0, 0, 0, 0))
PNG = b"\x89PNG\r\n\x1a\n" + HEADER + chunk(b"IDAT", zlib.compress(b"\0\0")) + chunk(b"IEND", b"")


class Client:
    def __init__(self, session, greeting):
        self.session, self.greeting, self.called = session, greeting, set()

    async def call(self, name, **arguments):
        self.called.add(name)
        return await self.session.call_tool(name, arguments)

    async def facts(self, name, **arguments):
        return json.loads((await self.call(name, **arguments)).content[0].text)

    async def kinds(self, name, **arguments):
        return [part.type for part in (await self.call(name, **arguments)).content]


def with_client(test):
    async def main():
        arguments = ["-m", "halubox", "mcp", "--workers=2"]
        server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with mcp.stdio_client(server) as streams, mcp.ClientSession(*streams) as session:
            await test(Client(session, await session.initialize()))

    return lambda cache_folder: anyio.run(main)


@with_client
async def test_the_official_client_drives_every_tool(client):
    call, facts, save = client.call, client.facts, f"open('plot.png', 'wb').write({PNG!r})"
    assert client.greeting.server_info.version == halubox.__version__
    failed = await facts("run_code", language="python", source="x = 1\nprint(y)")
    assert (failed["error"]["line"], failed["hallucination"]["subcategory"]) == (2, "identity")
    tests = [{"input": "1", "output": "1"}]
    assert (await facts("run_code", language="perl", source="print <>", tests=tests))["passed"] == 1
    assert await client.kinds("run_code", language="python", source=save) == ["text", "image"]
    refused = await call("run_code", language="cobol", source="")
    assert refused.is_error and "unknown language" in refused.content[0].text
    assert (await facts("check_code", language="python", source="import nope"))["findings"][0][
        "name"
    ] == "nope"
    await call("workspace_write", path="a.txt", content="1")
    assert (await facts("workspace_shell", command="cat a.txt"))["stdout"] == "1"
    assert await client.kinds("workspace_python", code=save) == ["text", "image"]
    assert await client.kinds("workspace_read", path="plot.png") == ["text", "image"]
    assert (await call("workspace_read", path="a.txt")).content[0].text == "1"
    await call("workspace_reset")
    assert (await call("workspace_read", path="a.txt")).is_error
    assert client.called == {tool.name for tool in (await client.session.list_tools()).tools}


@with_client
async def test_cancelling_ends_the_work_and_keeps_the_files(client):
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: client.call("workspace_shell", command="echo $$ > pid; exec sleep 60"))
        await client.call("workspace_shell", command="until [ -s pid ]; do sleep 0.02; done")
        group.start_soon(
            lambda: client.call("run_code", language="python", source="import time; time.sleep(30)")
        )
        await anyio.sleep(0.5)
        group.cancel_scope.cancel()
    with anyio.fail_after(20):
        gone = await client.facts("workspace_shell", command="while kill -0 $(cat pid); do sleep 0.02; done")
    assert gone["verdict"] == "passed"


@with_client
async def test_a_broken_image_is_named_and_not_sent(client):
    for number, data in enumerate((b"", b"text", PNG[:-5], PNG.replace(b"IDAT", b"IDAt"), b"\xff\xd8\xff")):
        code = f"print('kept'); _ = open('{number}.png', 'wb').write({data!r})"
        for reply in (
            await client.call("workspace_python", code=code),
            await client.call("run_code", language="python", source=code),
        ):
            (part,) = reply.content
            assert (reply.is_error, "kept" in part.text, f"{number}.png" in part.text) == (False, True, True)
        assert await client.kinds("workspace_read", path=f"{number}.png") == ["text"]


@with_client
async def test_images_that_do_not_fit_are_named(client):
    reply = await client.call(
        "workspace_python", code=f"for n in range(10): open(f'{{n}}.png', 'wb').write({PNG!r})"
    )
    assert (len(reply.content), len(json.loads(reply.content[0].text)["images_not_shown"])) == (9, 2)


@with_client
async def test_a_figure_that_is_shown_or_saved_is_an_image(client):
    pytest.importorskip("matplotlib")
    code = "import matplotlib.pyplot as plt; plt.plot([1, 2]); plt.savefig('a.jpg'); plt.show()"
    reply = await client.call("workspace_python", code=code, seconds=120)
    assert [part.mime_type for part in reply.content[1:]] == ["image/png", "image/jpeg"]


@with_client
async def test_no_reply_is_long(client):
    noisy = "import sys\nfor out in sys.stdout, sys.stderr: print('\\1' * 60_000, 'end', file=out)"
    replies = [
        await client.call("run_code", language="python", source=noisy, tests=[{"output": "x"}] * 30),
        await client.call("workspace_python", code=f"{noisy}\n_ = open('long', 'w').write('x' * 10**6)"),
        await client.call("workspace_read", path="long"),
        await client.call("check_code", language="python", source="".join(f"a{n}\n" for n in range(2000))),
    ]
    assert all(100 < len(reply.content[0].text) < 41_000 for reply in replies)
    assert json.loads(replies[1].content[0].text)["stdout"].endswith("end\n")


@with_client
async def test_a_missing_real_package_comes_with_the_remedy(client):
    source = "import tensorflow"
    for found in (
        await client.facts("run_code", language="python", source=source),
        await client.facts("workspace_python", code=source),
    ):
        assert ("--packages" in found["error"]["message"], found.get("hallucination")) == (True, None)
    assert "--packages" in json.dumps(await client.facts("check_code", language="python", source=source))
    invented = await client.facts("workspace_python", code="import no_such_package")
    assert invented["hallucination"]["subcategory"] == "external_source"
