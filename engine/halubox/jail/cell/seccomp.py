"""Installing the filter, and the listener on which the kernel asks about calls."""

from __future__ import annotations

import ctypes
import errno
import fcntl
import struct

from halubox.jail.cell.kernel import call

SET_MODE_FILTER, NEW_LISTENER, WAIT_KILLABLE = 1, 8, 32
RECEIVE, SEND, SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
CONTINUE = SYNC_WAKE_UP = 1
HANDOVER = 1000
"""The descriptor over which the listener is handed to the supervisor. No program can have one so high."""


def install(program: bytes, seccomp_number: int) -> int:
    """Returns the listener."""
    instructions = ctypes.create_string_buffer(program, len(program))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    try:
        return call(
            "syscall", seccomp_number, SET_MODE_FILTER, NEW_LISTENER | WAIT_KILLABLE, header, about="seccomp"
        )
    except OSError as error:
        if error.errno != errno.EINVAL:  # WAIT_KILLABLE came with Linux 5.19
            raise
        return call("syscall", seccomp_number, SET_MODE_FILTER, NEW_LISTENER, header, about="seccomp")


def prefer_same_core(listener: int) -> None:
    try:
        fcntl.ioctl(listener, SET_FLAGS, SYNC_WAKE_UP)
    except OSError:
        pass  # came with Linux 6.6, and only saves time


class Question:
    """A call that waits for the supervisor. Raises OSError if its caller is gone."""

    def __init__(self, listener: int) -> None:
        self._listener = listener
        data = bytearray(80)
        fcntl.ioctl(listener, RECEIVE, data)
        self._id, thread, _, number, architecture, _, *arguments = struct.unpack("QIIiIQ6Q", data)
        self.thread: int = thread
        self.number: int = number
        self.architecture: int = architecture
        self.arguments: list[int] = arguments

    def integer(self, index: int) -> int:
        """An argument as the kernel reads an int: its low half, signed."""
        return (self.arguments[index] + 2**31) % 2**32 - 2**31

    def memory(self, address: int, size: int) -> bytes:
        """A copy, which the caller may change afterwards: it must never be all that guards a call."""
        try:
            with open(f"/proc/{self.thread}/mem", "rb", buffering=0) as file:
                file.seek(address)
                return file.read(size)
        except (OSError, OverflowError, ValueError):
            return b""

    def _answer(self, error: int, flags: int) -> None:
        try:
            fcntl.ioctl(self._listener, SEND, struct.pack("QqiI", self._id, 0, -error, flags))
        except FileNotFoundError:
            pass

    def allow(self) -> None:
        self._answer(0, CONTINUE)

    def finish(self, error: int) -> None:
        """Return without making the call. 0 is success."""
        self._answer(error, 0)
