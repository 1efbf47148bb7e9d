"""The real clients of inspect_ai and MCP."""

import inspect
import json
import os
import sys

import anyio
import pytest

# A workspace has one user.
SWITCHING_USER = (
    "test_read_file_as_user",
    "test_write_file_as_user",
    "test_exec_as_user",
    "test_exec_as_nonexistent_user",
)


def test_inspects_own_checks():
    checks = pytest.importorskip("inspect_ai.util._sandbox.self_check")
    from halubox.adapters.inspect_ai import HaluboxSandbox

    failures = {}

    async def check(name):
        environments = await HaluboxSandbox.sample_init("t", None, {})
        try:
            await getattr(checks, name)(environments["default"])
        except Exception as error:
            failures[name] = repr(error)[:300]
        finally:
            await HaluboxSandbox.sample_cleanup("t", None, environments, False)

    async def main():
        async with anyio.create_task_group() as group:
            for name in names:
                group.start_soon(check, name)

    names = [name for name in vars(checks) if name.startswith("test_") and name not in SWITCHING_USER]
    anyio.run(main)
    assert (len(names) > 35, failures) == (True, {})


def test_a_command_that_times_out_gives_inspect_its_output():
    pytest.importorskip("inspect_ai")
    from halubox.adapters.inspect_ai import HaluboxSandbox

    async def main():
        environments = await HaluboxSandbox.sample_init("t", None, {})
        with pytest.raises(TimeoutError) as caught:
            await environments["default"].exec(["sh", "-c", "echo so far; sleep 20"], timeout=1)
        await HaluboxSandbox.sample_cleanup("t", None, environments, False)
        return caught.value.truncated_output

    assert anyio.run(main) == "so far\n"


def test_an_evaluation_with_a_bash_tool(tmp_path):
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.solver import generate, use_tools
    from inspect_ai.tool import bash

    tool = bash()
    command = dict.fromkeys(inspect.signature(tool).parameters, "cat given.txt | rev")
    outputs = [
        ModelOutput.for_tool_call("mockllm/model", "bash", command),
        ModelOutput.from_content("mockllm/model", "ok"),
    ]
    for output in outputs:
        output.usage = ModelUsage()  # Or it would fetch a tokenizer.
    sample = Sample(input="Reverse it.", files={"given.txt": "abc\n"})
    task = inspect_ai.Task(dataset=[sample], solver=[use_tools(tool), generate()], sandbox="halubox")
    model = get_model("mockllm/model", custom_outputs=outputs)
    (log,) = inspect_ai.eval(task, model=model, log_dir=str(tmp_path), display="none")
    assert log.status == "success", log.error
    assert [message.text.strip() for message in log.samples[0].messages if message.role == "tool"] == ["cba"]


def test_the_official_client_drives_every_tool():
    mcp = pytest.importorskip("mcp")
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "halubox", "mcp"], env=dict(os.environ)
    )
    save = "open('plot.png', 'wb').write(b'\\x89PNG')"
    called = set()

    async def main():
        async with mcp.stdio_client(server) as streams, mcp.ClientSession(*streams) as session:
            await session.initialize()

            async def call(name, **arguments):
                called.add(name)
                return await session.call_tool(name, arguments)

            async def facts(name, **arguments):
                return json.loads((await call(name, **arguments)).content[0].text)

            failed = await facts("run_code", language="python", source="x = 1\nprint(y)")
            assert (failed["error"]["line"], failed["hallucination"]["subcategory"]) == (2, "identity")
            tests = [{"input": "1", "output": "1"}]
            assert (await facts("run_code", language="perl", source="print <>", tests=tests))["passed"] == 1
            assert (await call("run_code", language="python", source=save)).content[1].type == "image"
            refused = await call("run_code", language="cobol", source="")
            assert refused.is_error and "unknown language" in refused.content[0].text
            assert (await facts("check_code", language="python", source="import nope"))["findings"][0][
                "name"
            ] == "nope"
            await call("workspace_write", path="a.txt", content="1")
            assert (await facts("workspace_shell", command="cat a.txt"))["stdout"] == "1"
            assert [part.type for part in (await call("workspace_python", code=save)).content] == [
                "text",
                "image",
            ]
            assert (await call("workspace_read", path="a.txt")).content[0].text == "1"
            await call("workspace_reset")
            assert (await call("workspace_read", path="a.txt")).is_error
            assert called == {tool.name for tool in (await session.list_tools()).tools}

    anyio.run(main)
