"""Lets a command's one cell warm up on another core while the engine is still being imported.

The cell is told what the last such command told its own: the setup, and a launcher to start.
That is only a guess. The engine takes the cell over only if it would have set it up the same.
"""

from __future__ import annotations

import marshal
import os
import sys
import zlib

from halubox.jail.locations import cache_folder
from halubox.jail.spawn import Keeper, accounts, unused_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.jail.cell.messages import Batch, Setup, Start

    Opening = tuple[Start, Setup, Batch]


def _essence(start: Start, setup: Setup) -> object:
    return {**start, "engine": 0}, {**setup, "user": setup["user"] is None, "accounts": None}


class HeadStart:
    def __init__(self, kind: str) -> None:
        self._path = f"{cache_folder()}/entries/opening-4-{zlib.crc32(os.fsencode(sys.executable + kind)):x}"
        self.keeper = Keeper()
        self.opening = self._load()
        if self.opening:
            start, setup, _ = self.opening
            start["engine"], setup["user"] = os.getpid(), setup["user"] and unused_id()
            setup["accounts"] = accounts(setup["user"])
            for message in self.opening:
                data = marshal.dumps(message)  # type: ignore[arg-type]
                self.keeper.socket.sendall(len(data).to_bytes(8) + data)

    def _load(self) -> Opening | None:
        try:
            with open(self._path, "rb") as file:
                data, owner = file.read(), os.fstat(file.fileno()).st_uid
        except OSError:
            return None
        if owner != os.geteuid() or data[:4] != zlib.crc32(data[4:]).to_bytes(4) or not data[4:]:
            return None
        opening: Opening = marshal.loads(data[4:])
        return opening

    def fits(self, start: Start, setup: Setup) -> bool:
        return self.opening is None or _essence(*self.opening[:2]) == _essence(start, setup)

    def remember(self, start: Start, setup: Setup, batch: Batch) -> None:
        empty: Batch = {**batch, "inputs": [], "job_files": {}, "scratch_files": {}}
        if start["folder"] or (self.opening and self.opening[2] == empty and self.fits(start, setup)):
            return
        data = marshal.dumps((start, setup, empty))  # type: ignore[arg-type]
        try:
            with open(self._path, "wb") as file:
                file.write(zlib.crc32(data).to_bytes(4) + data)
        except OSError:
            pass


_waiting: list[HeadStart] = []


def begin(kind: str) -> None:
    """`kind` tells unlike commands apart. If no engine takes the cell, it ends with this process."""
    try:
        _waiting.append(HeadStart(kind))
    except (OSError, AttributeError):
        pass  # the engine will try again, and say why it cannot


def take() -> HeadStart | None:
    return _waiting.pop() if _waiting else None
