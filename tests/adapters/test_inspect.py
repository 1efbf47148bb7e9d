"""inspect_ai's own checks, tools and evaluations."""

import contextlib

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


@contextlib.asynccontextmanager
async def environment():
    pytest.importorskip("inspect_ai")
    from halubox.adapters.inspect_ai import HaluboxSandbox

    environments = await HaluboxSandbox.sample_init("t", None, {})
    try:
        yield environments["default"]
    finally:
        await HaluboxSandbox.sample_cleanup("t", None, environments, False)


def test_another_user_is_refused_as_inspect_asks():
    util = pytest.importorskip("inspect_ai.util")

    async def main():
        async with environment() as own:
            for call in (
                own.exec(["id"], user="root"),
                own.read_file("a", user="root"),
                own.write_file("a", "", user="x"),
            ):
                with pytest.raises(util.SandboxUserUnsupportedError):
                    await call

    anyio.run(main)


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_commands_overlap_and_a_cancelled_one_ends(backend):
    async def main():
        async with environment() as own:
            async with anyio.create_task_group() as group:
                group.start_soon(own.exec, ["sh", "-c", "echo $$ > pid; exec sleep 40"])
                assert (
                    await own.exec(["sh", "-c", "until [ -s pid ]; do sleep 0.02; done"], timeout=30)
                ).success
                group.cancel_scope.cancel()
            gone = "while kill -0 $(cat pid); do sleep 0.02; done"
            assert (await own.exec(["sh", "-c", gone], timeout=20)).success

    anyio.run(main, backend=backend)


def tool_messages(folder, tools, *calls):
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.solver import generate, use_tools

    outputs = [ModelOutput.for_tool_call("mockllm/model", name, arguments) for name, arguments in calls]
    outputs.append(ModelOutput.from_content("mockllm/model", "ok"))
    for output in outputs:
        output.usage = ModelUsage()  # Or it would fetch a tokenizer.
    sample = Sample(input="Go on.", files={"given.txt": "abc\n"})
    task = inspect_ai.Task(dataset=[sample], solver=[use_tools(*tools), generate()], sandbox="halubox")
    model = get_model("mockllm/model", custom_outputs=outputs)
    (log,) = inspect_ai.eval(task, model=model, log_dir=str(folder), display="none")
    assert log.status == "success", log.error.traceback
    return [message for message in log.samples[0].messages if message.role == "tool"]


def test_no_command_of_the_models_ends_the_evaluation(tmp_path):
    tool = pytest.importorskip("inspect_ai.tool")
    commands = (
        "echo \0",
        "echo so far; sleep 30",
        "nohup sleep 30 & echo $! > pid",
        "kill $(cat pid) && rev given.txt",
    )
    found = tool_messages(tmp_path, [tool.bash(timeout=3)], *(("bash", {"command": one}) for one in commands))
    assert [message.error and message.error.type for message in found] == ["parsing", "timeout", None, None]
    assert [message.text.strip() for message in found[1:]] == ["so far", "", "cba"]


def test_the_text_editor_works(tmp_path, box):
    if box.isolation == "landlock":
        pytest.skip("inspect's editor writes to /tmp and /var/tmp, which are the host's in this mode")
    tool = pytest.importorskip("inspect_ai.tool")
    found = tool_messages(
        tmp_path,
        [tool.text_editor(), tool.bash()],
        ("text_editor", {"command": "create", "path": "new.txt", "file_text": "one\n"}),
        ("text_editor", {"command": "str_replace", "path": "given.txt", "old_str": "b", "new_str": "x"}),
        ("text_editor", {"command": "view", "path": "absent.txt"}),
        ("text_editor", {"command": "insert", "path": "new.txt", "insert_line": 0, "insert_text": "two"}),
        ("text_editor", {"command": "undo_edit", "path": "new.txt"}),
        ("bash", {"command": "cat given.txt new.txt"}),
    )
    assert [bool(message.error) for message in found] == [False, False, True, False, False, False], [
        message.error for message in found
    ]
    assert found[-1].text.split() == ["axc", "one"]
