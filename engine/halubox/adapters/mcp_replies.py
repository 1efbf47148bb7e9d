"""A tool's reply at a size that a model can read, with only such images as a client can show."""

import zlib
from collections.abc import Mapping
from typing import Any

import msgspec
from mcp.server.mcpserver import Image

MOST_CHARS = 40_000
MOST_IMAGES, IMAGES_BYTES = 8, 700 << 10
"""With the text, a reply then stays under the megabyte that some clients allow."""
_PNG = b"\x89PNG\r\n\x1a\n"


def clipped(text: str, most: int = MOST_CHARS) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most:,} characters cut]\n{text[-most // 2 :]}"


def _shortened(value: Any, most: int) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item, most) for key, item in value.items()}
    if isinstance(value, list | tuple):
        kept = max(1, most // 100)
        return [_shortened(item, most) for item in value[:kept]] + [f"[{len(value) - kept:,} more]"] * (
            len(value) > kept
        )
    return clipped(value, most) if isinstance(value, str) else value


def _is_png(data: bytes) -> bool:
    """Whether all of its chunks are there, and undamaged."""
    kinds, at = list[bytes](), len(_PNG)
    while data.startswith(_PNG) and at < len(data) and b"IEND" not in kinds[-1:]:
        end = at + 8 + int.from_bytes(data[at : at + 4])
        if zlib.crc32(data[at + 4 : end]).to_bytes(4) != data[end : end + 4]:
            return False
        kinds.append(data[at + 4 : at + 8])
        at = end + 4
    return kinds[:1] + kinds[-1:] == [b"IHDR", b"IEND"] and b"IDAT" in kinds


def _is_jpeg(data: bytes) -> bool:
    """Whether it has a start, a scan and an end."""
    return (
        data.startswith(b"\xff\xd8\xff")
        and b"\xff\xd9" in data.rpartition(b"\xff\xda")[2]
        and b"\xff\xda" in data
    )


def reply(facts: Mapping[str, object], files: Mapping[str, bytes | None] | None = None) -> list[Any]:
    """The facts as JSON, which names the files that are left out, and then the others as images.

    A file that was not read has None.
    """
    images: list[Image] = []
    left_out, room = [], IMAGES_BYTES
    for path, data in (files or {}).items():
        if data is None or len(data) > room or len(images) == MOST_IMAGES:
            left_out.append(f"{path}: a reply holds {MOST_IMAGES} images of {IMAGES_BYTES >> 10} KiB in all")
        elif kind := "png" if _is_png(data) else "jpeg" if _is_jpeg(data) else "":
            images.append(Image(data=data, format=kind))
            room -= len(data)
        else:
            left_out.append(f"{path}: it is no whole PNG or JPEG file")
    whole, most = (
        msgspec.to_builtins({**facts, **({"images_not_shown": left_out} if left_out else {})}),
        MOST_CHARS,
    )
    while len(text := msgspec.json.encode(_shortened(whole, most)).decode()) > MOST_CHARS:
        most //= 2
    return [text, *images]
