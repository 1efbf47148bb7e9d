"""inspect_ai's `sandbox="halubox"`: each sample gets a workspace."""

import atexit
import errno
import functools
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

import anyio
import anyio.to_thread
from inspect_ai.tool import ToolError
from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    sandboxenv,
)

from halubox.core.engine import Settings
from halubox.core.workspace import AsyncWorkspace
from halubox.datasets.config import load_config
from halubox.model.errors import InputError, SandboxError
from halubox.model.limits import MIB
from halubox.sandbox import Loop

T = TypeVar("T")

LONGEST_SECONDS = 3600
LIMITS = {"time": LONGEST_SECONDS, "memory": 2048, "disk": 1024, "processes": 256}
STEPS_AT_ONCE = 256
"""Agents' commands mostly wait, so there are more workers than cores."""
_CANNOT_EXECUTE = 126
_lock = threading.Lock()


@functools.cache
def _started_loop(config: str | None) -> Loop:
    loop = Loop(Settings(STEPS_AT_ONCE, runners=load_config(config) if config else None))
    atexit.register(loop.close)
    return loop


def _loop_for(config: str | None) -> Loop:
    """The engine has a thread of its own, since one process may run evaluations on several event loops."""
    with _lock:
        return _started_loop(config)


async def _on(loop: Loop, work: Coroutine[object, None, T]) -> T:
    """Cancelling it cancels the work. It takes none of the threads that inspect shares out."""
    future = loop.submit(work)
    try:
        return await anyio.to_thread.run_sync(
            future.result, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
        )
    finally:
        future.cancel()


def _refuse(user: str | None, *words: object) -> None:
    if any("\0" in str(word) for word in words):
        raise ValueError("embedded null byte")  # inspect knows these words, from `subprocess`.
    if user not in (None, "sandbox"):
        raise SandboxUserUnsupportedError(f"a halubox workspace has one user, so nothing can run as {user!r}")


@sandboxenv(name="halubox")
class HaluboxSandbox(SandboxEnvironment):
    """Its optional configuration is the path of a toolchain file, as for `sandbox run --config`."""

    def __init__(self, loop: Loop, space: AsyncWorkspace) -> None:
        super().__init__()
        self._loop, self._space = loop, space

    @classmethod
    async def sample_init(
        cls, task_name: str, config: Any, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        loop = await anyio.to_thread.run_sync(_loop_for, config)
        return {"default": cls(loop, await _on(loop, loop.engine.workspace(LIMITS)))}

    @classmethod
    async def sample_cleanup(
        cls, task_name: str, config: Any, environments: dict[str, SandboxEnvironment], interrupted: bool
    ) -> None:
        for environment in environments.values():
            own = environment.as_type(cls)
            with anyio.CancelScope(shield=True):
                await _on(own._loop, own._close())

    async def _close(self) -> None:
        self._space.close()

    async def _step(self, work: Coroutine[object, None, T]) -> T:
        """inspect ends the evaluation at any error but those that it can show to the model."""
        try:
            return await _on(self._loop, work)
        except (InputError, SandboxError) as error:
            if isinstance(error, SandboxError) or not self._space.is_open:
                raise SandboxUnavailableError(str(error)) from None
            raise ToolError(str(error)) from None

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        _refuse(user, *cmd, cwd, *(env or {}).values())
        most = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        limits = {"time": LONGEST_SECONDS, "wall": timeout or LONGEST_SECONDS, "output": max(most / MIB, 64)}
        step = await self._step(self._space.exec(cmd, stdin=input or b"", cwd=cwd, env=env, limits=limits))
        if step.verdict == "time_limit":
            message = f"the command was still running after {limits['wall']} s"
            raise SandboxTimeoutError(message, (step.stdout + step.stderr)[-most:], reason="command")
        if step.exit_code == _CANNOT_EXECUTE and f"exec: {cmd[0]}: Permission denied" in step.stderr:
            raise PermissionError(errno.EACCES, "Permission denied", cmd[0])
        if step.verdict == "output_limit" and step.truncated:
            raise OutputLimitExceededError(
                SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR, step.stdout[-most:]
            )
        is_stopped = step.error is not None and step.verdict != "runtime_error"
        note = f"\nsandbox: {step.verdict}: {step.error.message}\n" if step.error and is_stopped else ""
        code = 128 + step.signal if step.signal else step.exit_code or int(is_stopped)
        return ExecResult(code == 0, code, step.stdout[-most:], step.stderr[-most:] + note)

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        _refuse(user, file)
        await self._step(self._space.write(file, contents))

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> Any:
        _refuse(user, file)
        try:
            data = await self._step(self._space.read(file))
        except PermissionError:
            if (await self.exec(["test", "-d", file])).success:
                raise IsADirectoryError(errno.EISDIR, "Is a directory", file) from None
            raise
        if len(data) > SandboxEnvironmentLimits.MAX_READ_FILE_SIZE:
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None)
        return data.decode() if text else data
