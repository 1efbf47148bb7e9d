"""The shim's reports, and the lines of source behind their addresses."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from halubox.runner import Build, Command, SandboxError, Tools
from halubox_cpp.build import Compiler
from halubox_cpp.names import BINARY
from halubox_cpp.places import Place, Places

_Address = Annotated[int, Meta(ge=0, lt=1 << 62)]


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


def read_events(objects: list[dict[str, Any]]) -> list[Event]:
    events = []
    for candidate in objects:
        try:
            events.append(msgspec.convert(candidate, Event))
        except msgspec.ValidationError:
            continue
    return events


async def locate(
    event: Event, places: Places, build: Build, tools: Tools, compiler: Compiler
) -> tuple[Place, bool]:
    """The innermost place in the job's files, and whether it raised the error itself, and not a library."""
    if place := places.at(event.file, event.line):
        return place, True
    addresses = [hex(address) for address in (event.site, *event.stack) if address]
    if not addresses:
        return Place(), False
    addr2line = compiler.find_tool("addr2line")
    if addr2line is None:
        raise SandboxError("addr2line is needed to tell where an error arose: install binutils")
    command = Command((addr2line, "--inlines", "-e", BINARY, *addresses))
    outcome = await tools.run(command, files={BINARY: build.files[BINARY]})
    for depth, frame in enumerate(outcome.stdout.decode(errors="replace").splitlines()):
        if place := next(places.mentioned(frame), None):
            return place, depth == 0 and event.site != 0
    return Place(), False
