"""Reads benchmarks and model samples, as their publishers ship them, into jobs."""

from halubox.lazy import load_on_first_use

# `sandbox run` imports this package for its test file alone.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.datasets.adapter import Dataset, Problem
    from halubox.datasets.benchmark import open_benchmark
    from halubox.datasets.model import BadRow, Benchmark, Options, Sample
    from halubox.datasets.recognition import format_names

__all__ = ["BadRow", "Benchmark", "Dataset", "Options", "Problem", "Sample", "format_names", "open_benchmark"]

if not TYPE_CHECKING:
    __getattr__ = load_on_first_use(
        __name__,
        {
            "adapter": ("Dataset", "Problem"),
            "benchmark": ("open_benchmark",),
            "model": ("BadRow", "Benchmark", "Options", "Sample"),
            "recognition": ("format_names",),
        },
    )
