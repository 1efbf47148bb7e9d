"""The tools of `sandbox mcp`: judge a program, check it statically, and work in one workspace."""

import functools
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from msgspec import structs

from halubox import __version__
from halubox.adapters.mcp_replies import MOST_IMAGES, clipped, reply
from halubox.async_sandbox import AsyncSandbox
from halubox.core.workspace import AsyncWorkspace
from halubox.model.errors import HaluboxError, InputError
from halubox.model.results import Step, TestResult

MOST_TESTS_SHOWN = 20
_IMAGES = ("png", "jpg", "jpeg")
_SHOWN = ("name", "verdict", "stdout", "stderr", "exit_code", "error", "hallucination", "difference", "cases")
_LIST_IMAGES = ["find", ".", "-maxdepth", "3", "-type", "f", "-iregex", r".*\.\(png\|jpe?g\)"]
_LIST_IMAGES += ["-printf", r"%T@ %p\0"]


def _facts(result: TestResult) -> dict[str, Any]:
    """What a model needs of a result."""
    facts = {key: getattr(result, key) for key in _SHOWN if getattr(result, key) not in (None, "")}
    return facts | (
        {"interpreter_lost": True} if isinstance(result, Step) and result.interpreter_lost else {}
    )


class Tools:
    """The tools. Each method's docstring is what the model reads of it."""

    def __init__(self, box: AsyncSandbox) -> None:
        self._box = box
        self._space: AsyncWorkspace | None = None
        self._seen: set[str] = set()
        self._lock, self._exits = anyio.Lock(), AsyncExitStack()

    async def run_code(
        self,
        language: str,
        source: str,
        stdin: str | None = None,
        tests: list[dict[str, Any]] | None = None,
        files: dict[str, str] | None = None,
        limits: dict[str, float] | None = None,
    ) -> list[Any]:
        """Run a program in a fresh sandbox with no network, once on `stdin` or against `tests`.

        A test is {"input", "output"}, {"code"} with assertions, or {"call", "args", "returns"}. `files` are
        further sources or data, by path. `limits` has `time` in seconds and `memory` in MiB. A failure comes
        with its line and its kind. PNG and JPEG files that the program saves come back as images.
        """
        if tests is not None and stdin is not None:
            raise InputError("give stdin or tests, not both; a test has an 'input' of its own")
        result = await self._box.run(
            source,
            language,
            [{"input": stdin or ""}] if tests is None else tests,
            limits={"time": 10, "memory": 1024, **(limits or {})},
            diagnose=True,
            max_timeouts=2,
            files=files,
            fetch=[f"**/*.{ending}" for ending in _IMAGES],
        )
        keys = ("verdict", "passed", "total", "error", "hallucination")
        ran = sorted(
            (test for test in result.tests if test.verdict != "skipped"), key=lambda test: not test.error
        )
        facts = {key: getattr(result, key) for key in keys} | {
            "tests": list(map(_facts, ran[:MOST_TESTS_SHOWN]))
        }
        if result.verdict == "compile_error" and result.compile:
            facts["compiler"] = result.compile.output
        return reply(facts, ran[0].files if ran else None)

    async def check_code(self, language: str, source: str) -> list[Any]:
        """Look for syntax errors, and for names and modules that do not exist, without running the source."""
        found = await self._box.check(source, language)
        if found.alarms is None:
            raise InputError(found.error.message if found.error else f"{language} has no static check")
        return reply({"findings": [structs.replace(one, candidates=()) for one in found.alarms]})

    async def _workspace(self) -> AsyncWorkspace:
        async with self._lock:
            if not (self._space and self._space.is_open):
                self._space = await self._exits.enter_async_context(self._box.workspace())
            return self._space

    async def _with_new_images(self, space: AsyncWorkspace, step: Step) -> list[Any]:
        images: dict[str, bytes | None] = dict(step.files or {})
        with suppress(HaluboxError):  # No trouble with an image may cost the step its result.
            listing = await space.exec(_LIST_IMAGES)
            step.interpreter_lost |= listing.interpreter_lost
            step.stderr += "".join(
                line for line in listing.stderr.splitlines(True) if line.startswith("sandbox:")
            )
            now = set(filter(None, listing.stdout.split("\0")))
            new, self._seen = sorted(now - self._seen), now
            paths = [entry.partition(" ")[2] for entry in new]
            images |= dict.fromkeys(paths)
            for path in paths[-MOST_IMAGES:]:
                with suppress(OSError):
                    images[path] = await space.read(path)
        return reply(_facts(step), images)

    async def workspace_python(self, code: str, seconds: float = 30) -> list[Any]:
        """Run Python in the workspace's interpreter, which keeps its variables and files between calls.

        A last expression is printed. A plot that is shown or saved comes back as an image.
        """
        space = await self._workspace()
        return await self._with_new_images(space, await space.python(code, limits={"time": seconds}))

    async def workspace_shell(self, command: str, seconds: float = 30) -> list[Any]:
        """Run a bash command in the workspace's folder, with no internet.

        What it starts in the background keeps running.
        """
        space = await self._workspace()
        step = await space.exec(["bash", "-c", command], limits={"time": seconds})
        return await self._with_new_images(space, step)

    async def workspace_write(self, path: str, content: str) -> list[Any]:
        """Write a text file in the workspace."""
        await (await self._workspace()).write(path, content)
        return reply({"written": path})

    async def workspace_read(self, path: str) -> list[Any]:
        """Read a text file or an image from the workspace."""
        data = await (await self._workspace()).read(path)
        if path.rpartition(".")[2].lower() in _IMAGES:
            return reply({"bytes": len(data)}, {path: data})
        return [clipped(data.decode(errors="replace"))]

    async def workspace_reset(self) -> list[Any]:
        """Discard the workspace's files, variables and processes."""
        async with self._lock:
            self._space, self._seen = None, set()
            await self._exits.aclose()
        return reply({"reset": True})


def _explaining(tool: Callable[..., Awaitable[list[Any]]]) -> Callable[..., Awaitable[list[Any]]]:
    """The SDK hides the message of any error but its own."""

    @functools.wraps(tool)
    async def call(*arguments: Any, **options: Any) -> list[Any]:
        try:
            return await tool(*arguments, **options)
        except (HaluboxError, OSError) as error:
            raise ToolError(clipped(str(error))) from None

    return call


async def serve(box: AsyncSandbox) -> None:
    """Opens the sandbox, and serves on stdin and stdout until the client leaves."""
    server, tools = MCPServer("halubox", version=__version__, log_level="WARNING"), Tools(box)
    for name in vars(Tools):
        if not name.startswith("_"):
            server.add_tool(_explaining(getattr(tools, name)), structured_output=False)
    async with box:
        await server.run_stdio_async()
