"""Opening the file that the command line names."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from nearwood.cli.delimited import DelimitedSource
from nearwood.cli.source import Source, is_parquet

# `.xls` is not here, since many programs give that name to delimited text.
_OTHER_FORMATS = {
    ".arff": "an ARFF file",
    ".arrow": "an Arrow file",
    ".feather": "an Arrow file",
    ".json": "a JSON file",
    ".jsonl": "a JSON file",
    ".nearwood": "a model",
    ".ods": "a spreadsheet",
    ".xlsm": "an Excel workbook",
    ".xlsx": "an Excel workbook",
    ".xz": "an xz archive",
    ".zip": "a zip archive",
}


@contextmanager
def opened(args: Namespace) -> Iterator[Source]:
    path = Path(args.data)
    size = path.stat().st_size
    if path.is_dir():
        raise ValueError(f"{args.data} is a folder; give one of its files")
    if not path.is_file():
        raise ValueError(f"{args.data} is not a regular file")
    if not size:
        raise ValueError(f"{args.data} is empty")
    if other := _OTHER_FORMATS.get(path.suffix.lower()):
        raise ValueError(
            f"{args.data} is named as {other}, which is not CSV, TSV or Parquet; give the table as one of those"
        )
    spelling = args.spelling._replace(gaps=tuple(args.na))
    if is_parquet(args.data):
        from nearwood.cli.parquet import ParquetSource  # Slow to import.

        yield ParquetSource(args.data, spelling)
    else:
        with TemporaryDirectory(prefix="nearwood-") as scratch:
            yield DelimitedSource(args, spelling, Path(scratch))
