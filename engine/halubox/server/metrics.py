"""Prometheus metrics. No label's value is a client's text, so their number is bounded."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from halubox.model.results import Result
from halubox.plugins.languages import runner_classes

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 60)


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"halubox_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str) -> Histogram:
            return Histogram(f"halubox_{name}", meaning, buckets=SECONDS, registry=registry)

        self.requests = counter("requests", "Requests; status 499 is a client that left.", "route", "status")
        self._jobs = counter("jobs", "Jobs judged.", "language", "verdict")
        self._labels = counter("hallucinations", "Jobs that were given a label.", "subcategory")
        self._builds = counter("builds", "Builds of compiled languages.", "language", "cached")
        self._waits = histogram("queue_seconds", "How long judged jobs waited for a worker.")
        self._runs = histogram("job_seconds", "How long jobs took once they had a worker.")
        self.workers = Gauge("halubox_workers", "Jobs that can run at once.", registry=registry)
        self.running = Gauge("halubox_running", "Jobs that have a worker.", registry=registry)
        self.sessions = Gauge("halubox_sessions", "Sessions that are open.", registry=registry)
        self.queued = Gauge("halubox_queued", "Jobs that wait for a worker.", registry=registry)

    def count(self, result: Result, waited: float, took: float) -> None:
        runner = runner_classes().get(result.language or "")
        self._jobs.labels(runner.name if runner else "other", result.verdict).inc()
        if result.hallucination:
            self._labels.labels(result.hallucination.subcategory).inc()
        if runner and runner.compiled and result.compile:
            self._builds.labels(runner.name, "true" if result.compile.cached else "false").inc()
        self._waits.observe(waited)
        self._runs.observe(took)
