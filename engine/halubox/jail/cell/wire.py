"""The cell's end of the socket to the engine. See messages.py."""

from __future__ import annotations

import _socket
import marshal
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ENGINE = 3


def _read(size: int) -> bytearray:
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        count = os.readv(ENGINE, [rest])
        if not count:
            raise EOFError
        rest = rest[count:]
    return data


def receive() -> Any:
    return marshal.loads(_read(int.from_bytes(_read(8), "big")))


def receive_link() -> list[int]:
    """Two descriptors: the pipes that lead to another cell, or those of a workspace's step."""
    engine = _socket.socket(fileno=ENGINE)
    try:
        rights = engine.recvmsg(1, 64, _socket.MSG_CMSG_CLOEXEC)[1]
    finally:
        engine.detach()
    if not rights:
        raise EOFError
    return list(struct.unpack("2i", rights[0][2]))


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def _pack(value: object, parts: list[bytes]) -> None:
    """MessagePack, which the engine can decode safely whatever a cell sends; marshal is not safe."""
    if value is None:
        parts.append(b"\xc0")
    elif isinstance(value, bytes):
        parts += (struct.pack(">BI", 0xC6, len(value)), value)
    elif isinstance(value, str):
        text = value.encode(errors="replace")
        parts += (struct.pack(">BI", 0xDB, len(text)), text)
    elif isinstance(value, bool):
        parts.append(b"\xc3" if value else b"\xc2")
    elif isinstance(value, int):
        parts.append(struct.pack(">Bq", 0xD3, value))
    elif isinstance(value, float):
        parts.append(struct.pack(">Bd", 0xCB, value))
    elif isinstance(value, dict):
        parts.append(struct.pack(">BI", 0xDF, len(value)))
        for key, item in value.items():
            _pack(key, parts)
            _pack(item, parts)
    elif isinstance(value, list):
        parts.append(struct.pack(">BI", 0xDD, len(value)))
        for item in value:
            _pack(item, parts)
    else:
        raise TypeError(type(value))


def send(value: object, descriptor: int = ENGINE) -> None:
    parts: list[bytes] = []
    _pack(value, parts)
    write_all(descriptor, b"".join([sum(map(len, parts)).to_bytes(8, "big"), *parts]))


def heartbeat() -> None:
    write_all(ENGINE, bytes(8))
