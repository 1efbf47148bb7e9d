"""Reads benchmarks and model samples, as their publishers ship them, into jobs."""

from halubox.datasets.adapter import Dataset, Problem
from halubox.datasets.benchmark import open_benchmark
from halubox.datasets.model import BadRow, Benchmark, Options, Sample
from halubox.datasets.recognition import format_names

__all__ = ["BadRow", "Benchmark", "Dataset", "Options", "Problem", "Sample", "format_names", "open_benchmark"]
