"""Questions about Node's globals and installed modules, answered by Node itself in a cell."""

import json
from collections.abc import Callable

import msgspec

from halubox.runner import Command, SandboxError, Tools
from halubox_common.answers import UNKNOWN, Answer, Remembered

LOAD_SECONDS = 6.0

Question = tuple[str, str, tuple[str, ...]]
"""How a module is loaded, its name (empty for the global object), and a path of members in it."""


class Installed:
    def __init__(self, parser: Command, probe: Callable[[str], Command]) -> None:
        self._parser, self._probe_command = parser, probe
        self._remembered = Remembered[Question]()

    async def answers(self, questions: set[Question], tools: Tools) -> dict[Question, Answer]:
        found = self._remembered.recall(questions)
        by_module: dict[str, list[Question]] = {}
        for question in questions - found.keys():
            by_module.setdefault(question[1], []).append(question)
        for module, asked in by_module.items():
            if not module:
                request = json.dumps({"ask": "globals", "paths": [path for _, _, path in asked]})
                reply = await tools.ask(self._parser, request.encode())
                found.update(zip(asked, msgspec.json.decode(reply, type=list[Answer]), strict=True))
                continue
            try:
                found.update(await self._probe(module, asked, LOAD_SECONDS, tools))
            except Exception:  # The module broke its cell's rules. A fault of ours would show again.
                found.update(await self._probe(module, asked, 0, tools))
        self._remembered.keep(found)
        return found

    async def _probe(
        self, module: str, asked: list[Question], seconds: float, tools: Tools
    ) -> dict[Question, Answer]:
        members = [question for question in asked if question[2]]
        request = json.dumps([module, [(how, path) for how, _, path in members]])
        outcome = await tools.run(self._probe_command(str(seconds)), stdin=request.encode())
        first, _, rest = outcome.report.partition(b"\n")
        if not first:
            raise SandboxError(f"node did not start: {outcome.stderr[-300:].decode(errors='replace')}")
        presence = msgspec.json.decode(first, type=Answer)
        found = {question: UNKNOWN if question[2] else presence for question in asked}
        try:
            found.update(zip(members, msgspec.json.decode(rest, type=list[Answer]), strict=False))
        except msgspec.DecodeError:
            pass  # It is absent, or crashed or hung as it loaded.
        return found
