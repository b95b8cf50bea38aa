"""Writing the input's rows with their predictions."""

import csv
import io
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import add
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO, TypeAlias

from numpy.typing import NDArray

from nearwood._saving.atomic import replacing
from nearwood.cli.source import Source, exact_path, is_parquet, literal
from nearwood.cli.spelling import NUMBER

# Takes rows of cells, each row's value or its class as a position, and a list of probabilities for each class.
Write: TypeAlias = Callable[[list[tuple[Any, ...]], list[Any], list[list[float]]], None]

_LABEL_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "u": "UBIGINT", "f": "DOUBLE"}


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    bare = text.strip()
    is_formula = bare.startswith(("=", "+", "-", "@")) and len(bare) > 1 and not NUMBER.fullmatch(bare)
    return f"'{text}" if is_formula or text.startswith(("\t", "\r")) else text


@contextmanager
def writing(args: Namespace, source: Source, classes: NDArray[Any] | None) -> Iterator[Write]:
    """Give a function that writes a batch. A file appears only once the block has succeeded."""
    labels = [] if classes is None else list(map(_spelt, classes))
    added = [args.column, *(f"{args.column}_{label}" for label in labels if args.proba)]
    if clash := next(filter(source.matches, added), None):
        raise ValueError(f"{source.path} already has a column {clash!r}; name the new one with --column")
    if args.output is not None and is_parquet(args.output):
        answer_type = "DOUBLE" if classes is None else _LABEL_TYPES.get(classes.dtype.kind, "VARCHAR")
        types = [answer_type, *["DOUBLE"] * (len(added) - 1)]
        with replacing(args.output) as draft, _parquet(draft, source, labels, added, types) as write:
            yield write
        return
    with _text_file(args.output) as file:
        is_tsv = Path(args.output or "").suffix.lower() in {".tsv", ".tab"}
        writer = csv.writer(file, delimiter="\t" if is_tsv else ",")
        writer.writerow([*source.header, *map(guarded, added)])
        yield _rows_to(writer, [guarded(label) for label in labels])


def _spelt(label: Any) -> str:
    return label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)


@contextmanager
def _text_file(path: str | None) -> Iterator[TextIO]:
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        return
    if Path(path).suffix.lower() in {".gz", ".zst", ".zip", ".xls", ".xlsx", ".json"}:
        raise ValueError(f"{path}: the output can be CSV, TSV or Parquet")
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def _rows_to(writer: Any, labels: list[str], *, with_cells: bool = True) -> Write:
    """Without `labels`, the answers are values, which `csv` writes with every digit."""

    def write(cells: list[tuple[Any, ...]], answers: list[Any], probabilities: list[list[float]]) -> None:
        new = zip([labels[code] for code in answers] if labels else answers, *probabilities, strict=True)
        writer.writerows(map(add, cells, new) if with_cells else new)

    return write


@contextmanager
def _parquet(draft: Path, source: Source, labels: list[str], added: list[str], types: list[str]) -> Iterator[Write]:
    """Spool the rows as CSV for DuckDB to convert. Parquet input is joined back instead, to keep its types."""
    if not source.is_typed:
        added = [*(name or f"column{at}" for at, name in enumerate(source.header)), *added]
        types = [*["VARCHAR"] * len(source.header), *types]
    columns = ", ".join(f"c{at}: '{kind}'" for at, kind in enumerate(types))
    names = ", ".join('c{} AS "{}"'.format(at, name.replace('"', '""')) for at, name in enumerate(added))
    with TemporaryDirectory(prefix=".nearwood-", dir=draft.parent) as folder:
        spool = Path(folder, "rows.csv")
        with spool.open("w", encoding="utf-8", newline="") as file:
            yield _rows_to(csv.writer(file), labels, with_cells=not source.is_typed)
        query = f"""SELECT {names} FROM read_csv({exact_path(spool)}, columns = {{{columns}}}, auto_detect = false,
            header = false, quote = '"', escape = '"', new_line = '\\r\\n', hive_partitioning = false)"""
        if source.is_typed:
            query = f"FROM {source.scan} POSITIONAL JOIN ({query})"
        source.database.execute(f"COPY ({query}) TO {literal(str(draft))} (FORMAT parquet, USE_TMP_FILE false)")
