"""The user's file, and which part of it is the test."""

from __future__ import annotations

import os
from types import CodeType, FrameType


def read_all(descriptor: int) -> bytes:
    data = b""
    while chunk := os.read(descriptor, max(1 << 15, len(data))):
        data += chunk
    return data


class Script:
    __slots__ = ("failed", "path", "pid", "source_lines", "text")

    def __init__(self, path: str) -> None:
        self.path = path
        self.pid = os.getpid()
        self.source_lines = 0
        """How many lines are the solution's, or 0 if there is no test code."""
        self.failed = False
        """The test code has failed, even if the exit status will not say so."""
        descriptor = os.open(path, os.O_RDONLY)
        self.text = read_all(descriptor)
        os.close(descriptor)

    def take_token(self, has_test_code: bool = True) -> bytes:
        """Read the token's line. The token is handed on and not kept, so that no variable holds it."""
        token_line = os.read(4, 256).split()
        os.close(4)
        if not token_line:
            return b""
        self.source_lines = int(token_line[1]) if has_test_code else 0
        return token_line[0]

    def split(self) -> tuple[bytes, bytes]:
        test = self.text.split(b"\n", self.source_lines)[-1]
        return self.text[: len(self.text) - len(test)], test

    def in_test(self, code: CodeType, line: int | None) -> bool:
        return code.co_filename == self.path and 0 < self.source_lines < (line or 0)

    def runs_test(self, frame: FrameType) -> bool:
        return self.in_test(frame.f_code, frame.f_lineno)

    def send(self, data: bytes) -> None:
        """Write to the report pipe, unless this is a fork that the program made."""
        if os.getpid() == self.pid:
            try:
                rest = memoryview(b"\n%s\n" % data)
                while rest:  # A signal can cut a long write short.
                    rest = rest[os.write(3, rest) :]
            except OSError:
                pass  # The program has closed it.
