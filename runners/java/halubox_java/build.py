"""Builds programs on the resident compiler, and says how to start them."""

from collections.abc import Mapping
from functools import partial

from halubox.runner import JOB, Build, Command, Fault, Limits, Program, SandboxError, Tools
from halubox_common.idle import idle_test_error
from halubox_java.assets import PROGRAM_ARCHIVE, SERVER_ARCHIVE, BrokenToolchain, make_archives, make_shims
from halubox_java.jdk import Jdk
from halubox_java.unit import join
from halubox_java.wire import read_reply, request

_LAUNCHER = [f"halubox/{name}.class" for name in ("HeapWatch", "Launcher", "Proof", "Reporter", "Traces")]
_CALLER = [
    f"halubox/{name}.class"
    for name in ("Arguments", "Call", "JsonCursor", "JsonWriter", "Misfit", "Numbers", "Types")
]
_CLASS_LIST = "halubox/classes.txt"
_RESERVED = ("java/", "halubox/")
_PROBE = "class Probe { public static void main(String[] args) {} }"
# Archives take a few seconds to make, and save some hundredths of a second on each run.
_JOBS_FOR_ARCHIVES = 16
_TRIES = 2


def _read_classes(shims: str, names: list[str]) -> dict[str, bytes]:
    classes = {}
    for name in names:
        with open(f"{shims}/{name}", "rb") as file:
            classes[name] = file.read()
    return classes


def _may_have_main(test_code: str) -> bool:
    from halubox_java.syntax import JavaSyntax

    tokens = JavaSyntax().tokens(test_code)
    return tokens is None or any(token.text == "main" for token in tokens)


class Compiler:
    def __init__(self, jdk: Jdk) -> None:
        self._jdk = jdk
        self._server: Command | None = None
        self._launcher: dict[str, bytes] = {}
        self._caller: dict[str, bytes] = {}
        self._archives: str | None = None
        self._refusals: list[str] = []

    async def ask(self, message: bytes, tools: Tools) -> tuple[dict[str, str], dict[str, bytes]]:
        if self._archives is None:
            self._archives = tools.find_asset("archives")
        if self._archives is None and tools.demand("archives") + tools.backlog >= _JOBS_FOR_ARCHIVES:
            try:
                await self.warm(tools)
            except SandboxError:  # The cache's disk may be full, and the JVM only starts more slowly without.
                self._archives = ""
        shims = await self._shims(tools)
        server = self._server or await self._prepare(shims, tools)
        return read_reply(await tools.ask(server, message))

    async def build(self, program: Program, tools: Tools) -> Build:
        if program.test_code is not None and not _may_have_main(program.test_code):
            raise idle_test_error("give it a main method that calls its checks")
        unit = join(program)
        source_lines = 0 if program.test_code is None else program.source_lines
        facts, classes = await self.ask(request(unit.text, source_lines), tools)
        if "crash" in facts:  # It is the source's doing only if a plain one compiles.
            await self._check_javac(self._server, tools)
        if any(path.startswith(_RESERVED) for path in classes):
            fault = Fault(
                "prohibited.package", "a program's package cannot be java or halubox", basis="compiler"
            )
            return Build(output=fault.message, fault=fault)
        if program.call is not None and "reports" in facts:
            self._caller = self._caller or _read_classes(await self._shims(tools), _CALLER)
            names = "\n".join(path.removesuffix(".class").replace("/", ".") for path in classes)
            files = classes | self._launcher | self._caller | {_CLASS_LIST: names.encode()}
            notes = {"call": program.call, "keys": "integer" if program.integer_keys else "string"}
            return Build(files, notes | {"archives": self._archives or ""}, facts["output"])
        if "main" in facts:
            notes = {key: facts[key] for key in ("main", "takes", "reports")}
            notes["judge"] = "-DONLINE_JUDGE=true" if program.test_code is None else ""
            # The launcher travels with the build, which then runs whatever becomes of the assets.
            return Build(
                classes | self._launcher, notes | {"archives": self._archives or ""}, facts["output"]
            )
        from halubox_java.diagnostics import compile_fault

        fault = compile_fault(facts, unit, program)
        return Build(output=facts.get("output") or fault.message, fault=fault)

    def launch(self, build: Build, limits: Limits) -> Command:
        notes = build.notes
        archives = self._archives or notes["archives"]
        if "call" in notes:
            entry = [f"{JOB}/{_CLASS_LIST}", "call", notes["call"], notes["keys"]]
        else:
            entry = [notes["main"], notes["takes"]]
        archive = archives and f"{archives}/{PROGRAM_ARCHIVE}"
        return self._jdk.program(
            limits, *notes.get("judge", "").split(), "halubox.Launcher", *entry, archive=archive
        )

    async def warm(self, tools: Tools) -> None:
        shims = await self._shims(tools)
        self._archives = await tools.asset("archives", partial(make_archives, self._jdk, shims, tools))

    async def _shims(self, tools: Tools) -> str:
        return await tools.asset("shims", partial(self._make_shims, tools))

    async def _make_shims(self, tools: Tools) -> Mapping[str, bytes]:
        # A bad flag must not cost seconds for every job of a batch.
        if len(self._refusals) >= _TRIES:
            raise BrokenToolchain(self._refusals[-1])
        try:
            return await make_shims(self._jdk, tools)
        except BrokenToolchain as error:
            self._refusals.append(str(error))
            raise

    async def _prepare(self, shims: str, tools: Tools) -> Command:
        self._launcher = _read_classes(shims, _LAUNCHER)
        # The command never changes after this, or a second server would start.
        server = self._jdk.server(shims, self._archives and f"{self._archives}/{SERVER_ARCHIVE}")
        if self._jdk.customised:
            await self._check_javac(server, tools)
        self._server = self._server or server
        return self._server

    async def _check_javac(self, server: Command | None, tools: Tools) -> None:
        assert server
        facts, _ = read_reply(await tools.ask(server, request(_PROBE, 0)))
        if "main" not in facts:
            said = " ".join((facts.get("crash") or facts.get("output", "")).split())
            raise SandboxError(f"javac does not work: check runners.java.flags and libraries: {said[:400]}")
