"""Keeps problems in a temporary file: a data set can be many times the size of memory."""

import os
import pickle
import tempfile
import weakref
import zlib
from collections.abc import Iterable

from halubox.datasets.rows import Record
from halubox.model.errors import InputError, SandboxError


class ProblemStore:
    """The file has no name, so nothing but our own rows is ever unpickled."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._spans: dict[str, tuple[int, int]] = {}
        self._names: dict[str, list[str]] = {}
        self._clashes: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self._spans)

    def __contains__(self, task_id: str) -> bool:
        return task_id in self._spans

    def add(self, task_id: str, record: Record, aliases: Iterable[str] = ()) -> None:
        row = record.row
        if task_id in self._spans:
            first = self.get(task_id)
            if first.row != row:
                self._clashes[task_id] = f"{first.file}:{first.line} and {record.file}:{record.line}"
            return
        data = zlib.compress(pickle.dumps((record.file, record.line, record.position, row)), 1)
        try:
            self._spans[task_id] = (self._file.tell(), len(data))
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise SandboxError(f"cannot keep the problems in {tempfile.gettempdir()}: {error}") from None
        for alias in dict.fromkeys(aliases):
            self._names.setdefault(alias, []).append(task_id)

    def get(self, task_id: str) -> Record:
        start, size = self._spans[task_id]
        return Record(*pickle.loads(zlib.decompress(os.pread(self._file.fileno(), size, start))))

    def check_unique(self, task_id: str) -> None:
        if task_id in self._clashes:
            raise InputError(f"two different problems have this id: {self._clashes[task_id]}")

    def named(self, alias: str) -> list[str]:
        """The tasks that were added with this alias, in order."""
        return self._names.get(alias, [])
