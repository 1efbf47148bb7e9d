"""Compiling once: for a job's tests, for identical jobs under way, and for later ones."""

import msgspec

from halubox.core.cache import Cache, key_of
from halubox.core.tools import BuildLimitError, JobTools, Shared
from halubox.jail.handle import CellLost
from halubox.model.errors import SandboxError
from halubox.model.limits import Limits
from halubox.model.results import Compilation
from halubox.runner import Build, Program, Runner

OUTPUT_CHARS = 64 << 10
MOST_TRIES = 5


async def _compile(cache: Cache, runner: Runner, program: Program, tools: JobTools) -> Build:
    """A failure counts only if the assets stayed in place throughout."""
    second_chance = True
    for _ in range(MOST_TRIES):
        losses = cache.losses
        try:
            build = await runner.build(program, tools)
            if build.fault is None or _kept_assets(cache, tools, losses):
                return build
        except CellLost:  # has had its second try
            raise
        except (SandboxError, OSError):  # such as a compiler's child that was killed
            if _kept_assets(cache, tools, losses):
                if not second_chance:
                    raise
                second_chance = False
        tools.assets_used.clear()
    raise SandboxError(
        "the cache keeps being removed during builds: set HALUBOX_CACHE to a folder that lasts"
    )


def _kept_assets(cache: Cache, tools: JobTools, losses: int) -> bool:
    return all(map(tools.find_asset, sorted(tools.assets_used))) and cache.losses == losses


async def build_program(
    shared: Shared,
    runner: Runner,
    program: Program,
    job_number: int,
    limits: Limits,
) -> tuple[Build, Compilation | None]:
    tools = JobTools(shared, runner, job_number, limits, program.files)
    cached = True

    async def load_or_compile() -> Build:
        nonlocal cached
        if stored := shared.cache.get(key):
            build, assets = msgspec.msgpack.decode(stored, type=tuple[Build, list[str]])
            if all(map(tools.find_asset, assets)):
                return build
        cached = False
        build = await _compile(shared.cache, runner, program, tools)
        shared.cache.put(key, msgspec.msgpack.encode((build, sorted(tools.assets_used))))
        return build

    try:
        if not runner.compiled:
            return await runner.build(program, tools), None
        # Builds may name assets by their path, so a cache that was moved starts afresh.
        key = key_of(
            shared.registry.identity(runner),
            shared.cache.assets,
            program,
            limits.compile_time,
        )
        build = await shared.builds.get(key, load_or_compile)
    except BuildLimitError as error:
        build = Build(output=str(error), fault=error.fault)
    output = build.output[:OUTPUT_CHARS]
    return build, Compilation(output, round(tools.wall_time, 4), cached, round(tools.cpu_time, 4))
