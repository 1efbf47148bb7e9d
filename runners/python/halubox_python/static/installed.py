"""Questions about installed modules, answered by importing them in a cell."""

import json
import os
from collections.abc import Iterable, Sequence

import msgspec

from halubox.runner import Command, SandboxError, Tools

READER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "reader")
IMPORT_SECONDS = 6.0
MOST_REMEMBERED = 50_000

Question = tuple[str, tuple[str, ...]]
"""A module, and a path of members in it. The path `*` asks for the names of a star import."""


class Answer(msgspec.Struct, frozen=True):
    absent: int | None = None
    """How many steps exist, along the module's name and then the path, before one that does not."""
    names: tuple[str, ...] = ()
    unknown: bool = False


UNKNOWN = Answer(unknown=True)


def _package(question: Question) -> str:
    return question[0].partition(".")[0]


class Installed:
    def __init__(self, interpreter: Sequence[str], libraries: Sequence[str]) -> None:
        self._interpreter, self._libraries = interpreter, libraries
        # Only what exists is remembered, since what is absent may be installed at any time.
        self._present: dict[Question, Answer] = {}

    async def answers(self, questions: Iterable[Question], tools: Tools) -> dict[Question, Answer]:
        asked = set(questions)
        found = {question: self._present[question] for question in asked if question in self._present}
        waiting = sorted(asked - found.keys())
        while waiting:
            try:
                replies = await self._probe(waiting, IMPORT_SECONDS, tools)
            except Exception:  # A module broke its cell's rules. A fault of ours would show again.
                replies = await self._probe(waiting, 0, tools)
            found.update(zip(waiting, replies, strict=False))
            first, waiting = _package(waiting[0]), waiting[len(replies) :]
            # A package that crashed or hung is given up, unless others had used its time.
            found.update((question, UNKNOWN) for question in waiting if _package(question) == first)
            waiting = [question for question in waiting if question not in found]
        if len(self._present) < MOST_REMEMBERED:
            self._present.update((q, a) for q, a in found.items() if a.absent is None and not a.unknown)
        return found

    async def _probe(self, questions: list[Question], seconds: float, tools: Tools) -> list[Answer]:
        argv = (*self._interpreter, f"{READER}/probe.py", str(seconds), *self._libraries)
        env = {"PYTHONPATH": os.pathsep.join(self._libraries)} if self._libraries else {}
        outcome = await tools.run(Command(argv, env), stdin=json.dumps(questions).encode())
        started, *lines = outcome.report.split(b"\n")
        if started != b"started":
            raise SandboxError(f"{argv[0]} did not start: {outcome.stderr[-300:].decode(errors='replace')}")
        replies = []
        for line in lines[: len(questions)]:
            try:
                replies.append(msgspec.json.decode(line, type=Answer))
            except msgspec.DecodeError:
                break
        return replies
