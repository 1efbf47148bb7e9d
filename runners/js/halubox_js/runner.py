"""The commands that run a JavaScript program."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from halubox.runner import (
    JOB,
    Alarm,
    Attempt,
    Build,
    Command,
    Fault,
    Limits,
    Program,
    Runner,
    Source,
    Syntax,
    Tools,
)
from halubox_js.grammar import grammar_folders

if TYPE_CHECKING:
    from halubox_js.static.checker import Checker

SHIM = os.path.join(os.path.dirname(os.path.abspath(__file__)), "shim")
SYSTEM_LIBRARIES = "/usr/share/nodejs"
# V8's pool and timer, libuv's pool, the inspector's signal watcher and the import hooks.
NODE_THREADS = 8
NODE_RESIDENT_MIB = 40
# Native code runs on beyond V8's limit, and the environment lies on the stack too.
STACK_MARGIN_KIB = 512
# Making a library's code cache costs what this many runs save.
USES_WORTH_A_CACHE = 8


class JavaScriptRunner(Runner):
    name = "js"
    aliases = ("javascript", "node", "nodejs")
    extensions = (".js", ".mjs", ".cjs")
    default_executable = "node"
    install_hint = "install Node.js 18 or later (apt install nodejs)"
    self_test = (
        "const [a, b] = require('fs').readFileSync(0, 'utf8').split(' ').map(Number);\nconsole.log(a + b);\n"
    )
    code_tests = True
    call_tests = True

    @classmethod
    def syntax(cls) -> Syntax:
        from halubox_js.syntax import JavaScriptSyntax

        return JavaScriptSyntax()

    def paths(self) -> Sequence[str]:
        # A build that is not static keeps its shared libraries and ICU's data beside bin/.
        prefix = os.path.dirname(os.path.dirname(os.path.realpath(self.executable)))
        installed = os.path.isdir(os.path.join(prefix, "include", "node"))
        own = ("lib", "share/icu", "ssl/openssl.cnf") if installed else ()
        return ["/etc/ssl/openssl.cnf", *(os.path.join(prefix, name) for name in own), *grammar_folders()]

    async def build(self, program: Program, tools: Tools) -> Build:
        from halubox_js import joining, traits

        text = joining.file_text(program)
        found = traits.of(program)
        files = {"main.cjs": text.encode()}
        if "module" in found:
            files["main.mjs"] = files["main.cjs"]
        if any(self._has_package(name) for name in traits.imported_packages(text)) or "import()" in found:
            found.append("imports")
        caches = [await self._code_cache(name, tools) for name in traits.required_packages(text)]
        notes = {"traits": ",".join(found), "caches": "\0".join(filter(None, caches))}
        return Build(files, {**notes, "call": program.call or ""})

    def command(self, build: Build, limits: Limits) -> Command:
        stack = int(min(limits.stack, 2000) * 1024)  # V8 counts its bytes in an int
        # V8 collects garbage harder as it nears these sizes, so they add up to what may be resident.
        young = min(max(int(limits.memory) // 32, 1), 16)
        old = max(int(limits.memory) - NODE_RESIDENT_MIB - 2 * young, 16)
        sizes = (
            f"--stack-size={max(stack - STACK_MARGIN_KIB, stack // 2)}",
            f"--max-old-space-size={old}",
            f"--max-semi-space-size={young}",
            f"--min-semi-space-size={min(young, 4)}",  # A short run then ends before its first collection.
            "--v8-pool-size=1",  # Every thread's CPU time counts, so parallel collection only costs.
        )
        caches = filter(None, build.notes["caches"].split("\0"))
        return self._node(sizes, "start.cjs", JOB, build.notes["traits"], build.notes["call"], *caches, "--")

    async def explain(self, attempt: Attempt, tools: Tools) -> Fault | None:
        from halubox_js.faults import find_fault

        return find_fault(attempt)

    async def check(self, source: Source, tools: Tools) -> Sequence[Alarm]:
        return await self._checker.check(source, tools)

    @cached_property
    def _checker(self) -> "Checker":
        from halubox_js.static.checker import Checker

        return Checker(self._node)

    def _node(self, sizes: Sequence[str], script: str, *arguments: str) -> Command:
        flags = self.toolchain.flags or ()
        return Command(
            (self.executable, *sizes, *flags, f"{SHIM}/{script}", *arguments),
            {"NODE_PATH": ":".join(self._package_folders)},
            runtime_threads=NODE_THREADS,
        )

    @cached_property
    def _package_folders(self) -> list[str]:
        folders = []
        for library in self.toolchain.libraries:
            nested = os.path.join(library, "node_modules")
            folders += [nested, library] if os.path.isdir(nested) else [library]
        return [*folders, SYSTEM_LIBRARIES]

    def _has_package(self, name: str) -> bool:
        paths = (os.path.join(folder, name) for folder in self._package_folders)
        return any(os.path.exists(path) or os.path.exists(f"{path}.js") for path in paths)

    async def _code_cache(self, package: str, tools: Tools) -> str | None:
        """The folder of an installed package's compiled code, once that pays."""
        if not self._has_package(package):
            return None
        name = "code-" + package.replace("/", "+")

        async def make() -> Mapping[str, bytes]:
            outcome = await tools.run(self._node((), "code-cache.cjs", package), collect=["cache"])
            files = {os.path.basename(path): data for path, data in outcome.files.items()}
            # A package that does not load has no cache, and fails in the program as it would anyway.
            return files if outcome.exit_code == 0 and "index.json" in files else {"index.json": b"[]"}

        if folder := tools.find_asset(name):
            return folder
        return await tools.asset(name, make) if tools.demand(name) >= USES_WORTH_A_CACHE else None
