"""Turns the chunks of one table into batches of good rows, and sets the bad rows aside."""

from collections import defaultdict
from collections.abc import Mapping
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simgraph.errors import InvalidInputError
from simgraph.network.links import LINKS
from simgraph.network.tables import Batch
from simgraph.network.text import hashtags_in
from simgraph.sources.formats.chunks import BadRow, Chunk
from simgraph.sources.kinds import KINDS, Kind
from simgraph.sources.layout import Layout
from simgraph.sources.times import DoubtfulCellError, TimeReader, refuse_any
from simgraph.sources.values import Values

_RENAMED = {"follower": "source", "followee": "target", "user": "source", "post": "target"}
_EVENTS = {word for kind in KINDS.values() for word in kind.file_words.split()} | {
    event for link in LINKS for event in (link.event, link.undo_event) if event
}


class RowReader:
    """Its batches hold only the columns that the table has. A share's `author` stays on its row."""

    def __init__(self, now: int) -> None:
        self._now = now
        self._times: defaultdict[str, TimeReader] = defaultdict(TimeReader)

    def read(self, chunk: Chunk) -> tuple[Batch, list[BadRow]]:
        layout = chunk.layout
        values = Values(chunk, self._now, self._times)
        _refuse_other_events(chunk)
        values.reject(_repeats_header(chunk), "the header is repeated")
        columns = {field: _read_field(values, field, chunk) for field in layout.fields}
        for field in _never_empty(layout):
            values.reject(columns[field].is_null(), f"{field} is empty")
        if layout.properties:
            columns["properties"] = _as_maps(
                {name: values.texts(name, chunk.cells[i]) for name, i in layout.properties.items()}
            )
        rows = pa.table(columns)
        if values.problems:
            rows = rows.filter(~np.isin(np.arange(len(rows)), list(values.problems)))
        return _as_batch(layout.kind, rows), sorted([*chunk.broken, *_bad_rows(chunk, values.problems)])


def _never_empty(layout: Layout) -> tuple[str, ...]:
    if layout.kind.name != "posts":
        return layout.kind.required
    # Having this column says that the table lists posts known only from what others did with them.
    return ("post",) if "first_seen" in layout.fields else ("post", "time")


def _read_field(values: Values, field: str, chunk: Chunk) -> pa.Array:
    try:
        return values.read(field)
    except DoubtfulCellError as doubt:
        raise _refusal(doubt, chunk, chunk.layout.fields[field]) from None


def _refuse_other_events(chunk: Chunk) -> None:
    kind, column = chunk.layout.kind, chunk.layout.event
    if column is None:
        return
    own = {*kind.file_words.split(), kind.link.event} if kind.link else {*kind.file_words.split()}
    other = pc.is_in(pc.ascii_lower(chunk.cells[column]), pa.array(_EVENTS - own))
    try:
        refuse_any(other, f"does not belong in a table of {kind.name}. Give each kind a file, named for it.")
    except DoubtfulCellError as doubt:
        raise _refusal(doubt, chunk, column) from None


def _refusal(doubt: DoubtfulCellError, chunk: Chunk, column: int) -> InvalidInputError:
    cell = chunk.cells[column][doubt.row].as_py()
    return InvalidInputError(f"line {chunk.lines[doubt.row]}: {chunk.layout.header[column]} {cell!r} {doubt}")


def _repeats_header(chunk: Chunk) -> pa.Array:
    """As happens where files were joined end to end."""
    layout = chunk.layout
    same = (pc.equal(chunk.cells[i], layout.header[i]) for i in layout.fields.values())
    return pc.and_(reduce(pc.and_, same), chunk.grid)


def _bad_rows(chunk: Chunk, problems: Mapping[int, str]) -> list[BadRow]:
    positions = pa.array(list(problems), pa.int64())
    contents = zip(
        *(cells.take(positions).fill_null("").to_pylist() for cells in chunk.cells.values()), strict=True
    )
    return [
        BadRow(int(chunk.lines[row]), reason, ",".join(cells))
        for (row, reason), cells in zip(problems.items(), contents, strict=True)
        if not chunk.grid or "".join(cells).strip()
    ]


def _as_maps(columns: Mapping[str, pa.Array]) -> pa.Array:
    """One map a row, of the cells that have a value."""
    known = np.column_stack([cells.is_valid().to_numpy(zero_copy_only=False) for cells in columns.values()])
    rows, keys = np.nonzero(known)
    offsets = np.concatenate([[0], known.sum(axis=1).cumsum()]).astype(np.int32)
    values = pa.concat_arrays(columns.values()).take(keys * len(known) + rows)
    return pa.MapArray.from_arrays(offsets, pa.array(list(columns)).take(keys), values)


def _as_batch(kind: Kind, rows: pa.Table) -> Batch:
    if kind.link:
        return Batch(kind.name, rows.rename_columns([_RENAMED.get(name, name) for name in rows.column_names]))
    if kind.name == "hashtags":
        lists = pa.ListArray.from_arrays(np.arange(len(rows) + 1), rows["hashtag"].combine_chunks())
        return Batch("users", pa.table({"user": rows["user"], "hashtags": lists}))
    if kind.name == "posts":
        rows = rows.rename_columns({"time": "published"})
    if "text" in rows.column_names:
        rows = rows.append_column("hashtags", _hashtags_of(rows["text"].to_pylist()))
    return Batch(kind.name, rows)


def _hashtags_of(texts: list[str | None]) -> pa.Array:
    tags = [
        None if text is None else hashtags_in(text) if "#" in text or "\uff03" in text else []
        for text in texts
    ]
    return pa.array(tags, pa.list_(pa.string()))
