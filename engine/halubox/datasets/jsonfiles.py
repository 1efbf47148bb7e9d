"""Streams the rows of a data file: a JSON array, JSON Lines, either of them gzipped, or Parquet."""

import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import IO

from halubox.datasets.jsontext import DECODER
from halubox.datasets.testfiles.reader import file_name, json_problem, unreadable
from halubox.model.errors import InputError

Row = tuple[int, object | InputError]

LONGEST_ROW = 256 << 20
_TOO_LONG = f"the row has more than {LONGEST_ROW:,} characters; split it, or leave it out"
_CHUNK = 1 << 16
_LOOKAHEAD = 16
"""A token that is cut by the buffer's end fails, or ends, within this many characters of it."""
_PARQUET_BATCH = 16
_BLANK = " \t\r\n\ufeff"
_NOT_BLANK = re.compile(f"[^{_BLANK}]")
_OTHER_KINDS = {b"PK\3\4": "zip", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zX": "xz", b"BZh": "bzip2"}
_UNREAD = "nothing after it can be read"


def read_rows(path: str | os.PathLike[str]) -> Iterator[Row]:
    """Each row, or what is wrong with it, with its line (JSON Lines) or its place, counted from 1.

    The content tells the format. Raises InputError if the file cannot be opened as any of them.
    """
    number = 0
    try:
        file = open(path, "rb")  # noqa: SIM115
    except (OSError, ValueError) as error:
        raise unreadable(path, "file", error) from None
    with file:
        try:
            for number, row in _rows(file, file_name(path)):
                yield number, row
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            yield number + 1, InputError(f"the file is damaged or cut off ({error}); {_UNREAD}")


def _rows(file: io.BufferedReader, name: str) -> Iterator[Row]:
    magic = file.peek(4)[:4]
    if magic == b"PAR1":
        return _parquet_rows(file, name)
    for start, kind in _OTHER_KINDS.items():
        if magic.startswith(start):
            raise InputError(f"{name}: this is a {kind} file; unpack it, or compress it with gzip")
    data = gzip.GzipFile(fileobj=file) if magic.startswith(b"\x1f\x8b") else file
    encoding = json.detect_encoding(data.peek(4)[:4])
    # A bad byte is kept as a surrogate, so that it spoils only its own row.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
    return _text_rows(io.TextIOWrapper(data, encoding, errors))


def _text_rows(text: IO[str]) -> Iterator[Row]:
    with text:
        line, first = 1, text.read(1)
        while first and first in _BLANK:
            line, first = line + (first == "\n"), text.read(1)
        if first == "[":
            yield from _Values(text, "", line).rows(in_array=True)
            return
        head = [first + _read_line(text), _read_line(text)]
        # An object that goes on below, rather than a first row that is broken.
        ending = head[0].rstrip()[-1:]
        if ending == "[" or (ending in ("{", ",") and not head[1].startswith('{"')):
            yield from _Values(text, "".join(head), line).rows(in_array=False)
            return
        for number, content in enumerate(chain(head, iter(lambda: _read_line(text), "")), line):
            if len(content) > LONGEST_ROW:
                yield number, InputError(_TOO_LONG)
            elif content := content.strip(_BLANK):
                yield number, _line_row(content)


def _read_line(text: IO[str]) -> str:
    """Of a line that is too long, only enough to show it."""
    line = rest = text.readline(LONGEST_ROW + 1)
    while len(line) > LONGEST_ROW and rest and not rest.endswith("\n"):
        rest = text.readline(_CHUNK)
    return line


def _line_row(line: str) -> object:
    try:
        return _bad_bytes(line) or DECODER.decode(line)
    except json.JSONDecodeError as error:
        if error.msg.startswith("Extra data"):
            return InputError(f"column {error.colno}: there is more after the row; write one row a line")
        return InputError(f"column {error.colno}: {json_problem(error.msg, line, error.pos)}")
    except (ValueError, RecursionError) as error:
        return InputError(f"the row cannot be read: {error}")


def _bad_bytes(text: str) -> InputError | None:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return InputError("the row is not valid UTF-8 text; save the file as UTF-8")
    return None


class _Values:
    """JSON values that may span lines, of which only one at a time is held."""

    def __init__(self, text: IO[str], start: str, line: int) -> None:
        self._text, self._buffer, self._at, self._line = text, start, 0, line

    def rows(self, *, in_array: bool) -> Iterator[Row]:
        number = 1
        try:
            while self._next_character() != ("]" if in_array else ""):
                yield number, self._value()
                number += 1
                if in_array and self._next_character() != "]":
                    if self._next_character() != ",":
                        raise json.JSONDecodeError("Expecting ',' delimiter", self._buffer, self._at)
                    self._at += 1
            self._at += in_array
            if self._next_character():
                raise json.JSONDecodeError("Extra data", self._buffer, self._at)
        except json.JSONDecodeError as error:
            problem = json_problem(error.msg, error.doc, error.pos)
            yield number, InputError(f"line {self._line + error.lineno - 1}: {problem} ({_UNREAD})")
        except (ValueError, RecursionError) as error:
            yield number, InputError(f"the row cannot be read: {error}; {_UNREAD}")

    def _read_more(self) -> bool:
        """At least doubles what is held, so that a long row is parsed only a few times."""
        held = len(self._buffer) - self._at
        if held > LONGEST_ROW:
            raise ValueError(_TOO_LONG)
        more = self._text.read(max(_CHUNK, min(3 * held, LONGEST_ROW + 1 - held)))
        if more:
            self._line += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _next_character(self) -> str:
        while not (found := _NOT_BLANK.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def _value(self) -> object:
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos + _LOOKAHEAD > len(self._buffer)
                if cut and self._read_more():
                    continue
                raise
            if end + _LOOKAHEAD <= len(self._buffer) or not self._read_more():
                start, self._at = self._at, end
                return _bad_bytes(self._buffer[start:end]) or value


def _parquet_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    try:
        from pyarrow import ArrowException, parquet  # type: ignore[import-untyped, unused-ignore]
    except ImportError:
        raise InputError(f"{name}: reading Parquet needs pyarrow; install the extra 'parquet'") from None
    try:
        batches = parquet.ParquetFile(file, buffer_size=_CHUNK, pre_buffer=False).iter_batches(_PARQUET_BATCH)
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
    except ArrowException as error:
        raise OSError(str(error).partition("\n")[0]) from None
