"""Excel workbooks, streamed a row at a time. Each sheet is a table."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import IO

import openpyxl
from openpyxl.utils.escape import unescape

from simgraph.errors import InvalidInputError
from simgraph.files.formats.chunks import CHUNK_ROWS, Chunk, Grid, cell_text
from simgraph.files.headers import MAX_TITLE_ROWS, NotATableError, Recogniser

Sheet = Iterable[tuple[object, ...]]

_EXACT_NUMBERS = 10**15  # a spreadsheet keeps 15 digits
_MOST_ROWS = 1_048_576  # a sheet holds no more; openpyxl would make up every row below a damaged number
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)  # as openpyxl reports it


def sheets_of(stream: IO[bytes]) -> Iterator[tuple[str, Sheet]]:
    """Yield the title and the rows of each sheet."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    except _MALFORMED as error:
        raise NotATableError(f"it is not an Excel workbook ({error}). Save it as .xlsx or CSV.") from None
    with closing(workbook):
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs state too few rows
            yield sheet.title, _checked(sheet.iter_rows(values_only=True))


def _checked(rows: Sheet) -> Sheet:
    line = 0
    try:
        for line, row in enumerate(rows, start=1):
            if line > _MOST_ROWS:
                raise ValueError("a row's number is too high")
            yield row
    except _MALFORMED as error:
        raise InvalidInputError(
            f"it is damaged after row {line} ({error!s:.100}). Save it again, as .xlsx or CSV."
        ) from None


def read_sheet(sheet: Sheet, recogniser: Recogniser) -> Iterator[Chunk]:
    """Find a sheet's header, and yield the rows below it in chunks."""
    rows = map(_texts, sheet)
    head = list(islice(rows, MAX_TITLE_ROWS + 1))
    if not any(map(any, head)):
        return
    if not (found := recogniser.find(head)):
        raise recogniser.failure(head)
    layout, skipped = found
    grid = Grid("xlsx", layout)
    for line, row in enumerate(chain(head[skipped:], rows), start=skipped + 1):
        grid.add(line, row[: len(layout.header)])  # notes beside a table are not part of it
        if line % CHUNK_ROWS == 0:
            yield grid.chunk()
            grid = Grid("xlsx", layout)
    yield grid.chunk()


def _texts(row: tuple[object, ...]) -> list[str]:
    """Convert a row to text, without the empty cells that formatting leaves on the right."""
    width = max((i + 1 for i, value in enumerate(row) if value is not None), default=0)
    return [_text(value) for value in row[:width]]


def _text(value: object) -> str:
    if isinstance(value, int | float) and abs(value) >= _EXACT_NUMBERS:
        return f"{value:.14E}"
    return unescape(value) if isinstance(value, str) else cell_text(value) or ""
