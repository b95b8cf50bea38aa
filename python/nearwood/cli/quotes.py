"""What PyArrow leaves undone about quotes: it never refuses one, and takes one after a space for text."""

import pyarrow as pa
import pyarrow.compute as pc

from nearwood.cli.arrays import holds_any, texts
from nearwood.cli.records import Dialect, Record
from nearwood.cli.text_file import TextFile


def _escaped(character: str) -> str:
    return f"\\x{ord(character):02x}"


def are_plain(file: TextFile, dialect: Dialect) -> bool:
    """Tell, far faster than reading records would, whether every quoted cell ends at its quote and on its line."""
    if dialect.quote is None:
        return True
    quote, ends = _escaped(dialect.quote), rf"{_escaped(dialect.separator)}\r\n"
    cell = rf"{quote}([^{quote}\r\n]|{quote}{quote})*{quote} *|[^{quote}{ends}][^{ends}]*"
    return all(
        dialect.quote not in lines or pc.match_substring_regex(texts([lines]), f"^(({cell})?([{ends}]|$))*$").true_count
        for lines in file.blocks()
    )


def unquoted(cells: pa.Array, dialect: Dialect) -> pa.Array:
    """Take the quotes off the cells of a file like `1, "a", "b"`."""
    if dialect.quote is None or not holds_any(cells, dialect.quote.encode()):
        return cells
    quote = _escaped(dialect.quote)
    pattern = f"^ +{quote}((?:[^{quote}]|{quote}{quote})*){quote} *$"
    is_quoted = pc.match_substring_regex(cells, pattern)
    if not is_quoted.true_count:
        return cells
    inside = pc.replace_substring(pc.replace_substring_regex(cells, pattern, r"\1"), dialect.quote * 2, dialect.quote)
    return pc.if_else(is_quoted, inside, cells)


def refuse_a_split_cell(file: TextFile, record: Record, dialect: Dialect) -> None:
    """Call this for a record with too many cells, to name a cause that is hard to see."""
    quote = dialect.quote
    if quote and any(cell.lstrip(" ").startswith(quote) and cell.count(quote) % 2 for cell in record.cells):
        raise ValueError(
            f"{file.path}, line {record.line}: a quote after a space does not keep its cell in one piece;"
            " remove the spaces after the separators"
        )
