"""Finds the installed runners, and sets each up with the user's toolchain."""

import functools
import os
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TypeVar

import pluggy

from halubox.core import hookspecs
from halubox.jail.tree import WRITABLE
from halubox.model.errors import InputError, SandboxError
from halubox.runner import Runner, Syntax, Toolchain

LIBRARY_FILES_CHECKED = 5000
BUGS = (Exception, SystemExit)
"""What others' code may raise without ending the engine."""
BUG_CHARS = 500

T = TypeVar("T")


def log_bug(what: str, error: BaseException) -> str:
    """Logs the traceback, and returns one line for the user."""
    import logging
    import traceback

    logging.getLogger("halubox").error("%s", what, exc_info=error)
    return f"{what}: {traceback.format_exception_only(error)[-1].strip()[:BUG_CHARS]}"


def blame(error: BaseException, runner: type[Runner] | None = None) -> str:
    """Logs an unexpected error, and says whose bug it is."""
    import traceback

    if runner is None:
        return log_bug("a bug in halubox, not in the program", error)
    package = runner.__module__.partition(".")[0]
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    # With no frame of its own, a runner may still have returned something unfit.
    whose = "the" if any(name.partition(".")[0] == package for name in modules) else "halubox or in the"
    return log_bug(f"a bug in {whose} {runner.name} runner ({package}), not in the program", error)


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
        except BUGS as error:
            if manager.has_plugin(name):  # some of its hooks may have been taken
                manager.unregister(name=name)
            broken[name] = log_bug(f"the plugin {name} did not load", error)
    return manager, broken


def plugin_classes(hook: str, base: type[T], check: Callable[[type[T]], None] | None = None) -> list[type[T]]:
    """The named subclasses of `base` that plugins offer through a hook. `check` raises for an unfit one.

    Each plugin is asked apart, so that a broken one costs only its own classes.
    """
    manager, broken = plugins()
    found: list[type[T]] = []
    for implementation in reversed(getattr(manager.hook, hook).get_hookimpls()):
        name = implementation.plugin_name
        try:
            offered = list(implementation.function() or ())
            for offer in offered:
                if not (isinstance(offer, type) and issubclass(offer, base)):
                    raise TypeError(f"it must return a list of subclasses of {base.__name__}")
                if not isinstance(getattr(offer, "name", None), str):
                    raise TypeError(f"{offer.__name__}.name must be a string")
                if check:
                    check(offer)
        except BUGS as error:
            if name not in broken:
                broken[name] = log_bug(f"the plugin {name} has a bug in {hook}", error)
        else:
            found += offered
    return found


def _check_runner(runner: type[Runner]) -> None:
    if not isinstance(getattr(runner, "self_test", None), str):
        raise TypeError(f"{runner.__name__}.self_test must be a string")
    for field in ("aliases", "extensions"):
        words = getattr(runner, field, None)
        if not isinstance(words, tuple | list) or not all(isinstance(word, str) for word in words):
            raise TypeError(f"{runner.__name__}.{field} must be a tuple of strings")


@functools.cache
def runner_classes() -> dict[str, type[Runner]]:
    found = plugin_classes("halubox_runners", Runner, _check_runner)  # type: ignore[type-abstract]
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
    broken = plugins()[1]
    if problem := broken.get(wanted):
        raise SandboxError(problem)
    problems = "".join(f"; {problem}" for problem in broken.values())
    raise InputError(f"unknown language {name[:40]!r}: use one of {', '.join(classes)}{problems}")


@functools.cache
def syntax_of(language: str) -> Syntax:
    """For a name that `find_language` gave. A runner whose own is broken gets the plain one."""
    runner = runner_classes()[language]
    try:
        return runner.syntax()
    except BUGS as error:
        blame(error, runner)
        return Syntax()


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


def _file_id(path: str) -> tuple[int, int] | None:
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return facts.st_dev, facts.st_ino


def _own_paths(runner: Runner) -> list[str]:
    """One that no cell may show would stop every language. The user's libraries are refused by the jail."""
    named = runner.paths()
    if isinstance(named, str):
        raise TypeError("paths() must return a list of paths, not one")
    paths = [runner.executable, _package(runner), *map(os.fspath, named)]
    refused = set(map(_file_id, ("/", "/dev", "/proc", *WRITABLE))) - {None}
    for path in paths:
        if path not in runner.toolchain.libraries and (not path.startswith("/") or _file_id(path) in refused):
            raise SandboxError(
                f"the {runner.name} runner wants programs to read {path!r}, which cannot be exposed:"
                " it must name its toolchain's own folders, by absolute paths"
            )
    return paths


def _by_language(toolchains: Mapping[str, Toolchain]) -> dict[str, Toolchain]:
    chosen = {}
    for name, toolchain in toolchains.items():
        try:
            chosen[find_language(name)] = toolchain
        except InputError as error:
            raise InputError(f"runners: {error}") from None
        except SandboxError:
            continue  # its plugin is broken, as its own jobs will say
    return chosen


class Registry:
    def __init__(self, toolchains: Mapping[str, Toolchain]) -> None:
        chosen = _by_language(toolchains)
        self._runners: dict[str, Runner | str] = {}
        self._identities: dict[str, str] = {}
        self.paths: list[str] = []
        """All that cells must be able to read."""
        for name, runner_class in runner_classes().items():
            try:
                if name in chosen and chosen[name].packages:
                    from halubox.core.installs import with_packages_installed

                    chosen[name] = with_packages_installed(runner_class, chosen[name])
                runner = self._runners[name] = runner_class(chosen.get(name, Toolchain()))
                self.paths += [*_own_paths(runner), *runner.toolchain.libraries]
            except SandboxError as error:
                self._runners[name] = str(error)
            except BUGS as error:
                if isinstance(error, InputError) and name in chosen:
                    raise
                self._runners[name] = blame(error, runner_class)

    def runner(self, language: str) -> Runner:
        runner = self._runners[language]
        if isinstance(runner, str):
            raise SandboxError(runner)
        return runner

    def working(self) -> list[Runner]:
        """Those whose toolchains are there."""
        return [runner for runner in self._runners.values() if not isinstance(runner, str)]

    def identity(self, runner: Runner) -> str:
        """Changes whenever the same source might build differently."""
        if runner.name not in self._identities:
            inputs = [runner.executable, _package(runner), *runner.toolchain.libraries]
            self._identities[runner.name] = repr(
                (runner.name, runner.toolchain, [_stamps(path) for path in inputs])
            )
        return self._identities[runner.name]
