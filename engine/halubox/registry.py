"""Finds the installed runners, and sets each up with the user's toolchain."""

import functools
import os
import sys
from collections.abc import Mapping
from importlib import import_module

import pluggy

from halubox import hookspecs
from halubox.errors import InputError, SandboxError
from halubox.runner import Runner, Toolchain

LIBRARY_FILES_CHECKED = 5000


def _entry_points() -> dict[str, str]:
    """Those of the group `halubox`. Importing importlib.metadata would take a fifth of a `sandbox run`."""
    found: dict[str, str] = {}
    for folder in sys.path:
        for name in os.listdir(folder or ".") if os.access(os.path.join(folder or ".", "."), os.R_OK) else ():
            if not name.endswith((".dist-info", ".egg-info")):
                continue
            try:
                with open(os.path.join(folder, name, "entry_points.txt"), encoding="utf-8") as file:
                    section = f"\n{file.read()}".partition("\n[halubox]")[2].partition("\n[")[0]
            except (OSError, ValueError):
                continue
            for key, equals, target in (line.partition("=") for line in section.splitlines()):
                if equals and not key.lstrip().startswith("#"):
                    found.setdefault(key.strip(), target.strip())
    return found


@functools.cache
def plugins() -> tuple[pluggy.PluginManager, dict[str, str]]:
    """The plugins, and why any did not load. A broken one must not take the others down."""
    manager = pluggy.PluginManager("halubox")
    manager.add_hookspecs(hookspecs)
    broken = {}
    for name, target in _entry_points().items():
        module, _, attribute = target.partition("[")[0].partition(":")
        try:
            plugin = functools.reduce(
                getattr, attribute.replace(".", " ").split(), import_module(module.strip())
            )
            manager.register(plugin, name)
        except Exception as error:
            broken[name] = f"the plugin {name} did not load: {error!r}"
    return manager, broken


@functools.cache
def runner_classes() -> dict[str, type[Runner]]:
    found = [runner for group in plugins()[0].hook.halubox_runners() for runner in group]
    return {runner.name: runner for runner in sorted(found, key=lambda runner: runner.name)}


def find_language(name: str) -> str:
    """The runner's own name for a language or an alias."""
    classes = runner_classes()
    if name in classes:
        return name
    wanted = name.strip().lower()
    for runner in classes.values():
        if wanted == runner.name or wanted in runner.aliases:
            return runner.name
    if problem := plugins()[1].get(wanted):
        raise SandboxError(problem)
    raise InputError(f"unknown language {name[:40]!r}: use one of {', '.join(classes)}")


def language_of(path: str) -> str | None:
    extension = os.path.splitext(path)[1].lower()
    return next((name for name, runner in runner_classes().items() if extension in runner.extensions), None)


def _package(runner: Runner) -> str:
    """The runner's package folder, or its file if it is a lone module."""
    module = sys.modules[type(runner).__module__.partition(".")[0]]
    return str(next(iter(getattr(module, "__path__", [])), None) or module.__file__)


def _stamps(path: str) -> list[tuple[str, int, int]]:
    stamps: list[tuple[str, int, int]] = []
    waiting = [path]
    while waiting and len(stamps) < LIBRARY_FILES_CHECKED:
        path = waiting.pop()
        try:
            if os.path.isdir(path):
                stamps.append((path, 0, 0))
                waiting += [f"{path}/{name}" for name in sorted(os.listdir(path)) if name != "__pycache__"]
            else:
                facts = os.stat(path)
                stamps.append((os.path.realpath(path), facts.st_size, facts.st_mtime_ns))
        except OSError:
            continue
    return stamps


class Registry:
    def __init__(self, toolchains: Mapping[str, Toolchain]) -> None:
        try:
            chosen = {find_language(name): toolchain for name, toolchain in toolchains.items()}
        except InputError as error:
            raise InputError(f"runners: {error}") from None
        self._runners: dict[str, Runner | str] = {}
        self._identities: dict[str, str] = {}
        self.paths: list[str] = []
        """All that cells must be able to read."""
        for name, runner_class in runner_classes().items():
            try:
                runner = self._runners[name] = runner_class(chosen.get(name, Toolchain()))
                self.paths += [
                    runner.executable,
                    _package(runner),
                    *runner.toolchain.libraries,
                    *runner.paths(),
                ]
            except SandboxError as error:
                self._runners[name] = str(error)

    def runner(self, language: str) -> Runner:
        runner = self._runners[language]
        if isinstance(runner, str):
            raise SandboxError(runner)
        return runner

    def identity(self, runner: Runner) -> str:
        """Changes whenever the same source might build differently."""
        if runner.name not in self._identities:
            inputs = [runner.executable, _package(runner), *runner.toolchain.libraries]
            self._identities[runner.name] = repr(
                (runner.name, runner.toolchain, [_stamps(path) for path in inputs])
            )
        return self._identities[runner.name]
