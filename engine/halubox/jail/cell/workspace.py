"""A cell that keeps its files, an interpreter and background processes from step to step.

All that runs is watched from one loop, which never waits for the engine. See messages.py.
"""

from __future__ import annotations

import marshal
import os
import select
from time import monotonic

from halubox.jail.cell import streams, wire
from halubox.jail.cell.resident import Resident
from halubox.jail.cell.tasks import NEVER, Task, TaskGuard
from halubox.jail.cell.transfers import transfer
from halubox.jail.cell.watch import HEARTBEAT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from halubox.jail.cell.messages import Batch
    from halubox.jail.cell.scratch import Scratch
    from halubox.jail.cell.watch import Run

MOST_OVERSHOOT = 2
MOST_BEHIND = 32
"""Commands whose leftovers may run. Each holds a launcher, which no limit counts."""


class _Step:
    """What the engine has asked for, and the way back to it."""

    def __init__(self) -> None:
        self._file, self.socket = wire.receive_link()
        os.set_blocking(self.socket, False)
        with open(self._file, "rb", closefd=False) as file:
            file.seek(0)
            self.batch: Batch = marshal.loads(file.read())
        os.ftruncate(self._file, 0)
        os.lseek(self._file, 0, os.SEEK_SET)

    def say(self, sign: bytes) -> None:
        try:
            os.write(self.socket, sign)
        except OSError:
            pass  # The engine has hung up, or has not read the last sign.

    def answer(self, facts: dict[str, object]) -> None:
        wire.send([facts], self._file)
        self.say(b"!")
        self.close()

    def close(self) -> None:
        os.close(self._file)
        os.close(self.socket)


class Workspace:
    def __init__(self, scratch: Scratch, launch: Callable[..., Run]) -> None:
        self._scratch, self._launch_run = scratch, launch
        self._is_laid_out = False
        self._tasks: list[Task] = []
        self._steps: dict[Task, _Step] = {}
        self._residents: dict[Task, Resident] = {}
        """The interpreter, and those before it that have not died yet."""
        self._interpreter: Task | None = None
        self._is_lost = False
        self._breaches: list[object] = []
        """Of background processes, since the last step that was answered."""
        self._next_heartbeat = 0.0

    def serve(self, when_idle: Callable[[], object]) -> NoReturn:
        while True:
            if not self._steps:
                when_idle()
            if self.watch(for_engine=True):
                self._begin(_Step())

    def watch(self, *, for_engine: bool = False) -> bool:
        """Attends to each task once. With `for_engine` it first waits, and says if a step has come."""
        poller = select.poll()
        for descriptor in (wire.ENGINE, *(step.socket for step in self._steps.values())):
            poller.register(descriptor, select.POLLIN)
        due = min((task.register(poller) for task in self._tasks), default=NEVER) if for_engine else 0
        events = dict(poller.poll(None if due == NEVER else max(0, due - monotonic()) * 1000))
        for task, step in list(self._steps.items()):
            if step.socket in events:
                self._cancel(task)
        for task in list(self._tasks):
            task.step(0)
            self._settle(task)
        if monotonic() > self._next_heartbeat:
            self._next_heartbeat = monotonic() + HEARTBEAT
            for step in self._steps.values():
                step.say(b".")
        return wire.ENGINE in events

    def _cancel(self, task: Task) -> None:
        self._steps.pop(task).close()
        task.end()
        self._note_end(task)

    def _note_end(self, task: Task) -> None:
        if task is self._interpreter:
            self._interpreter, self._is_lost = None, True

    def _settle(self, task: Task) -> None:
        """Answers the task's step, if it can."""
        step, resident, facts = self._steps.get(task), self._residents.get(task), None
        if step and resident and not task.has_ended and (facts := resident.answer()):
            task.pause(step.batch["background_time"])
        elif step and not (resident or task.has_ended) and task.has_left_others:
            if len(self._tasks) - len(self._steps) - len(self._residents) < MOST_BEHIND:
                facts = task.detach(step.batch["background_time"])
            else:
                task.end()
                self._breaches.append("processes")
        elif task.has_ended:
            self._tasks.remove(task)
            self._note_end(task)
            facts = self._residents.pop(task).end() if resident else task.finish()
            if not step and "breach" in facts:
                self._breaches.append(facts["breach"])
            if facts.get("breach") == "disk":  # Its overshoot is not the others' fault.
                self._scratch.carry_over()
        if task.shed_for:
            self._breaches.append(task.shed_for)
            task.shed_for = None
        if step and facts:
            self._answer(self._steps.pop(task), facts)

    def _answer(self, step: _Step, facts: dict[str, object]) -> None:
        step.answer({**facts, "interpreter_lost": self._is_lost, "background_breaches": self._breaches})
        self._is_lost, self._breaches = False, []

    def _begin(self, step: _Step) -> None:
        batch, scratch = step.batch, self._scratch
        if not self._is_laid_out:
            scratch.reset(batch["quota"]["disk"])
            scratch.pin()
            self._is_laid_out = True
        scratch.carry_over()
        ((data, script),) = batch["inputs"]
        batch["inputs"] = []
        if batch["step"] == "exec":
            self._steps[self._execute(batch, data, script)] = step
        elif batch["step"] != "interpret":
            step.answer(transfer(scratch, batch["argv"][0], data if batch["step"] == "write" else None))
        elif scratch.used() > MOST_OVERSHOOT * scratch.disk:
            # Only the watch keeps the interpreter's files from growing, so each step could overshoot anew.
            self._answer(step, {"breach": "disk"})
        else:
            self._steps[self._interpret(batch, data)] = step

    def _launch(self, batch: Batch, stdin: int, script: bytes) -> Task:
        tasks = self._tasks
        task = self._launch_run(
            batch, stdin, script, lambda *given: TaskGuard(tasks, *given), lambda *given: Task(tasks, *given)
        )
        assert isinstance(task, Task)
        tasks.append(task)
        return task

    def _execute(self, batch: Batch, stdin: bytes, script: bytes) -> Task:
        quota = batch["quota"]
        if self._scratch.used() > self._scratch.disk:  # No file may grow, but the command may delete some.
            quota["disk"] = 0
        # The kernel's backstop on CPU time must leave room for the background.
        inherited = quota.copy()
        inherited["time"] += batch["background_time"]
        task = self._launch({**batch, "quota": inherited}, streams.sealed_file(stdin), script)
        task.command(quota)
        return task

    def _interpret(self, batch: Batch, code: bytes) -> Task:
        if self._interpreter in self._steps:  # The engine asks one thing at a time, so it has hung up.
            self._cancel(self._interpreter)
        if self._interpreter and self._interpreter.is_dying:
            self._note_end(self._interpreter)
        if self._interpreter is None:
            resident = Resident(self._launch, {**batch, "resident": True})
            self._interpreter = self._tasks[-1]
            self._residents[self._interpreter] = resident
        self._residents[self._interpreter].send(code, batch["quota"])
        return self._interpreter
