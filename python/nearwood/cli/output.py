"""Writing the input's rows with their predictions."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from nearwood._saving.atomic import replacing
from nearwood.cli.answers import Added, Answers
from nearwood.cli.destination import check_standard_output
from nearwood.cli.messages import print_as_utf8
from nearwood.cli.source import Source, is_parquet, is_tsv
from nearwood.cli.text_output import TextWriter

_OTHER_SUFFIXES = {
    ".gz",
    ".bz2",
    ".xz",
    ".zst",
    ".zip",
    ".xls",
    ".xlsx",
    ".ods",
    ".json",
    ".jsonl",
    ".arrow",
    ".feather",
}


class _Writer(Protocol):
    def write(self, batch: pa.RecordBatch, answers: Answers) -> None: ...

    def finish(self) -> None: ...


@contextmanager
def writing(args: Namespace, source: Source, added: Added) -> Iterator[Callable[[pa.RecordBatch, Answers], None]]:
    """Give a function that writes a batch while the next is scored. A file appears only if the block succeeds."""
    if clash := next(filter(source.matches, added.names), None):
        raise ValueError(f"{source.path} already has a column {clash!r}; name the new one with --column")
    with ExitStack() as stack:
        writer = _writer(stack, args, source, added)
        thread = stack.enter_context(ThreadPoolExecutor(1))
        pending: list[Future[None]] = []

        def wait() -> None:
            while pending:
                pending.pop().result()

        def write(batch: pa.RecordBatch, answers: Answers) -> None:
            wait()
            pending.append(thread.submit(writer.write, batch, answers))

        yield write
        wait()
        writer.finish()


def _writer(stack: ExitStack, args: Namespace, source: Source, added: Added) -> _Writer:
    if args.output is None:
        check_standard_output("name a file with --output")
        print_as_utf8()
        return TextWriter(_print, ",", source, added, guards_cells=not args.raw_cells)
    if Path(args.output).suffix.lower() in _OTHER_SUFFIXES:
        raise ValueError(f"{args.output}: the output can be CSV, TSV or Parquet")
    file = stack.enter_context(replacing(args.output))
    if is_parquet(args.output):
        from nearwood.cli.parquet_output import ParquetWriter  # Slow to import.

        return stack.enter_context(closing(ParquetWriter(file, source, added)))
    return TextWriter(file.write, "\t" if is_tsv(args.output) else ",", source, added, guards_cells=not args.raw_cells)


def _print(lines: bytes) -> None:
    sys.stdout.write(lines.decode())
