"""What `sandbox eval` and `sandbox repair` share: flags as a run's settings, and its exit status."""

import hashlib
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

import msgspec

from halubox.cli import options, status
from halubox.core.engine import inline_engine
from halubox.core.scheduler import Inline
from halubox.datasets import Options
from halubox.evaluate.records import Summary
from halubox.jail.bpf import check_names
from halubox.model.jobs import Checker, Compare, Job
from halubox.model.limits import Limits
from halubox.runner import Toolchain


def adjuster(flags: Mapping[str, Any], checker: Checker | None) -> Callable[[Job], Job]:
    """Flags win over what a data set says, and leave the rest of it alone."""
    limits = lru_cache(256)(partial(options.limits_from, flags))
    compare = lru_cache(256)(partial(options.compare_from, flags))
    # A bad flag is refused before any work.
    compare(Compare())
    if denied := limits(Limits()).deny_syscalls:
        check_names(denied, "--deny-syscall")
    fixed = {key: flags[key] for key in ("diagnose", "fail_fast") if flags[key] is not None}
    # A run folder keeps no fetched files, and it always shows what differed.
    fixed |= options.job_options_from(flags) | {"find_difference": True, "fetch": ()}
    if checker:
        fixed["checker"] = checker
    return lambda job: msgspec.structs.replace(
        job, limits=limits(job.limits), compare=compare(job.compare), **fixed
    )


def settings_of(flags: Mapping[str, Any], reading: Options, checker: Checker | None) -> dict[str, Any]:
    """By value, so that `--memory 1GiB` resumes a run of `--memory 1024`."""
    limits = msgspec.structs.asdict(options.limits_from(flags, Limits()))
    settings = {key: value for key, value in limits.items() if flags[key] not in (None, ())}
    settings |= {key: value for key, value in msgspec.structs.asdict(reading).items() if key != "format"}
    settings |= {key: flags[key] for key in ("tolerance", "ignore_case", "diagnose", "fail_fast")}
    settings |= options.job_options_from(flags)
    digest = checker and hashlib.sha256(msgspec.json.encode(checker)).hexdigest()
    return settings | {"compare": flags["rule"], "checker": digest}


def recorded_runners(runners: Mapping[str, Toolchain] | None) -> dict[str, Any] | None:
    """Without the settings that a run of an earlier release lacks, unless they are in use."""
    unused = {"packages": (), "warm": True}.items()
    if runners is None:
        return None
    return {
        name: {
            key: value
            for key, value in msgspec.structs.asdict(toolchain).items()
            if (key, value) not in unused
        }
        for name, toolchain in runners.items()
    }


def toolchain_version(isolation: str, runners: Mapping[str, object] | None, language: str) -> str:
    with inline_engine(isolation, runners) as engine:
        return Inline.run(engine.version(language))


def status_of(summary: Summary) -> int:
    if any(
        part and part.sandbox_errors for part in (summary, summary.references, summary.fuzz, summary.layers)
    ):
        return status.OUR_FAULT
    return status.OK if summary.complete else status.BAD_INPUT
