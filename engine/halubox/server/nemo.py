"""NeMo-Skills' /execute and /sessions: a session's code runs in its workspace, and other code as a job."""

import textwrap
from functools import partial
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from starlette.requests import Request
from starlette.routing import Route

from halubox.model.errors import InputError, SandboxError
from halubox.model.jobs import MAX_JOB_TEXT, MAX_NAME, RawTest
from halubox.model.limits import Limits
from halubox.model.results import TestResult
from halubox.server.bodies import Bodies, Body
from halubox.server.caps import Caps
from halubox.server.endpoints import route_maker
from halubox.server.queueing import Queue
from halubox.server.replies import RefusedError
from halubox.server.scripts import job_for, on_the_clock, readable, why_killed
from halubox.server.sessions import Sessions
from halubox.validation.fields import as_text, show
from halubox.validation.jobs import as_code

CLIENTS_GRACE = 3
"""A request may wait this much longer than its time-out for a worker. The client gives up after 5 s more."""
_LANGUAGES = {"shell": "bash", "pypy3": "python"}
_CUT = "<output cut>"


class Execution(Struct):
    generated_code: str
    language: str = "ipython"
    std_input: str | None = None
    timeout: Annotated[float, Meta(gt=0)] = 10
    max_output_characters: Annotated[int, Meta(ge=0)] = 1000
    traceback_verbosity: str = "Plain"


class Output(Struct):
    """The client hands on every field, and its callers compare whole results, so there is none of ours."""

    process_status: Literal["completed", "error", "timeout"]
    stdout: str
    stderr: str
    new_session_created: bool | UnsetType = UNSET


def _refusal(detail: str) -> object:
    """The client takes any body for a result, whatever its status."""
    return {"process_status": "error", "stdout": "", "stderr": f"sandbox: {detail}\n", "detail": detail}


def _output(test: TestResult, asked: Execution, *, in_session: bool = False) -> Output:
    stdout, stderr, most = readable(test.stdout), readable(test.stderr), asked.max_output_characters
    note = why_killed(test)
    if test.verdict == "time_limit":
        note = f"Execution timed out after {asked.timeout:g} seconds\n"
    elif in_session and test.error and not note:
        # IPython prints a traceback on stdout. Its last line is repeated where no long output can cut it off.
        last = f"{test.error.name}: {test.error.message}\n"
        stdout, stderr = stdout + (last if asked.traceback_verbosity.lower() == "minimal" else stderr), last
    stdout, stderr = (text if len(text) <= most else text[:most] + _CUT for text in (stdout, stderr))
    if test.verdict == "passed":
        return Output("completed", stdout, stderr)
    return Output("timeout" if test.verdict == "time_limit" else "error", stdout, stderr + note)


class Nemo:
    def __init__(self, queue: Queue, sessions: Sessions, caps: Caps) -> None:
        self._queue, self._sessions, self._caps = queue, sessions, caps

    def routes(self, bodies: Bodies) -> list[Route]:
        route = route_maker(bodies, _refusal)
        return [
            route("POST", "/execute", self._execute),
            route("DELETE", "/sessions/{name:path}", self._delete),
        ]

    async def _execute(self, request: Request, body: Body) -> Output:
        try:
            asked = msgspec.convert(await body.read(request), Execution, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(str(error)) from None
        for key in ("time", "wall"):
            self._caps.check(key, asked.timeout, "timeout")
        limits = on_the_clock(asked.timeout, self._sessions.limits, self._caps)
        run = self._in_session if asked.language == "ipython" else self._as_job
        try:
            return await run(request, asked, as_code(asked.generated_code, "generated_code"), limits)
        except SandboxError as error:
            raise RefusedError(500, f"the sandbox failed, and not the program: {error}") from None

    async def _in_session(self, request: Request, asked: Execution, code: str, limits: Limits) -> Output:
        if not (name := as_text(request.headers.get("x-session-id", ""), "X-Session-ID", MAX_NAME)):
            raise RefusedError(400, "the language 'ipython' needs the header X-Session-ID")
        if code.lstrip("\n")[:1].isspace():  # IPython takes a cell that is indented as a whole.
            code = textwrap.dedent(code)
        with self._sessions.use(name) as session:
            work, patience = partial(session.python, code, limits), asked.timeout + CLIENTS_GRACE
            step, is_new = await self._queue.run(work, request.receive, patience, session.lock)
        output = _output(step, asked, in_session=True)
        output.new_session_created = is_new
        return output

    async def _as_job(self, request: Request, asked: Execution, code: str, limits: Limits) -> Output:
        test = RawTest(input=as_text(asked.std_input or "", "std_input", MAX_JOB_TEXT))
        job = job_for(_LANGUAGES.get(asked.language, asked.language), code, [test], limits, {})
        result = await self._queue.judge(job, request.receive, asked.timeout + CLIENTS_GRACE)
        if result.error and result.verdict == "sandbox_error":
            raise SandboxError(result.error.message)
        (run,) = result.tests
        if result.compile and result.verdict == "compile_error":
            run.stderr = result.compile.output
        return _output(run, asked)

    async def _delete(self, request: Request, _: Body) -> object:
        if not self._sessions.delete(name := request.path_params["name"]):
            raise RefusedError(404, f"there is no session {show(name)}")
        return {"message": "the session is deleted"}
