"""Workspaces, as an agent's builder uses them. Their walls are tested in containment/test_workspaces.py."""

from contextlib import AsyncExitStack

import anyio
import pytest

from halubox import AsyncSandbox, InputError


def test_files_and_variables_last(box):
    with box.workspace() as space:
        space.write("data/a.csv", "1,2\n")
        assert space.exec(["bash", "-c", "wc -l data/a.csv"], limits={"time": 5}).stdout == "1 data/a.csv\n"
        space.python("x = 20")
        assert space.python("print(x + 22)").stdout == "42\n"
        space.write("util.py", "y = 5")
        assert space.python("import util\nopen('out', 'w').write('é')\nutil.y").stdout == "5\n"
        assert space.read("out") == "é".encode()
        done = space.exec(["sh", "-c", 'cat; echo "$A" $0; exit 3', "$(x) 'y'"], stdin="in ", env={"A": "$b"})
        assert (done.verdict, done.exit_code, done.stdout) == ("runtime_error", 3, "in $b $(x) 'y'\n")
        assert space.exec(["no-such-command"]).exit_code == 127
    with pytest.raises(InputError, match="closed"):
        space.python("x")


def test_every_toolchain_is_at_hand(box):
    script = """
        echo '#include <cstdio>\nint main() { puts("c"); }' > a.cpp && g++ a.cpp && ./a.out
        echo 'class A { public static void main(String[] a) { System.out.println("j"); } }' > A.java
        javac A.java && java A; node -p '"n"'; perl -E 'say "p"'; python -c 'print("y")'
    """
    with box.workspace() as space:
        done = space.exec(["bash", "-c", script])
    assert done.stdout.split() == list("cjnpy"), done.stderr


def test_steps_get_verdicts_and_labels(box):
    with box.workspace() as space:
        step = space.python("x = [1]\nx[2]")
        assert (step.verdict, step.error.line, step.hallucination.subcategory) == (
            "runtime_error",
            2,
            "structure_access",
        )
        assert space.python("def (").verdict == "compile_error"
        assert space.python("raise SystemExit(4)").exit_code == 4
        slow = space.exec(["sh", "-c", "touch kept; sleep 20 & sleep 20"], limits={"wall": 0.3})
        assert (slow.verdict, slow.interpreter_lost, space.python("x").stdout) == (
            "time_limit",
            False,
            "[1]\n",
        )
        endless = space.python(
            "print('so far', flush=True)\nfor _ in range(10**10): pass", limits={"time": 0.3}
        )
        assert (endless.verdict, endless.interpreter_lost, endless.stdout) == ("time_limit", True, "so far\n")
        assert (space.python("x").error.name, space.read("kept")) == ("NameError", b"")


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_idle_workspaces_hold_no_worker_and_cancelling_ends_only_the_step(backend):
    async def main():
        async with AsyncSandbox(1) as box, box.workspace() as one, box.workspace() as other:
            await one.python("x = 1")
            assert (await other.python("x")).error.name == "NameError"
            assert (await box.run("print(1)", "python", [{"output": "1"}])).verdict == "passed"
            with anyio.move_on_after(1):
                await one.exec(["sh", "-c", "echo $$ > pid; sleep 20 & sleep 20"])
            with anyio.fail_after(15):
                gone = "while kill -0 -- -$(cat pid); do sleep 0.05; done"
                assert (await one.exec(["bash", "-c", gone])).verdict == "passed"
            assert (await one.python("x")).stdout == "1\n"
            with anyio.move_on_after(0.3):
                await one.python("import time; time.sleep(20)")
            with anyio.fail_after(15):
                after = await one.python("x")
            assert (after.error.name, after.interpreter_lost, await one.read("pid") != b"") == (
                "NameError",
                True,
                True,
            )

    anyio.run(main, backend=backend)


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_steps_overlap(backend):
    heard = {}

    async def run(space, number):
        script = f"touch {number}; until [ $(ls | wc -l) = 4 ]; do sleep 0.02; done; echo {number}"
        heard[number] = (await space.exec(["sh", "-c", script], limits={"wall": 20})).stdout

    async def main():
        async with AsyncSandbox(4) as box, box.workspace() as space, anyio.create_task_group() as group:
            for number in range(3):
                group.start_soon(run, space, number)
            await space.python("open('last', 'w').close()")

    anyio.run(main, backend=backend)
    assert heard == {number: f"{number}\n" for number in range(3)}


def test_a_notebooks_commands_work(box):
    code = "%matplotlib inline\nfor _ in 'ab':\n    !echo \"it's\" $((1 + 1))\n"
    code += "x = (7\n% 4)\ns = '''\n!kept'''\n%time x, s"
    with box.workspace() as space:
        assert space.python(code).stdout == "it's 2\nit's 2\n(3, '\\n!kept')\n"
        assert space.python("%unknown").verdict == "compile_error"


def test_a_figure_that_is_shown_comes_back(box):
    pytest.importorskip("matplotlib")
    with box.workspace(limits={"time": 120}) as space:
        step = space.python("import matplotlib.pyplot as plt\nplt.plot([1, 2]); plt.figure(); plt.show()")
        assert list(step.files) == ["figure-1.png", "figure-2.png"]
        assert all(image.startswith(b"\x89PNG") for image in step.files.values())
        assert space.python("plt.show()").files is None
        failed = space.python("plt.figure().show()\n1 / 0")
        assert (len(failed.files), failed.error.name) == (1, "ZeroDivisionError")


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
@pytest.mark.parametrize("closed", ["workspace", "sandbox"])
def test_closing_from_another_task_ends_the_step(backend, closed):
    async def step(space):
        with pytest.raises(InputError, match="closed"):
            await space.exec(["sleep", "25"])

    async def main():
        with anyio.fail_after(20):
            async with anyio.create_task_group() as group, AsyncExitStack() as later, AsyncSandbox(1) as box:
                space = await later.enter_async_context(box.workspace())
                group.start_soon(step, space)
                await anyio.sleep(0.3)
                if closed == "workspace":
                    space.close()
                    assert (await box.run("", "python", [{"input": ""}])).verdict == "passed"

    anyio.run(main, backend=backend)
