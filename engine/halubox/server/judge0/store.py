"""Finished submissions by token, bounded in number, bytes and age."""

import sys
from collections import OrderedDict
from time import monotonic
from typing import Any, NamedTuple

from halubox.model.limits import MIB

MOST_KEPT, MOST_BYTES, SECONDS_KEPT = 50_000, 256 * MIB, 3600
Fields = dict[str, Any]


class _Kept(NamedTuple):
    fields: Fields
    size: int
    since: float


class Store:
    """When room runs out, results that a client has read go before those that none has."""

    def __init__(self) -> None:
        self._read: OrderedDict[str, _Kept] = OrderedDict()
        self._unread: OrderedDict[str, _Kept] = OrderedDict()
        self._size = 0

    def add(self, token: str, fields: Fields) -> None:
        size = sys.getsizeof(fields) + sum(map(sys.getsizeof, fields.values()))
        self._size += size
        self._make_room()
        self._unread[token] = _Kept(fields, size, monotonic())

    def read(self, token: str) -> Fields | None:
        if kept := self._unread.pop(token, None):
            self._read[token] = kept
        kept = self._read.get(token)
        return kept.fields if kept and kept.since + SECONDS_KEPT > monotonic() else None

    def delete(self, token: str) -> None:
        if kept := self._read.pop(token, None) or self._unread.pop(token, None):
            self._size -= kept.size

    def _make_room(self) -> None:
        oldest = monotonic() - SECONDS_KEPT
        for results in (self._read, self._unread):
            while results and (
                self._size > MOST_BYTES
                or len(self._read) + len(self._unread) >= MOST_KEPT
                or next(iter(results.values())).since < oldest
            ):
                self._size -= results.popitem(last=False)[1].size
