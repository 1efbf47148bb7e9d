"""The static check: the compiler's front end, run past headers that are absent."""

import posixpath
import re

from halubox.runner import Alarm, Program, Source, Tools
from halubox_cpp import alarms, headers
from halubox_cpp.compiler import Compiler
from halubox_cpp.includes import project_headers
from halubox_cpp.runner import SOURCE

_STAND_INS = "absent"
_MOST_ABSENT = 12
# An absent header might have brought any part of the standard library.
_STAND_IN = f"#if __has_include(<{headers.EVERYTHING}>)\n#include <{headers.EVERYTHING}>\n#endif\n".encode()
# What no absent header could have declared.
_STANDARD_MEMBER = re.compile(
    r"(?:not a member of|in namespace) 'std'|^'(?:const )?(?:class |struct )?std::.* has no member named"
    r"|^no member named '\w+' in 'std::"
)


async def check(source: Source, tools: Tools, compiler: Compiler) -> list[Alarm]:
    program = Program(source.text)
    files, search = project_headers(source)
    files[SOURCE] = source.text.encode(errors="replace")

    async def read(*flags: str, stand_in: bytes = b"") -> str:
        stand_ins = dict.fromkeys(absent, stand_in)
        # The opening decides which precompiled header serves.
        opening = Program(f"#include <{headers.EVERYTHING}>\n") if stand_in else program
        return await compiler.analyse(opening, tools, files | stand_ins, (*search, *flags))

    absent: list[str] = []
    messages = await read()
    found = alarms.read(messages, program)
    past = ("-idirafter", _STAND_INS)
    while header := alarms.absent_header(messages):
        path = posixpath.normpath(posixpath.join(_STAND_INS, header))
        if not path.startswith(f"{_STAND_INS}/") or len(absent) == _MOST_ABSENT or _clashes(path, absent):
            return found
        absent.append(path)
        messages = await read(*past, "-M")  # The preprocessor alone finds the next one.
        found += [alarm for alarm in alarms.read(messages, program) if alarm.rule == "missing-module"]
    if absent:
        later = alarms.read(await read(*past, stand_in=_STAND_IN), program, everything=True)
        found += [alarm for alarm in later if alarm.security or _STANDARD_MEMBER.search(alarm.message)]
    return found


def _clashes(path: str, others: list[str]) -> bool:
    return any(f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/") for other in others)
