import json

import pytest

from halubox.datasets import Options, Sample, open_benchmark


@pytest.fixture
def write(tmp_path):
    def write(name, rows):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        lines = [row if isinstance(row, str) else json.dumps(row) for row in rows]
        path.write_text(json.dumps(rows) if name.endswith(".json") else "\n".join(lines) + "\n")
        return path

    return write


@pytest.fixture
def load(write):
    """Opens rows, or paths, as a benchmark."""

    def load(samples, problems=None, **options):
        samples = write("samples.jsonl", samples) if isinstance(samples, list) else samples
        problems = write("problems.jsonl", problems) if isinstance(problems, list) else problems
        return open_benchmark(samples, problems, Options(**options))

    return load


@pytest.fixture
def judge(box):
    """The verdict of each sample, or the message of a bad row."""

    def judge(benchmark):
        items = list(benchmark.samples())
        assert len(items) == benchmark.count()
        results = iter(list(box.run_many(item.job for item in items if isinstance(item, Sample))))
        return [next(results).verdict if isinstance(item, Sample) else item.message for item in items]

    return judge
