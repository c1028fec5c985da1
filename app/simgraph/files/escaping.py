"""How an export keeps a cell from acting as a formula, or from being tidied when it is read again.

Such a cell gains a leading apostrophe, and its row says `true` in the MARKER column. Only there is
an apostrophe ever removed, so other people's files keep theirs.
"""

import re
from collections.abc import Mapping, Sequence
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

MARKER = "simgraph_escaped"

# Spreadsheets skip leading blanks, and some take the full-width signs too.
FORMULA = "^[\\s\x00]*[=+\\-@\uff1d\uff0b\uff0d\uff20]|^[\t\r\n]"


def escape(columns: Mapping[str, pa.Array], risky: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    """Return the columns with their `risky` cells escaped, and with the marker column added."""
    marked = reduce(pc.or_, risky.values())
    escaped = {**columns, MARKER: pc.if_else(marked, True, None)}
    if pc.any(marked).as_py():
        for name, cells in columns.items():
            if name in risky:
                chosen = pc.or_(risky[name], is_escaped(cells, marked))
                escaped[name] = pc.if_else(chosen, pc.binary_join_element_wise("'", cells, ""), cells)
    return escaped


def is_escaped(cells: pa.Array, marked: pa.Array) -> pa.Array:
    """Tell for each cell whether it begins with an apostrophe in a marked row."""
    return pc.and_(marked, pc.starts_with(cells, "'")).fill_null(False)


def defused(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if re.search(FORMULA, cell) else cell


def header_cells(names: Sequence[str]) -> list[str]:
    """Escape a header. `header_names` reads it back, provided that any change comes with the marker."""
    return [f"'{name}" if MARKER in names and name[:1] == "'" else defused(name) for name in names]


def header_names(cells: Sequence[str]) -> list[str]:
    """Read the names in a header, undoing `header_cells` and trimming the rest."""
    return [cell[1:] if cell[:1] == "'" and MARKER in cells else cell.strip() for cell in cells]
