"""What works on this host, found by trying it."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from halubox.core.engine import Engine, inline_engine
from halubox.core.scheduler import Inline
from halubox.jail.modes import MODES
from halubox.model.errors import SandboxError
from halubox.model.jobs import Job, Test
from halubox.plugins.languages import runner_classes
from halubox.plugins.loading import plugins

SUM_TEST = Test(input="20 22\n", output="42\n")


class ModeHealth(Struct):
    works: bool
    problem: str | None = None
    enforces: dict[str, str] = {}


class LanguageHealth(Struct):
    works: bool
    problem: str | None = None
    version: str | None = None


class Health(Struct):
    schema: int
    auto: str | None
    """The mode that `auto` takes."""
    isolation: dict[str, ModeHealth]
    languages: dict[str, LanguageHealth]


def _check_mode(mode: str, runners: Mapping[str, object] | None) -> ModeHealth:
    try:
        with inline_engine(mode, runners) as engine:
            return ModeHealth(True, enforces=engine.guarantees)
    except SandboxError as error:
        return ModeHealth(False, str(error))


def _check_language(engine: Engine, name: str, warm: bool) -> LanguageHealth:
    version = None
    try:
        version = Inline.run(engine.version(name))
        if warm:
            Inline.run(engine.warm(name))
    except SandboxError as error:
        return LanguageHealth(False, str(error), version)
    job = Job(language=name, source=runner_classes()[name].self_test, tests=[SUM_TEST])
    result = Inline.run(engine.judge(job))
    problem = f"its self-test gave {result.verdict}: {result.error.message}" if result.error else None
    return LanguageHealth(problem is None, problem, version)


def warm_up(languages: Iterable[str], mode: str, runners: Mapping[str, object] | None) -> dict[str, str]:
    """Fill the toolchain caches. Returns the languages that do not work, and why."""
    with inline_engine(mode, runners) as engine:
        checked = {name: _check_language(engine, name, warm=True) for name in languages}
    return {name: health.problem for name, health in checked.items() if health.problem}


def check_host(runners: Mapping[str, object] | None, warm: bool) -> Health:
    modes = {mode: _check_mode(mode, runners) for mode in MODES}
    best = next((mode for mode in MODES if modes[mode].works), None)
    languages = {name: LanguageHealth(False, "no isolation mode works") for name in runner_classes()}
    if best:
        with inline_engine(best, runners) as engine:
            languages = {name: _check_language(engine, name, warm) for name in languages}
    languages |= {name: LanguageHealth(False, problem) for name, problem in plugins()[1].items()}
    return Health(1, best, modes, languages)
