"""Times as people spell them, read as Unix seconds. A time with no zone is in UTC."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from simgraph.files.events import epoch_seconds

Seconds = NDArray[np.float64]

_NUMBER = r"^\d+([.,]\d+)?$|^\d\.\d{9,}[eE]\+\d\d$"
THOUSANDS = "[,. '\u00a0\u202f]\\d{3}"
_GROUPED = rf"^\d{{1,3}}({THOUSANDS}){{3,}}$"
_ROUNDED = r"^\d([.,]\d{1,8})?[eE]\+\d\d$"
_DAY_AND_MONTH = r"^(?P<a>\d\d?)[/.-](?P<b>\d\d?)[/.-](?P<year>\d{4}|\d\d)\b"
_YEAR_FIRST = r"^(\d{4})[/.-](\d\d?)[/.-](\d)"
_DATES = ("%Y-%m-%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y")
_CLOCKS = ("", " %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S %z")
_SPELLINGS = (
    "ISO8601",
    "%a %b %d %H:%M:%S %z %Y",  # Twitter
    "%a %d %b %Y %H:%M:%S %z",  # mail and RSS
    *map("".join, product(_DATES, _CLOCKS)),
)
# Dates since 2000. Read as seconds, a whole column would fall within a few hours or days of 1970.
_NOT_SECONDS = {"a spreadsheet's count of days": (36_526, 55_000), "YYYYMMDD": (20_000_100, 20_500_000)}
_USE_ISO = "Save the times as Unix seconds or as ISO 8601, such as 2024-01-31T14:05:00Z."


class DoubtfulCellError(Exception):
    """A cell which shows that its whole column is damaged or ambiguous."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def refuse_any(doubtful: pa.Array, problem: str) -> None:
    """Raise DoubtfulCellError for the first row that is `doubtful`, if there is one."""
    if (row := pc.index(doubtful, True).as_py()) >= 0:
        raise DoubtfulCellError(row, problem)


class TimeReader:
    """A reader of one column, chunk after chunk, which remembers whether its dates put the day first."""

    def __init__(self) -> None:
        self._day_first: bool | None = None
        self._has_numbers = False

    def read(self, cells: pa.Array) -> Seconds:
        """Convert cells to Unix seconds, with NaN where a cell is null or is not a time."""
        if pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
            return self._from_numbers(cells)
        refuse_any(pc.match_substring_regex(cells, _ROUNDED), f"was rounded by a spreadsheet. {_USE_ISO}")
        grouped = pc.match_substring_regex(cells, _GROUPED)
        if pc.any(grouped).as_py():
            cells = pc.if_else(grouped, pc.replace_substring_regex(cells, r"\D", ""), cells)
        numeric = pc.match_substring_regex(cells, _NUMBER)
        numbers = self._from_numbers(pc.replace_substring(pc.if_else(numeric, cells, None), ",", "."))
        return np.fmax(numbers, _parse_dates(self._year_first(pc.if_else(numeric, None, cells))))

    def _year_first(self, cells: pa.Array) -> pa.Array:
        dates = pc.extract_regex(cells, _DAY_AND_MONTH)
        if dates.null_count == len(dates):
            return cells
        a, b, year = (pc.struct_field(dates, name) for name in ("a", "b", "year"))
        refuse_any(pc.equal(pc.utf8_length(year), 2), f"leaves day, month and year in doubt. {_USE_ISO}")
        day_first, month_first = (pc.greater(part.cast(pa.int8()), 12) for part in (a, b))
        doubt = f"could have the day or the month first. {_USE_ISO}"
        if self._day_first is None and pc.any(pc.xor(day_first, month_first)).as_py():
            self._day_first = pc.any(pc.and_not(day_first, month_first)).as_py()
        if self._day_first is None:
            refuse_any(pc.not_equal(a, b), doubt)
        refuse_any(
            pc.and_not(month_first, day_first) if self._day_first else pc.and_not(day_first, month_first),
            f"has its day and month in another order than other rows. {_USE_ISO}",
        )
        return pc.replace_substring_regex(
            cells, _DAY_AND_MONTH, r"\3-\2-\1" if self._day_first else r"\3-\1-\2"
        )

    def _from_numbers(self, cells: pa.Array) -> Seconds:
        numbers: Seconds = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        if not self._has_numbers and cells.null_count < len(cells):
            self._has_numbers = True
            for meaning, (low, high) in _NOT_SECONDS.items():
                if low < np.nanmin(numbers) and np.nanmax(numbers) < high:
                    refuse_any(cells.is_valid(), f"looks like {meaning}. {_USE_ISO}")
        return epoch_seconds(numbers)


def _parse_dates(cells: pa.Array) -> Seconds:
    seconds = np.full(len(cells), np.nan)
    # pandas would also take "now", a year alone or a month alone.
    whole = pc.match_substring_regex(
        cells, rf"{_YEAR_FIRST}|^\d{{8}}T|[A-Za-z]{{3}}.*\d.*\d{{4}}|^\d\d?[ -][A-Za-z]"
    )
    left = np.flatnonzero(whole.fill_null(False).to_numpy(zero_copy_only=False))
    cells = pc.replace_substring_regex(cells.take(left), r" ?(UTC|GMT)$", " +0000")
    cells = pc.replace_substring_regex(pc.replace_substring(cells, ", ", " "), _YEAR_FIRST, r"\1-\2-\3")
    texts = pd.Series(cells.to_numpy(zero_copy_only=False), index=left, dtype=object)
    for spelling in _SPELLINGS:
        if texts.empty:
            break
        times = pd.to_datetime(texts, format=spelling, utc=True, errors="coerce").dropna()
        seconds[times.index] = times.dt.tz_localize(None).to_numpy().astype("datetime64[s]").astype(np.int64)
        texts = texts.drop(times.index)
    return seconds
