"""A command that stays for several requests: a resident tool, a serial command or an interpreter."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from halubox.jail.cell.messages import Batch, Quota
    from halubox.jail.cell.watch import Run

_STATUS_BYTES = 3


class Resident:
    """A request is a length, a mark and the content. The report on it ends in a status and that mark."""

    def __init__(self, launch: Callable[[Batch, int, bytes], Run], batch: Batch) -> None:
        reader, self._requests = os.pipe()
        os.set_blocking(self._requests, False)
        self.run = launch(batch, reader, b"")

    def ask(self, content: bytes, quota: Quota) -> dict[str, object] | None:
        """The fields of an Outcome, for this request alone. None if the tool ended or must be ended."""
        self.send(content, quota)
        while not self.run.has_ended:
            self.run.step()
            if facts := self.answer():
                return facts
        return None

    def send(self, content: bytes, quota: Quota) -> None:
        self._mark = b"\n%s\n" % os.urandom(12).hex().encode()
        request = (len(self._mark) + len(content)).to_bytes(4, "big") + self._mark + content
        self.run.ask(self._requests, request, quota)

    def answer(self) -> dict[str, object] | None:
        """What `ask` gives, once it has come."""
        if (facts := self.run.answer(self._mark)) is None:
            return None
        report: bytes = facts["report"][: -len(self._mark)]  # type: ignore[index]
        status = report[-_STATUS_BYTES:].strip()
        exit_code = int(status) if status.isdigit() else 1
        return {**facts, "report": report[:-_STATUS_BYTES], "exit_code": exit_code, "stays": True}

    def end(self) -> dict[str, object]:
        facts = self.run.kill()
        os.close(self._requests)
        return facts
