"""Proves that a new cell works: a real program meets the filter, and the watch sees it."""

from __future__ import annotations

from halubox.jail.cell.guard import Guard
from halubox.jail.cell.kernel import CellError
from halubox.jail.cell.meter import Meter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.jail.cell.seccomp import Question


class ProbeGuard(Guard):
    """Looks at the program while it waits in the forbidden `kill` that it was written to make."""

    _problem: str | None = None

    def _decide(self, name: str, question: Question) -> bool:
        if name == "kill":
            self._problem = self._blind_spot(question)
        return super()._decide(name, question)

    def _blind_spot(self, question: Question) -> str | None:
        meter = Meter(self._launcher, self._scratch.writable_proc)
        meter.sample(1 << 62, [])
        if not (meter.memory and meter.cpu):
            return "/proc hides programs, so their limits cannot be watched: mount it without hidepid"
        if self._landlocked and not question.memory(question.instruction, 1):
            return (
                "a program's memory cannot be read through /proc, which chmod and utime need:"
                " set kernel.yama.ptrace_scope to 0 or 1"
            )
        return None

    def conclude(self, facts: dict[str, object]) -> None:
        if self._problem:
            raise CellError(self._problem)
        if facts.get("syscall") != "kill":
            raise CellError(f"a test program did not meet the seccomp filter: {facts}")
