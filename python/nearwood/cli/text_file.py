"""A file of text, which may be compressed."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import pyarrow as pa

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_ENCODINGS = "--encoding, such as cp1252 (Excel on Western Windows), utf-16, utf-16-le or latin-1"
_BYTE_ORDER_MARK = "\ufeff"
# It stays in the CPU's cache.
_BLOCK_CHARACTERS = 1 << 17


class TextFile:
    def __init__(self, path: str, encoding: str) -> None:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"there is no encoding {encoding!r}. Give {_ENCODINGS}") from None
        self.path, self._encoding = path, encoding
        self._content = Path(path).absolute()  # PyArrow would expand a leading `~`.
        self._compression = _COMPRESSIONS.get(Path(path).suffix.lower())
        self.plain_name = Path(path).stem if self._compression else path

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self._encoding).name in ("utf-8", "utf-8-sig")

    def recode(self, copy: Path, old: str = "", new: str = "") -> None:
        """From now on read a `copy` in UTF-8, which has `new` for `old`.

        PyArrow could decode as it reads, but calls Python from a thread to do so, and then hangs if stopped early.
        """
        with self.lines() as lines, copy.open("w", encoding="utf-8", newline="") as file:
            file.writelines(line.replace(old, new) for line in lines)
        self._content, self._encoding, self._compression = copy, "utf-8", None

    def stream(self) -> pa.NativeFile:
        return pa.input_stream(pa.OSFile(str(self._content)), self._compression)

    @contextmanager
    def _open(self, errors: str) -> Iterator[TextIO]:
        try:
            with self.stream() as stream, io.TextIOWrapper(stream, self._encoding, errors, newline="") as file:
                yield file
        except OSError as error:
            if error.errno is not None:
                raise
            raise ValueError(f"{self.path} is cut short or damaged: {error}") from None

    def blocks(self) -> Iterator[str]:
        """Yield many whole lines at a time. Bytes that are not text are left for `lines` to report."""
        with self._open("replace") as file:
            while block := file.read(_BLOCK_CHARACTERS):
                yield (block + file.readline()).removeprefix(_BYTE_ORDER_MARK)

    @contextmanager
    def lines(self) -> Iterator[Iterator[str]]:
        """Give the lines with their ends."""
        with self._open("strict") as file:
            yield self._decoded(file)

    def _decoded(self, file: TextIO) -> Iterator[str]:
        done = 0
        try:
            for done, line in enumerate(file, 1):
                yield line.removeprefix(_BYTE_ORDER_MARK) if done == 1 else line
        except UnicodeError as error:
            # Text is decoded a block at a time, so some whole lines before the fault were never yielded.
            unread = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line_number = done + 1 + max(unread.count(b"\n"), unread.count(b"\r"))
            raise ValueError(
                f"{self.path}, line {line_number}: this is not CSV or TSV text in the encoding {self._encoding!r}."
                f" If it is text, give {_ENCODINGS}"
            ) from None
