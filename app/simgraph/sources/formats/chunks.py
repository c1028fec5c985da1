"""What every format is read into: some rows as columns of text, each row with its line."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from simgraph.errors import InvalidInputError
from simgraph.sources.layout import Layout

CHUNK_ROWS = 65_536
CHUNK_CHARACTERS = 4_000_000
MAX_LINE_LENGTH = 4_000_000

_EXACT_FLOATS = 2**53


class BadRow(NamedTuple):
    line: int
    reason: str
    content: str


@dataclass(frozen=True)
class Chunk:
    format: str
    layout: Layout
    cells: Mapping[int, pa.Array]  # by position: at least the columns that the layout uses
    lines: NDArray[np.int64]
    broken: Sequence[BadRow] = ()
    grid: bool = False  # people edit these: blanks around an id, and empty rows, mean nothing


class Grid:
    """Gathers the rows of a text file or a sheet, which can be of any width."""

    def __init__(self, format_: str, layout: Layout) -> None:
        self._format, self._layout, self._width = format_, layout, len(layout.header)
        self._rows: list[list[str]] = []
        self._lines: list[int] = []
        self.broken: list[BadRow] = []

    def add(self, line: int, row: list[str]) -> None:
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
        return Chunk(self._format, self._layout, cells, np.array(self._lines, np.int64), self.broken, True)


def cell_text(value: object) -> str | None:
    """A float too large to be exact keeps its exponent, which marks it as damaged if it is an id."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if abs(value) >= _EXACT_FLOATS:
            return f"{value:.16E}"
        return None if np.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def texts_of(values: Iterable[object]) -> pa.Array:
    return pa.array([cell_text(value) for value in values], pa.string())


def line_too_long() -> InvalidInputError:
    return InvalidInputError(f"a row is over {MAX_LINE_LENGTH:,} characters long. Is this file a table?")
