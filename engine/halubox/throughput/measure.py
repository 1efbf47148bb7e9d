"""Measures the workload, with as many jobs under way as there are workers."""

import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import psutil
from msgspec import Struct

from halubox import __version__
from halubox.core.health import warm_up
from halubox.model.errors import SandboxError
from halubox.sandbox import Sandbox
from halubox.throughput.workload import TESTS_IN_A_JOB, new_job

WARM_UP_JOBS = 3


class Rate(Struct):
    """Latencies are of whole jobs, build included, in seconds."""

    workers: int
    jobs: int
    jobs_per_second: float
    tests_per_second: float
    p50: float
    p99: float


class Measurement(Struct, kw_only=True):
    schema: int = 1
    version: str = __version__
    isolation: str
    cores: int
    memory_gib: float
    languages: dict[str, Rate]
    skipped: dict[str, str] = {}
    """Languages that do not work here, and why."""
    scaling_language: str
    scaling: list[Rate]


def _keep_busy(box: Sandbox, language: str, seconds: float, least: int) -> list[float]:
    latencies: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(latencies) < least or time.perf_counter() < deadline:
        started = time.perf_counter()
        (result,) = box.run_many([new_job(language)])
        latencies.append(time.perf_counter() - started)
        if result.error:
            raise SandboxError(f"the {language} workload gave {result.verdict}: {result.error.message}")
    return latencies


def _rate(box: Sandbox, workers: int, language: str, seconds: float) -> Rate:
    with ThreadPoolExecutor(workers) as threads:
        list(threads.map(lambda _: _keep_busy(box, language, seconds / 4, WARM_UP_JOBS), range(workers)))
        started = time.perf_counter()
        shares = list(threads.map(lambda _: _keep_busy(box, language, seconds, 1), range(workers)))
        elapsed = time.perf_counter() - started
    latencies = sorted(latency for share in shares for latency in share)
    p50, p99 = (round(latencies[math.ceil(share * len(latencies)) - 1], 5) for share in (0.5, 0.99))
    pace = len(latencies) / elapsed
    return Rate(workers, len(latencies), round(pace, 2), round(pace * TESTS_IN_A_JOB, 2), p50, p99)


def measure(
    languages: Sequence[str],
    seconds: float,
    on_step: Callable[[str], object],
    workers: int | None,
    isolation: str,
    runners: Mapping[str, object] | None,
) -> Measurement:
    cores = len(os.sched_getaffinity(0))
    most = cores if workers is None else workers
    rates = {}
    with Sandbox(most, isolation, runners=runners) as box:
        isolation = box.isolation
        on_step("filling the toolchain caches")
        skipped = warm_up(languages, isolation, runners)
        for language in (language for language in languages if language not in skipped):
            on_step(language)
            rates[language] = _rate(box, most, language, seconds)
    if not rates:
        raise SandboxError("; ".join(skipped.values()))
    fastest, scaling = max(rates, key=lambda language: rates[language].jobs_per_second), []
    for count in (1 << power for power in range((most - 1).bit_length())):
        on_step(f"{fastest} on {count} of {most} workers")
        with Sandbox(count, isolation, runners=runners) as box:
            scaling.append(_rate(box, count, fastest, seconds))
    return Measurement(
        isolation=isolation,
        cores=cores,
        memory_gib=round(psutil.virtual_memory().total / 2**30, 1),
        languages=rates,
        skipped=skipped,
        scaling_language=fastest,
        scaling=[*scaling, rates[fastest]],
    )
