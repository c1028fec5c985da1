"""The typed values of a chunk's fields, and the reasons why rows are bad."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial, reduce
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simgraph.files import escaping, lists
from simgraph.files.formats.chunks import Chunk
from simgraph.files.kinds import ID_FIELDS, plain
from simgraph.files.layout import Layout
from simgraph.files.times import THOUSANDS, DoubtfulCellError, TimeReader, refuse_any
from simgraph.network.events import Visibility
from simgraph.network.tables import BOOLEAN_COLUMNS
from simgraph.network.text import MAX_ID_LENGTH, MAX_TEXT_LENGTH

CLOCK_SKEW_SECONDS = 300

_ROUNDED_ID = r"^\d([.,]\d+)?[eE]\+\d\d$"
_FLOAT_ID = r"^\d+\.0+$"
_GROUPED_ID = rf"^\d{{1,3}}({THOUSANDS})+$"
_ERROR_CELL = r"^#(N/A|NAME\?|REF!|VALUE!|NUM!|DIV/0!|NULL!)$"
DOUBTFUL_ID = f"{_ROUNDED_ID}|{_FLOAT_ID}|{_GROUPED_ID}|{_ERROR_CELL}"
_LONG_ID, _ZEROED_ID = r"^\d{18,20}$", r"^\d{15}0+$"  # a spreadsheet keeps 15 digits
_RECORD = r"^(\[|\{|(list|c)\()"  # as Python, JSON or R writes a list into a cell
_EXPORT_AGAIN = "Export the table again from its source, with this column as text."
_CLOCK = r"^\d\d?:\d\d"

_NO_VALUE = pa.array(["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-"])
_TRUE = pa.array(["true", "t", "yes", "y", "1", "1.0"])
_FALSE = pa.array(["false", "f", "no", "n", "0", "0.0"])
_NOTHING = pa.array(["0", "0.0", "-1", "false", "[]", "{}", "list()"])
_VISIBILITIES = pa.array(get_args(Visibility))
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


class Values:
    """A reader of one chunk's fields, each as its type.

    `problems` keeps the first reason for each bad row, by its position in the chunk.
    """

    def __init__(self, chunk: Chunk, now: int, times: defaultdict[int, TimeReader]) -> None:
        self._chunk, self._now, self._times = chunk, now, times
        marker = chunk.layout.marker
        self._marked = None if marker is None else pc.is_in(_word(chunk.cells[marker]), _TRUE)
        self.problems: dict[int, str] = {}

    def read(self, field: str) -> pa.Array:
        """Read a field's column, and fill its gaps from its rivals. Refuse the table if a rival differs."""
        chunk, column = self._chunk, self._chunk.layout.fields[field]
        values = self._column(field, column)
        for rival in chunk.layout.rivals[field]:
            others = Values(chunk, self._now, self._times)._column(field, rival)  # its faults cost no row
            differ = pc.and_not(_differ(values, others), repeats_header(chunk))
            if (row := pc.index(differ, True).as_py()) >= 0:
                advice = f"Choose one with --columns {field}=HEADER, or remove the other."
                problem = f"and {chunk.shown(row, rival)} differ, and either could be the {field}. {advice}"
                raise chunk.refusal(row, column, problem)
            values = pc.coalesce(values, others)
        return values

    def _column(self, field: str, column: int) -> pa.Array:
        readers: dict[str, Callable[[str, pa.Array], pa.Array]] = {
            **dict.fromkeys(ID_FIELDS, self._ids),
            **dict.fromkeys(
                ("time", "first_seen", "joined", "original_time", "reposted_at"),
                partial(self._seconds, column),
            ),
            **dict.fromkeys(BOOLEAN_COLUMNS, self._flags),
            **dict.fromkeys(("handle", "original_handle", "lang"), self._names),
            **dict.fromkeys(("text", "original_text"), self.texts),
            "weight": self._weights,
            "hashtag": self._hashtags,
            "hashtags": partial(self._lists, lists.given_hashtags_in),
            "interests": partial(self._lists, lists.interests_in),
            "visibility": self._visibilities,
            "tombstone": self._tombstones,
        }
        try:
            return readers[field](field, _normalised(self._chunk.layout, field, self._chunk.cells[column]))
        except DoubtfulCellError as doubt:
            raise self._chunk.refusal(doubt.row, column, str(doubt)) from None

    def reject(self, bad: pa.Array, reason: str, cells: pa.Array | None = None) -> None:
        """Note a reason for each `bad` row that has none yet. `reason` may show the row's cell as {}."""
        rows = pc.indices_nonzero(bad)
        shown = [None] * len(rows) if cells is None else cells.take(rows).to_pylist()
        for row, cell in zip(rows.to_pylist(), shown, strict=True):
            self.problems.setdefault(row, reason if cell is None else reason.format(repr(cell[:60])))

    def texts(self, field: str, cells: pa.Array) -> pa.Array:
        """Read free text: unescaped, null where it is empty, and a bad row where it is too long."""
        return self._within(MAX_TEXT_LENGTH, field, self._unescaped(cells, cells))

    def _names(self, field: str, cells: pa.Array) -> pa.Array:
        tidy = pc.utf8_trim_whitespace(cells) if self._chunk.grid else cells
        return self._within(MAX_ID_LENGTH, field, self._unescaped(cells, tidy))

    def _ids(self, field: str, cells: pa.Array) -> pa.Array:
        if pc.all(pc.ascii_is_alnum(cells)).as_py():  # the usual case, and much quicker
            return self._within(MAX_ID_LENGTH, field, cells)
        bare = _without_empty(pc.utf8_trim_whitespace(cells))
        if pc.any(pc.match_substring_regex(bare, DOUBTFUL_ID)).as_py():
            self._check_for_damage(field, bare)
        return self._names(field, cells)

    def _check_for_damage(self, field: str, ids: pa.Array) -> None:
        matching, advice = partial(pc.match_substring_regex, ids), _EXPORT_AGAIN
        refuse_any(matching(_ROUNDED_ID), f"is an id that a spreadsheet or a float has rounded. {advice}")
        # One such id may be meant. A whole column of them was formatted as numbers.
        if pc.all(matching(_FLOAT_ID)).as_py():
            refuse_any(matching(_FLOAT_ID), f"is an id that was turned into a decimal number. {advice}")
        if pc.all(matching(rf"{_GROUPED_ID}|^\d{{1,3}}$")).as_py():
            refuse_any(matching(_GROUPED_ID), f"is an id that was given thousands separators. {advice}")
        self.reject(matching(_ERROR_CELL), f"{field} is the spreadsheet error {{}}", ids)

    def _seconds(self, column: int, field: str, cells: pa.Array) -> pa.Array:
        if not pc.all(pc.ascii_is_decimal(cells)).as_py():
            cells = self._dated(pc.if_else(_word(cells).is_null(), None, pc.utf8_trim_whitespace(cells)))
        seconds = self._times[column].read(cells)
        unread, future = np.isnan(seconds), seconds > self._now + CLOCK_SKEW_SECONDS
        self.reject(pc.and_(cells.is_valid(), unread), f"{field} {{}} is not Unix time or ISO 8601", cells)
        self.reject(pa.array(future), f"{field} {{}} is in the future", cells)
        self.reject(pa.array(seconds < 0), f"{field} {{}} is before 1970", cells)
        return pa.array(seconds, mask=unread | future).cast(pa.int64())

    def _dated(self, times: pa.Array) -> pa.Array:
        """Join each time of day to the row's date and zone, where the table has those apart."""
        signs = self._chunk.layout.signs
        if "date" not in signs:
            return times
        date, *zone = (self._chunk.cells[signs[sign][0]] for sign in ("date", "zone") if sign in signs)
        day = pc.replace_substring_regex(pc.utf8_trim_whitespace(date), " 00:00:00$", "")
        whole = pc.binary_join_element_wise(day, times, *zone, " ", null_handling="replace")
        return pc.if_else(pc.match_substring_regex(times, _CLOCK), pc.utf8_trim_whitespace(whole), times)

    def _flags(self, field: str, cells: pa.Array) -> pa.Array:
        words = _word(cells)
        flags = pc.if_else(pc.is_in(words, _TRUE), True, pc.if_else(pc.is_in(words, _FALSE), False, None))
        self.reject(pc.and_(words.is_valid(), flags.is_null()), f"{field} {{}} is not true or false", cells)
        return flags

    def _weights(self, field: str, cells: pa.Array) -> pa.Array:
        # A comma is a decimal sign, except in 1,234, which could be either.
        words = pc.replace_substring_regex(_word(cells), r"^([+-]?\d+),(\d\d?|\d{4,})$", r"\1.\2")
        numbers = pc.if_else(pc.match_substring_regex(words, _NUMBER), words, None).cast(pa.float64())
        bad = pc.and_not(words.is_valid(), pc.is_finite(numbers).fill_null(False))
        self.reject(bad, f"{field} {{}} is not a plain number such as 1234.5", cells)
        return numbers

    def _hashtags(self, field: str, cells: pa.Array) -> pa.Array:
        tags = self._names(field, cells).dictionary_encode()
        # Python's lower case, as in `hashtags_in`: Arrow's differs for Greek and Turkish.
        lowered = [tag.lstrip("#\uff03").lower() or None for tag in tags.dictionary.to_pylist()]
        tags = pa.array(lowered, pa.string()).take(tags.indices)
        self.reject(
            pc.match_substring_regex(tags, r"[\x00-\x1f;]"), f"{field} {{}} is not one hashtag", cells
        )
        return tags

    def _lists(self, items_in: Callable[[str], list[str]], field: str, cells: pa.Array) -> pa.Array:
        distinct = pc.if_else(
            _word(cells).is_null(), None, pc.utf8_trim_whitespace(cells)
        ).dictionary_encode()
        found, faults = [], {}
        for place, cell in enumerate(distinct.dictionary.to_pylist()):
            try:
                found.append(items_in(cell))
            except ValueError as error:
                found.append([])
                faults[place] = f"{field} {cell[:60]!r} {error}"
        for row, place in enumerate(distinct.indices.to_pylist() if faults else ()):
            if place in faults:
                self.problems.setdefault(row, faults[place])
        return pa.array(found, pa.list_(pa.string())).take(distinct.indices)

    def _visibilities(self, _field: str, cells: pa.Array) -> pa.Array:
        """Read `public` and `followers`. `tweets.not_public` judges the rows that say anything else."""
        words = _word(cells)
        return pc.if_else(pc.is_in(words, _VISIBILITIES), words, None)

    def _tombstones(self, field: str, cells: pa.Array) -> pa.Array:
        hashes = _word(cells)
        malformed = pc.invert(pc.match_substring_regex(hashes, "^[0-9a-f]{32}$"))
        self.reject(malformed, f"{field} {{}} is not 32 hexadecimal digits", cells)
        return hashes

    def _unescaped(self, cells: pa.Array, otherwise: pa.Array) -> pa.Array:
        if self._marked is not None:
            escaped = escaping.is_escaped(cells, self._marked)
            otherwise = pc.if_else(escaped, pc.utf8_slice_codeunits(cells, 1), otherwise)
        return _without_empty(otherwise)

    def _within(self, limit: int, field: str, cells: pa.Array) -> pa.Array:
        if (pc.max(pc.binary_length(cells)).as_py() or 0) > limit:
            self.reject(pc.greater(pc.utf8_length(cells), limit), f"{field} is over {limit:,} characters")
        return cells


def stated(cells: pa.Array) -> pa.Array:
    """Tell for each cell whether it holds anything but a way to say "no" or "unknown"."""
    words = _word(cells)
    return pc.and_not(words.is_valid(), pc.is_in(words, pa.concat_arrays([_FALSE, _NOTHING])))


def repeats_header(chunk: Chunk) -> pa.Array:
    """Tell for each row whether it repeats the header, as happens where files were joined end to end."""
    layout = chunk.layout
    same = (pc.equal(chunk.cells[i], layout.header[i]) for i in layout.fields.values())
    return pc.and_(reduce(pc.and_, same), chunk.grid).fill_null(False)


def _differ(values: pa.Array, others: pa.Array) -> pa.Array:
    if pa.types.is_list(values.type):  # Arrow compares no lists
        values, others = pc.binary_join(values, " "), pc.binary_join(others, " ")
    return pc.not_equal(values, others)


def _normalised(layout: Layout, field: str, cells: pa.Array) -> pa.Array:
    """Undo the ways in which collectors spell ids and gaps. Under our own header, `NA` is an id."""
    is_extra = field in layout.kind.extras
    if layout.native and not is_extra:
        return cells
    if field in ID_FIELDS and _is_from_rtweet(layout):
        cells = pc.replace_substring_regex(cells, r"^x(\d+|NA)$", r"\1")
    if field in ID_FIELDS:
        _check_for_zeroed_digits(cells)
    if field in ID_FIELDS and layout.kind.name == "posts":
        records = pc.match_substring_regex(cells, _RECORD)
        if field == "reply_to":  # twint lists the users who are answered there
            cells = pc.if_else(records, None, cells)
        elif field != "group":
            refuse_any(
                records, f"is a list or a record, not an id. Name an id with --columns {field}=HEADER."
            )
    if field in ("text", "original_text"):
        return pc.if_else(pc.equal(cells, "NA"), None, cells)
    if is_extra or field in ("lang", "reply_to", "quote_of"):
        words = _word(cells)
        return pc.if_else(pc.or_(words.is_null(), pc.is_in(words, _NOTHING)), None, cells)
    return cells


def _is_from_rtweet(layout: Layout) -> bool:
    """Tell whether rtweet wrote the table. It puts an x before each id, so that spreadsheets keep it."""
    names = set(map(plain, layout.header))
    return {"userid", "screenname"} <= names and not names.isdisjoint(("statusid", "accountcreatedat"))


def _check_for_zeroed_digits(ids: pa.Array) -> None:
    """Refuse a column of long ids whose last digits a spreadsheet has turned to zeros.

    One long id in a thousand ends in zeros by chance. All of them do after a spreadsheet.
    """
    if not pc.any(pc.ends_with(ids.drop_null()[:100], "000")).as_py():  # the usual case, and much quicker
        return
    long = ids.filter(pc.match_substring_regex(ids, _LONG_ID))
    if pc.all(pc.match_substring_regex(long, _ZEROED_ID)).as_py() and len(long.unique()) > 2:
        refuse_any(pc.is_in(ids, long), f"is an id that a spreadsheet has rounded. {_EXPORT_AGAIN}")


def _without_empty(cells: pa.Array) -> pa.Array:
    empty = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(empty, None, cells) if pc.any(empty).as_py() else cells


def _word(cells: pa.Array) -> pa.Array:
    """Trim and lower the cells of a field that is not free text, with null for each way to say "unknown"."""
    words = pc.ascii_lower(pc.utf8_trim_whitespace(cells))
    return pc.if_else(pc.is_in(words, _NO_VALUE), None, words)
