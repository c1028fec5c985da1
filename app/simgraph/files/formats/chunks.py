"""What every format is read into: some rows as columns of text, each row with its line."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from simgraph.errors import InvalidInputError
from simgraph.files.layout import Layout

CHUNK_ROWS = 65_536
CHUNK_CHARACTERS = 4_000_000
MAX_LINE_LENGTH = 4_000_000

_EXACT_FLOATS = 2**53


class BadRow(NamedTuple):
    """A row that was left out, with its line and the reason."""

    line: int
    reason: str
    content: str


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of one table, as columns of text."""

    format: str
    layout: Layout
    cells: Mapping[int, pa.Array]  # by position: at least the columns that the layout uses
    lines: NDArray[np.int64]
    broken: Sequence[BadRow] = ()
    grid: bool = False  # people edit these: blanks around an id, and empty rows, mean nothing
    short: Collection[int] = ()  # the lines of a text file that have one cell and no separator

    def says(self, sign: str, pattern: str) -> pa.Array:
        """Tell for each row whether any column of this sign matches the pattern, ignoring case."""
        found = pa.repeat(False, len(self.lines))
        for i in self.layout.signs.get(sign, ()):
            cells = pc.utf8_trim_whitespace(self.cells[i])
            found = pc.or_(found, pc.match_substring_regex(cells, pattern, ignore_case=True).fill_null(False))
        return found

    def refuse(self, doubtful: pa.Array, column: int, problem: str) -> None:
        """Refuse the table if any row is `doubtful`."""
        if (row := pc.index(doubtful, True).as_py()) >= 0:
            raise self.refusal(row, column, problem)

    def refusal(self, row: int, column: int, problem: str) -> InvalidInputError:
        """Make the error that refuses the table because of one cell."""
        return InvalidInputError(f"line {self.lines[row]}: {self.shown(row, column)} {problem}")

    def shown(self, row: int, column: int) -> str:
        """Format a cell for a message: its column's name, then the start of its text."""
        return f"{self.layout.header[column]} {(self.cells[column][row].as_py() or '')[:60]!r}"


class Grid:
    """A builder of one chunk from the rows of a text file or a sheet, which can be of any width."""

    def __init__(self, format_: str, layout: Layout) -> None:
        self._format, self._layout, self._width = format_, layout, len(layout.header)
        self._rows: list[list[str]] = []
        self._lines: list[int] = []
        self._short: set[int] = set()
        self.broken: list[BadRow] = []

    def add(self, line: int, row: list[str]) -> None:
        """Add a row, padded to the header's width. One with text beyond that width is a bad row."""
        if len(row) != self._width:
            if "".join(row[self._width :]).strip():
                reason = f"{len(row)} cells under {self._width} columns: is a separator left unquoted?"
                self.broken.append(BadRow(line, reason, ",".join(row)))
                return
            row = row[: self._width] + [""] * (self._width - len(row))
        self._rows.append(row)
        self._lines.append(line)

    def chunk(self) -> Chunk:
        cells = {i: pa.array([row[i] for row in self._rows], pa.string()) for i in range(self._width)}
        lines = np.array(self._lines, np.int64)
        return Chunk(self._format, self._layout, cells, lines, self.broken, True, self._short)


def cell_text(value: object) -> str | None:
    """Convert a value to the text of a cell, or to None if it is missing.

    A float too large to be exact keeps its exponent, which marks it as damaged if it is an id.
    """
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if abs(value) >= _EXACT_FLOATS:
            return f"{value:.16E}"
        return None if np.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, np.ndarray):  # as pandas reads a list from Parquet
        return cell_text(value.tolist())
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def texts_of(values: Iterable[object]) -> pa.Array:
    """Convert values to a column of text, each as `cell_text` does."""
    return pa.array([cell_text(value) for value in values], pa.string())


def line_too_long() -> InvalidInputError:
    return InvalidInputError(f"a row is over {MAX_LINE_LENGTH:,} characters long. Is this file a table?")


REPLACEMENT = "\ufffd"

# An escaped backslash and a whole pair are matched too, so that no part of them passes for a half.
_ESCAPE = re.compile(
    r"\\(?:(\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)


def mended(json_text: str) -> str:
    """Put the replacement character for each half of a surrogate pair, which UTF-8 cannot hold."""
    return _ESCAPE.sub(lambda escape: escape[0] if escape[1] else REPLACEMENT, json_text)
