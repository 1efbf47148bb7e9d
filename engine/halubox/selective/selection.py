"""Applies a calibration to new samples."""

import os
import warnings
from collections.abc import Iterable
from contextlib import nullcontext

from halubox.datasets import Options, open_benchmark
from halubox.model.errors import InputError
from halubox.sandbox import Sandbox
from halubox.selective.records import Calibration, Choice
from halubox.selective.running import NEEDS_RUNNING, Opener, joined_samples
from halubox.selective.scores import Candidate, Entry, NoScoresError, Pool, pool
from halubox.selective.sources import Source, new_samples
from halubox.validation.fields import wrong

_Path = str | os.PathLike[str]


def select(
    samples: Source,
    calibration: Calibration | _Path,
    *,
    problems: _Path | None = None,
    sandbox: Sandbox | None = None,
) -> list[Choice]:
    """For each problem, in the order of the samples, a program or an abstention.

    `samples` are rows or a file of them. With `problems`, each program is complete, and a score that
    depends on running it is measured, in `sandbox` if one is given. Doubts about the guarantee are
    raised as Python warnings.
    """
    if isinstance(calibration, str | os.PathLike):
        calibration = Calibration.load(calibration)
    if not isinstance(calibration, Calibration):
        raise wrong("calibration", calibration, "the result of calibrate(), or the path of its file")
    choices, doubts = choose(
        samples, calibration, problems, Options(), lambda: nullcontext(sandbox) if sandbox else Sandbox()
    )
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return choices


def _scored(
    samples: Source, calibration: Calibration, problems: _Path | None, options: Options, open_box: Opener
) -> Pool[str | None]:
    kind, feasible = calibration.score, calibration.feasible

    def gather(entries: Iterable[Entry]) -> Pool[str | None]:
        return pool(entries, kind, calibration.keep, lambda entry: entry.program, need=feasible)

    if problems is None:
        try:
            return gather(new_samples(samples, options.field))
        except NoScoresError as error:
            if kind not in NEEDS_RUNNING:
                raise
            refusal = InputError(
                f"{error}. To measure that by running them, give their problems (--problems)"
            )
        if not isinstance(samples, str | os.PathLike):
            raise refusal
        try:
            benchmark = open_benchmark(samples, None, options)  # jobs bring their own tests
        except InputError:
            raise refusal from None
    elif isinstance(samples, str | os.PathLike):
        benchmark = open_benchmark(samples, problems, options)
    else:
        raise InputError("with problems, the samples must be a file; save them as JSON Lines")
    return gather(joined_samples(benchmark, kind if feasible else None, open_box))


def _choice(kept: Candidate[str | None], calibration: Calibration) -> Choice:
    threshold = calibration.threshold if calibration.feasible else None
    if threshold is None or kept.score is None or kept.score < threshold:
        return Choice(task_id=kept.task_id, abstained=True, score=kept.score)
    return Choice(
        task_id=kept.task_id, abstained=False, score=kept.score, sample=kept.sample, program=kept.detail
    )


def choose(
    samples: Source, calibration: Calibration, problems: _Path | None, options: Options, open_box: Opener
) -> tuple[list[Choice], list[str]]:
    """The choices, and warnings."""
    found = _scored(samples, calibration, problems, options, open_box)
    doubts = list(found.warnings)
    count_matters = calibration.keep == "best" or calibration.score == "agreement"
    if not calibration.feasible:
        doubts.append("the calibration is infeasible, so every problem is an abstention")
    elif count_matters and found.samples_per_problem != calibration.samples_per_problem:
        doubts.append(
            f"the calibration had {calibration.samples_per_problem} samples for each problem and these have"
            f" {found.samples_per_problem}, so its bound may not hold"
        )
    choices = [_choice(kept, calibration) for kept in found.candidates]
    if bare := sum(not choice.abstained and choice.program is None for choice in choices):
        doubts.append(
            f"{bare:,} selected samples hold no code; put it in 'completion', or name its key (--field)"
        )
    return choices, doubts
