"""A file of text, which may be compressed."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import pyarrow as pa

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_ENCODINGS = "--encoding, such as cp1252 (Excel on Western Windows), utf-16 or latin-1"


class TextFile:
    def __init__(self, path: str, encoding: str) -> None:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"there is no encoding {encoding!r}. Give {_ENCODINGS}") from None
        self.path, self.encoding = path, encoding
        self.compression = _COMPRESSIONS.get(Path(path).suffix.lower())
        self.plain_name = Path(path).stem if self.compression else path

    def stream(self) -> pa.NativeFile:
        # An absolute path, since PyArrow would expand a leading `~`.
        return pa.input_stream(pa.OSFile(str(Path(self.path).absolute())), self.compression)

    @contextmanager
    def lines(self) -> Iterator[Iterator[str]]:
        """Give the lines with their ends, and without a byte-order mark."""
        try:
            with self.stream() as stream, io.TextIOWrapper(stream, self.encoding, newline="") as file:
                yield self._decoded(file)
        except OSError as error:
            if error.errno is not None:
                raise
            raise ValueError(f"{self.path} is cut short or damaged: {error}") from None

    def _decoded(self, file: TextIO) -> Iterator[str]:
        done = 0
        try:
            for done, line in enumerate(file, 1):
                yield line.removeprefix("\ufeff") if done == 1 else line
        except UnicodeError as error:
            # Text is decoded a block at a time, so some whole lines before the fault were never yielded.
            unread = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line_number = done + 1 + max(unread.count(b"\n"), unread.count(b"\r"))
            raise ValueError(
                f"{self.path}, line {line_number}: this is not CSV or TSV text in the encoding {self.encoding!r}."
                f" If it is text, give {_ENCODINGS}"
            ) from None
