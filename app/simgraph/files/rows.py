"""The conversion of one table's chunks into batches of good rows, with the bad rows set aside."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simgraph.files import tweets
from simgraph.files.formats.chunks import BadRow, Chunk
from simgraph.files.kinds import KINDS, Kind
from simgraph.files.layout import Layout
from simgraph.files.times import TimeReader
from simgraph.files.values import Values, repeats_header
from simgraph.network.events import LINKS
from simgraph.network.tables import Batch
from simgraph.network.text import hashtags_in

_RENAMED = {"follower": "source", "followee": "target", "user": "source", "post": "target"}
_RENAMED_IN_POSTS = {"time": "published", "hashtags": "given_hashtags"}
_OF_POSTS = {"reply", "replies", "replies to", "replied_to", "quote", "quoted", "mention", "mentions"}
_EVENTS = (
    {word for kind in KINDS.values() for word in kind.file_words.split()}
    | {event for link in LINKS for event in (link.event, link.undo_event) if event}
    | _OF_POSTS
)


class RowReader:
    """A reader of one table's chunks.

    Its batches hold only the columns that the table has. A share's `author` stays on its row.
    """

    def __init__(self, now: int) -> None:
        self._now = now
        self._times: defaultdict[int, TimeReader] = defaultdict(TimeReader)
        self.counts: Counter[str] = Counter()  # good rows by kind, and those that were `not_public`

    def read(self, chunk: Chunk) -> tuple[list[Batch], list[BadRow]]:
        """Split a chunk into batches of good rows and a list of bad ones."""
        values = Values(chunk, self._now, self._times)
        rows, batches = _checked_rows(chunk, values), []
        kind, left_out = chunk.layout.kind, list(values.problems)
        if {*chunk.layout.signs, *chunk.layout.fields} & {"private", "visibility"}:
            private = pc.indices_nonzero(pc.and_not(tweets.not_public(chunk, rows), repeats_header(chunk)))
            self.counts["not_public"] += len(private)
            for row in private.to_pylist():
                values.problems.pop(row, None)  # or the file of bad rows would show it
                left_out.append(row)
            if kind.name == "posts":
                batches.append(Batch("not_public", rows.select(["post"]).take(private).drop_null()))
        if left_out:
            rows = rows.filter(~np.isin(np.arange(len(rows)), left_out))
        for name, part in tweets.split(chunk, rows) if kind.name == "posts" else [(kind.name, rows)]:
            if name in KINDS:
                self.counts[name] += len(part)
            batches.append(_as_batch(KINDS.get(name, kind), part))
        if kind.name == "follows" and "event" in chunk.layout.signs:
            both_ways = np.delete(np.asarray(chunk.says("event", "^(undirected|mutual)$")), left_out)
            back = rows.filter(both_ways).rename_columns({"follower": "followee", "followee": "follower"})
            self.counts[kind.name] += len(back)
            batches.append(_as_batch(kind, back))
        return batches, sorted([*chunk.broken, *_bad_rows(chunk, values.problems)])


def _checked_rows(chunk: Chunk, values: Values) -> pa.Table:
    """Read every row into a table of fields, and note the bad ones in `values`."""
    layout = chunk.layout
    _refuse_other_events(chunk)
    values.reject(repeats_header(chunk), "the header is repeated")
    if layout.kind.name == "users" and chunk.grid:
        values.problems = dict.fromkeys(notes_in(chunk), A_NOTE) | values.problems
    if chunk.grid:
        first = layout.kind.required[0]
        values.reject(pc.equal(chunk.cells[layout.fields[first]], "-"), f"{first} is empty")
    columns = {field: values.read(field) for field in layout.fields}
    for field in _never_empty(layout):
        values.reject(columns[field].is_null(), f"{field} is empty")
    if {"group", "ungroup"} <= columns.keys():
        both = pc.and_(columns["ungroup"], columns["group"].is_valid())
        values.reject(both, "ungroup is true beside the group {}: keep one of the two", columns["group"])
    if layout.kind.name == "posts":
        columns = tweets.resolved(chunk, values, columns)
    elif "retweet_id" in columns:
        tweets.check_retweet_ids(chunk, columns)
    if layout.properties:
        columns["properties"] = _as_maps(
            {name: values.texts(name, chunk.cells[i]) for name, i in layout.properties.items()}
        )
    return pa.table(columns)


def _never_empty(layout: Layout) -> tuple[str, ...]:
    if layout.kind.name != "posts":
        return layout.kind.required
    # Having this column says that the table lists posts known only from what others did with them.
    return ("post",) if "first_seen" in layout.fields else ("post", "time")


def _refuse_other_events(chunk: Chunk) -> None:
    kind = chunk.layout.kind
    own = {*kind.file_words.split(), kind.link.event} if kind.link else {*kind.file_words.split()}
    if kind.name == "posts":
        own |= _OF_POSTS | set(KINDS["retweets"].file_words.split())
    problem = f"does not belong in a table of {kind.name}. Give each kind a file, named for it."
    for column in chunk.layout.signs.get("event", ()):
        chunk.refuse(pc.is_in(pc.ascii_lower(chunk.cells[column]), pa.array(_EVENTS - own)), column, problem)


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
    """Make one map a row, of the cells that have a value."""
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
        rows = rows.rename_columns([_RENAMED_IN_POSTS.get(name, name) for name in rows.column_names])
    if "text" in rows.column_names:
        rows = rows.append_column("hashtags", _hashtags_of(rows["text"].to_pylist()))
    return Batch(kind.name, rows)


def _hashtags_of(texts: list[str | None]) -> pa.Array:
    tags = [
        None if text is None else hashtags_in(text) if "#" in text or "\uff03" in text else []
        for text in texts
    ]
    return pa.array(tags, pa.list_(pa.string()))


A_NOTE = "it reads as a note: if it is a user, fill in its other cells or move it up"

_MOST_ROWS = 50
_NUMBERED = r"^\s*\S*\d\S*\s*$"  # one word with a digit in it, as most ids are


def notes_in(chunk: Chunk) -> list[int]:
    """Find the last rows that hold only words or a total, if they are set apart from the users above."""
    column, first = chunk.layout.fields["user"], max(len(chunk.lines) - _MOST_ROWS, 0)
    ids = [cell.strip() for cell in chunk.cells[column][first:].to_pylist()]
    others = [cells[first:].to_pylist() for i, cells in chunk.cells.items() if i != column]
    users = [
        row
        for row, (id_, *rest) in enumerate(zip(ids, *others, strict=True))
        if re.match(_NUMBERED, id_) or ("".join(rest).strip() and id_.lower() != "total")
    ]
    start = users[-1] + 1 if users else 0
    above = chunk.cells[column][: first + start]
    numbered = users and pc.all(pc.match_substring_regex(above, rf"{_NUMBERED}|^\W*$")).as_py()
    # An export ends in this way when its last users have no handle.
    apart = numbered and (chunk.format == "xlsx" or not chunk.layout.native)
    notes: list[int] = []
    for row in range(start, len(ids)):
        apart = apart or (not ids[row] and bool(numbered or (users and others)))
        is_total = numbered and ids[row].lower() == "total"
        if ids[row] and (apart or is_total or chunk.lines[first + row] in chunk.short):
            notes.append(first + row)
        elif ids[row]:
            notes.clear()  # the table goes on
    return notes
