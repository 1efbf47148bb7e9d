"""The score on the given tests beside that on the generated ones, over the same samples."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from halubox.evaluate.fuzz_records import FuzzRow
from halubox.evaluate.records import FuzzScores, PassRates, Row
from halubox.evaluate.tally import Tally
from halubox.grading import intervals
from halubox.model.taxonomy import CATEGORIES


class FuzzTally:
    def __init__(self, given: Iterable[Row]) -> None:
        self._judged: Counter[str] = Counter()  # a bit for each sample of a task
        self._passing: Counter[str] = Counter()
        for row in given:
            self._judged[str(row.task_id)] |= (row.verdict != "sandbox_error") << row.sample
            self._passing[str(row.task_id)] |= (row.verdict == "passed") << row.sample
        self._tallies = {tests: Tally() for tests in ("given", "fuzzed", "both")}
        self._caught: Counter[str | None] = Counter()
        self._counts: Counter[tuple[int, int]] = Counter()
        self.samples = self.passed = self._faults = 0
        self._unreadable: str | None = None

    def add(self, row: FuzzRow) -> None:
        if row.unreadable_logprobs and not self._unreadable:
            self._unreadable = f"sample {row.sample} of {row.task_id}: {row.unreadable_logprobs}"
        if row.verdict == "sandbox_error":
            self._faults += 1
        if row.verdict == "sandbox_error" or not self._judged[row.task_id] >> row.sample & 1:
            return
        given, fuzzed = bool(self._passing[row.task_id] >> row.sample & 1), row.verdict == "passed"
        for tally, passed in zip(self._tallies.values(), (given, fuzzed, given and fuzzed), strict=True):
            tally.add(
                Row(task_id=row.task_id, sample=row.sample, verdict="passed" if passed else "wrong_answer")
            )
        if given and not fuzzed:
            self._caught[row.hallucination.subcategory if row.hallucination else None] += 1
        self._counts[row.passed, row.total] += 1
        self.samples += 1
        self.passed += fuzzed

    def scores(self, count: int, seed: int, ks: Sequence[int], not_fuzzed: Mapping[str, str]) -> FuzzScores:
        given, fuzzed, both = (
            PassRates(tally.verdicts["passed"], *tally.pass_rates(ks)) for tally in self._tallies.values()
        )
        alpha, epsilon_e = intervals.ALPHA, intervals.EPSILON_E
        return FuzzScores(
            count=count,
            seed=seed,
            inputs="inferred from the given tests",
            tasks=self._tallies["given"].scores([1]).tasks,
            samples=self.samples,
            not_fuzzed=dict(Counter(not_fuzzed.values())),
            sandbox_errors=self._faults,
            unreadable_logprobs=self._unreadable,
            given=given,
            fuzzed=fuzzed,
            both=both,
            caught=self._caught.total(),
            caught_hallucinations={name: self._caught[name] for name in CATEGORIES},
            alpha=alpha,
            epsilon_e=epsilon_e,
            entailed=sum(
                n for score, n in self._counts.items() if intervals.is_entailed(*score, alpha, epsilon_e)
            ),
        )
