"""Questions about installed modules, answered by importing them in a cell."""

import json
import os
from collections.abc import Iterable, Sequence

import msgspec

from halubox.runner import Command, SandboxError, Tools
from halubox_common.answers import UNKNOWN, Answer, Remembered

READER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "reader")
IMPORT_SECONDS = 6.0

Question = tuple[str, tuple[str, ...]]
"""A module, and a path of members in it. The path `*` asks for the names of a star import."""


def _package(question: Question) -> str:
    return question[0].partition(".")[0]


class Installed:
    def __init__(self, interpreter: Sequence[str], libraries: Sequence[str]) -> None:
        self._interpreter, self._libraries = interpreter, libraries
        self._remembered = Remembered[Question]()

    async def answers(self, questions: Iterable[Question], tools: Tools) -> dict[Question, Answer]:
        asked = set(questions)
        found = self._remembered.recall(asked)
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
        self._remembered.keep(found)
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
