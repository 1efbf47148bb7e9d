"""The shim's reports, and the lines of source behind their addresses."""

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from halubox.runner import Build, Command, SandboxError, Tools
from halubox_cpp.build import Compiler
from halubox_cpp.names import BINARY, SOURCE

_Address = Annotated[int, Meta(ge=0, lt=1 << 62)]
_USER_FRAME = re.compile(rf"(?:.*/)?{re.escape(SOURCE)}:([1-9]\d*)")


class Event(Struct, frozen=True):
    kind: str
    name: str = ""
    message: str = ""
    file: str = ""
    line: int = 0
    status: int = 0
    site: _Address = 0
    """The very call that threw or aborted, if the executable made it."""
    stack: Annotated[tuple[_Address, ...], Meta(max_length=64)] = ()
    """Innermost first, with 0 for a frame of a shared library."""
    given: int = 0
    arities: _Address = 0
    """A bit for each number of arguments that a call test's function takes."""
    position: int = 0
    """Of the argument that does not fit, from 1."""


class Place(Struct, frozen=True):
    line: int | None = None
    """The innermost one in the user's text."""
    direct: bool = False
    """The user's text raised the error itself, and not a library that it called."""


def read_events(objects: list[dict[str, Any]]) -> list[Event]:
    events = []
    for candidate in objects:
        try:
            events.append(msgspec.convert(candidate, Event))
        except msgspec.ValidationError:
            continue
    return events


async def locate(event: Event, build: Build, tools: Tools, compiler: Compiler) -> Place:
    if event.file == SOURCE and event.line > 0:
        return Place(event.line, direct=True)
    addresses = [hex(address) for address in (event.site, *event.stack) if address]
    if not addresses:
        return Place()
    addr2line = compiler.find_tool("addr2line")
    if addr2line is None:
        raise SandboxError("cpp needs addr2line to tell where an error arose: install binutils")
    command = Command((addr2line, "--inlines", "-e", BINARY, *addresses))
    outcome = await tools.run(command, files={BINARY: build.files[BINARY]})
    for depth, frame in enumerate(outcome.stdout.decode(errors="replace").splitlines()):
        if found := _USER_FRAME.match(frame):
            return Place(int(found[1]), direct=depth == 0 and event.site != 0)
    return Place()
