"""Parquet files, frames and query results, whose columns have types. A row's number stands for its line."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from simgraph.errors import InvalidInputError
from simgraph.files.formats.chunks import CHUNK_ROWS, Chunk, texts_of
from simgraph.files.headers import Recogniser
from simgraph.files.layout import Layout


def read_parquet(stream: IO[bytes], recogniser: Recogniser) -> Iterator[Chunk]:
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    stream.seek(0)  # progress is the position in the file, and the footer is at its end
    names = file.schema_arrow.names
    layout = recogniser.layout(names)
    yield _chunk("parquet", layout, {i: pa.nulls(0) for i in layout.used}, 0)  # there may be no rows
    start = 0
    for batch in file.iter_batches(CHUNK_ROWS, columns=[names[i] for i in layout.used]):
        yield _chunk("parquet", layout, {i: batch[names[i]] for i in layout.used}, start)
        start += len(batch)


def read_frame(frame: pd.DataFrame, recogniser: Recogniser) -> Iterator[Chunk]:
    """Yield a frame's rows in chunks. The named levels of its index count as columns."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    layout = recogniser.layout([str(name) for name in frame.columns])
    for start in range(0, max(len(frame), 1), CHUNK_ROWS):
        rows = frame.iloc[start : start + CHUNK_ROWS]
        yield _chunk("frame", layout, {i: _from_pandas(rows.iloc[:, i]) for i in layout.used}, start)


def read_rows(rows: Iterator[Sequence[object]], recogniser: Recogniser) -> Iterator[Chunk]:
    """Yield a query's result in chunks. `rows` gives the names of the columns first."""
    layout = recogniser.layout([str(name) for name in next(rows)])
    for start in count(0, CHUNK_ROWS):
        some = list(islice(rows, CHUNK_ROWS))
        yield _chunk("query", layout, {i: texts_of(row[i] for row in some) for i in layout.used}, start)
        if len(some) < CHUNK_ROWS:
            return


def _from_pandas(column: pd.Series) -> pa.Array:
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        # Left to itself, Arrow would refuse a mix of types, or make floats of its integers.
        return texts_of(column.astype(object).where(column.notna(), None))
    return pa.chunked_array([pa.array(column)]).combine_chunks()


def _chunk(format_: str, layout: Layout, columns: Mapping[int, pa.Array], start: int) -> Chunk:
    for i in layout.single_valued:
        if pa.types.is_nested(columns[i].type):
            raise InvalidInputError(f"{layout.header[i]} holds lists or records. Give it one value a row.")
    cells = {i: _as_text(column) for i, column in columns.items()}
    return Chunk(format_, layout, cells, np.arange(len(cells[layout.used[0]])) + start + 1)


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return _as_text(column.dictionary_decode())
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.timestamp(column.type.unit)).cast(pa.string())  # in UTC
    if pa.types.is_float32(column.type) and (pc.max(column).as_py() or 0) >= 2**24:
        return texts_of(None if value is None else f"{value:.7E}" for value in column.to_pylist())
    if pa.types.is_floating(column.type) or pa.types.is_nested(column.type):
        return texts_of(column.to_pylist())
    if isinstance(column.type, pa.BaseExtensionType):  # such as UUID
        return texts_of(column.to_pylist())
    return column.cast(pa.string())
