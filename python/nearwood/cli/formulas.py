"""Keeping a spreadsheet from running cells as formulas."""

import pyarrow as pa
import pyarrow.compute as pc

from nearwood.cli.arrays import holds_any, text

_STARTS = b"=+-@\t\r"
_SPACE = r"[\s\pZ]"
_FORMULA = rf"^([\t\r]|{_SPACE}*[-=+@]{_SPACE}*[^\s\pZ])"
# In any locale's spelling. It has no operator, function or reference, so it can only be itself.
_SIGNED_NUMBER = (
    rf"(?i)^[ \pZ]*[-+](\p{{Sc}}?[.,]?\d[\d.,'\x{{2019}} \pZ]*(e[-+]?\d+)?[%\p{{Sc}}]?|inf|infinity|nan){_SPACE}*$"
)


def guarded(cells: pa.Array) -> tuple[pa.Array, int]:
    """Put an apostrophe before each cell that a spreadsheet would run, and count those."""
    if not holds_any(cells, _STARTS):
        return cells, 0
    is_formula = pc.match_substring_regex(cells, _FORMULA)
    if is_formula.true_count:
        is_number = pc.match_substring_regex(cells.filter(is_formula), _SIGNED_NUMBER)
        is_formula = pc.replace_with_mask(is_formula, is_formula, pc.invert(is_number))
    if not is_formula.true_count:
        return cells, 0
    return pc.if_else(is_formula, pc.binary_join_element_wise(text("'"), cells, text("")), cells), is_formula.true_count
