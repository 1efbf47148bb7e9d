"""The launcher for commands that are exec'ed, which spawns without copying an interpreter.

Forking Python only to exec costs more than a small program's whole run, and posix_spawn cannot
set limits. So the child borrows our memory, as after vfork, and runs no Python at all: its
calls are laid out beforehand as a chain of libc contexts (makecontext), each linked to the next.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ctypes
import os
import struct
from ctypes import c_char_p, c_long, c_void_p

from halubox.jail.cell.launcher import CONTROL, Request, libc, serve

CLONE_VM, CLONE_VFORK, SIGCHLD = 0x100, 0x4000, 17
CONTEXT_BYTES = 4608  # ucontext_t is 968 bytes on x86-64 and 4560 on arm64
STACK_BYTES = 1536
LINK_BYTES = CONTEXT_BYTES + STACK_BYTES


def _strings(items: list[bytes]) -> ctypes.Array[c_char_p]:
    return (c_char_p * (len(items) + 1))(*items)


class Chain:
    """The calls of one request and its exec, ready to run many times."""

    def __init__(self, request: Request) -> None:
        self.request = request
        locate_errno = libc["__errno_location"]
        locate_errno.restype = c_void_p
        errno = c_void_p(locate_errno())
        self.path = ctypes.create_string_buffer(request.argv[0], len(request.argv[0]) + 8)
        self.failure = ctypes.c_int()
        self.links: list[tuple[object, ...]] = [(libc.syscall, *call) for call in request.calls]
        # A chain cannot branch, yet must fail closed. Read as a string, errno is empty only if
        # every call succeeded. Otherwise it spoils the path, and nothing is executed.
        self.links += [
            (libc.memcpy, ctypes.byref(self.failure), errno, c_long(4)),
            (libc.strcat, self.path, errno),
            (libc.execve, self.path, _strings(request.argv), _strings(request.env)),
            (libc["_exit"], c_long(127)),
        ]
        self.arena = ctypes.create_string_buffer(LINK_BYTES * (len(self.links) + 1))
        self.start = (ctypes.addressof(self.arena) + 15) & ~15
        self.stack_tops = [self._lay_out(index, link) for index, link in enumerate(self.links)]

    def _lay_out(self, index: int, link: tuple[object, ...]) -> tuple[int, bytes]:
        context = self.start + index * LINK_BYTES
        libc.getcontext(c_void_p(context))
        link_and_stack = struct.pack("PPiN", context + LINK_BYTES, context + CONTEXT_BYTES, 0, STACK_BYTES)
        ctypes.memmove(context + 8, link_and_stack, len(link_and_stack))
        libc.makecontext(c_void_p(context), link[0], len(link) - 1, *link[1:])
        top = context + LINK_BYTES - 64 - ctypes.addressof(self.arena)
        return top, bytes(memoryview(self.arena)[top : top + 64])

    def spawn(self) -> int:
        arena = memoryview(self.arena).cast("B")
        for top, saved in self.stack_tops:  # a run overwrites the return addresses
            arena[top : top + 64] = saved
        self.path.value = self.request.argv[0]
        first_stack = c_void_p(self.start + LINK_BYTES * len(self.links) + STACK_BYTES)
        ctypes.set_errno(0)
        pid: int = libc.clone(
            libc.setcontext, first_stack, CLONE_VM | CLONE_VFORK | SIGCHLD, c_void_p(self.start)
        )
        if ctypes.get_errno():
            os.write(CONTROL, b"failed %d" % (self.failure.value or ctypes.get_errno()))
        return pid


def main() -> None:
    if not hasattr(libc, "makecontext"):
        raise OSError("this C library has no makecontext: halubox needs glibc")
    # A child that is interrupted before its exec would run Python's handler, in our memory.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    chains: dict[Request, Chain] = {}

    def spawn(request: Request) -> int:
        if request not in chains:
            chains.clear()
            chains[request] = Chain(request)
        return chains[request].spawn()

    serve(spawn)
