"""Tells the job's own files from the toolchain's, in messages and in debug information."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import Struct

from halubox.runner import Program
from halubox_cpp.names import SOURCE

_MENTION = re.compile(
    r"(?:^|(?<=:)) *+(?:(?:In file included )?from )?(?P<path>[^:\n]++):(?=(?P<line>\d{1,9})\b)", re.MULTILINE
)


class Place(Struct, frozen=True):
    line: int | None = None
    file: str | None = None
    """One of the job's further files, or None for the program's text."""


class Places(Struct, frozen=True):
    program: Program
    source: str = SOURCE
    """The name under which the program's text was compiled."""

    def at(self, path: str, line: int) -> Place | None:
        """None if the file is not the job's."""
        path = posixpath.normpath(path)
        names = [path]
        if path.startswith("/"):
            # The folder of the build is not known, but a system's header lies under an `include`.
            parts = path.split("/")
            last = parts.index("include") if "include" in parts else len(parts) - 1
            names = ["/".join(parts[start:]) for start in range(1, last + 1)]
            names += [self.source] * (parts[-1] == self.source)
        name = next((name for name in names if name == self.source or name in self.program.files), None)
        if name is None or line < 1:
            return None
        return Place(line, None if name == self.source else name)

    def mentioned(self, text: str) -> Iterator[Place]:
        """The job's own, of those that `text` gives as `path:line`."""
        for mention in _MENTION.finditer(text):
            if place := self.at(mention["path"], int(mention["line"])):
                yield place

    def in_test(self, place: Place) -> bool:
        return place.file is None and self.program.in_test(place.line)

    def text_of(self, place: Place) -> str:
        text = self.program.files[place.file].decode(errors="replace") if place.file else self.program.text
        return "".join(text.split("\n")[(place.line or 0) - 1 : place.line or 0])
