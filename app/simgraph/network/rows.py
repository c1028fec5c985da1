"""A sparse matrix that can change: follows, shares, SIMILAR edges and scores are all kept in one."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from simgraph.network import row_kernels as kernels
from simgraph.network.arrays import (
    NO_FLOATS,
    Edges,
    Flags,
    Floats,
    Longs,
    Numbers,
    blocks_of,
    edges_where,
    grown,
)
from simgraph.network.row_kernels import END, LIMIT, START, RowArrays

__all__ = ["END", "START", "Pattern", "RowArrays", "Rows"]

_ENTRIES_A_BLOCK = 300_000


class Rows:
    """Rows of (key, value) pairs, sorted by key, each row contiguous in one pool.

    A look-up costs O(log n) in the row's length; adding or removing a key shifts the rest of the row.
    A full row moves to the pool's end with twice the room, and a full pool is compacted, so memory
    follows the number of pairs: 12 bytes each plus the slack, and 24 bytes a row.
    """

    def __init__(self, count: int = 0) -> None:
        self._spans: Longs = np.zeros((count, 3), np.int64)
        self._keys: Numbers = np.empty(0, np.int32)
        self._values: Floats = np.empty(0)
        self._used = 0

    @classmethod
    def of(cls, count: int, rows: ArrayLike, keys: ArrayLike, values: ArrayLike) -> Rows:
        """Build rows from parallel arrays in any order. A repeated (row, key) keeps its smallest value."""
        return cls._over(_sorted(count, rows, keys, np.ascontiguousarray(values, np.float64)))

    @classmethod
    def of_sorted(cls, count: int, rows: Numbers, keys: Numbers, values: Floats) -> Rows:
        """Build rows from distinct pairs in the order of `entries`, at a fraction of the cost of `of`."""
        return cls._over(kernels.grouped(count, rows, keys, values))

    @classmethod
    def of_blocks(cls, count: int, expected: int, blocks: Iterable[Edges]) -> Rows:
        """Build rows from about `expected` entries, without ever holding them twice.

        All the entries of a row come in one block. A repeated (row, key) keeps its smallest value.
        """
        made = cls(count)
        made._keys = np.empty(kernels.pool_for(expected, count), np.int32)
        made._values = np.empty(len(made._keys))
        for rows, keys, values in blocks:
            order, end = np.argsort(rows.astype(np.int64) << 32 | keys, kind="stable"), made._used + len(rows)
            made._keys, made._values = grown(made._keys, end), grown(made._values, end)
            made._keys[made._used : end], made._values[made._used : end] = keys[order], values[order]
            kernels.mark_runs(made._spans, rows[order], made._used)
            made._used = end
        kernels.drop_repeats(*made.arrays)
        return made

    @classmethod
    def _over(cls, arrays: RowArrays) -> Self:
        made = cls()
        made._spans, made._keys, made._values = arrays
        made._used = int(made._spans[:, LIMIT].max(initial=0))
        return made

    @property
    def arrays(self) -> RowArrays:
        """The spans, keys and values that kernels read, valid until the next change."""
        return self._spans, self._keys, self._values

    @property
    def pattern(self) -> Pattern:
        """The rows without their values, valid until the next change."""
        return Pattern(self._spans, self._keys)

    @property
    def count(self) -> int:
        return len(self._spans)

    def reserve(self, count: int) -> None:
        """Make sure that there are at least `count` rows."""
        self._spans = grown(self._spans, count)

    def sizes(self, rows: Numbers | None = None) -> Longs:
        spans = self._spans if rows is None else self._spans.take(rows, axis=0)
        return spans[:, END] - spans[:, START]

    def size(self, row: int) -> int:
        size: int = self._spans.item(row, END) - self._spans.item(row, START)
        return size

    def keys(self, row: int) -> Numbers:
        """Give a row's sorted keys as a view, valid until the next change."""
        return self._keys[self._spans.item(row, START) : self._spans.item(row, END)]

    def values(self, row: int) -> Floats:
        """Give a row's values as a view, valid until the next change."""
        return self._values[self._spans.item(row, START) : self._spans.item(row, END)]

    def get(self, row: int, key: int) -> float | None:
        place = kernels.place_of(self._spans, self._keys, row, key)
        return None if place < 0 else float(self._values[place])

    def has(self, row: int, keys: Numbers) -> Flags:
        """Flag which of the keys a row has."""
        return kernels.has(self._spans, self._keys, row, keys)

    def places(self, rows: Numbers, keys: Numbers) -> Longs:
        """Give where each pair is in `entries()`, or -1."""
        return kernels.places(self._spans, self._keys, rows, keys)

    def column(self, rows: Numbers, key: int) -> Floats:
        """Give one key's value in many rows, NaN where it is absent."""
        return kernels.column(*self.arrays, rows, key)

    def entries(self, rows: ArrayLike | None = None) -> Edges:
        """Give the (rows, keys, values) of the given rows, or of all, as copies."""
        chosen = np.arange(self.count, dtype=np.int32) if rows is None else np.asarray(rows, np.int32)
        return kernels.entries(*self.arrays, chosen)

    def entries_among(self, is_wanted: Flags) -> Edges:
        """Give the entries whose key is flagged in `is_wanted`."""
        entries = self.entries()
        return edges_where(entries, is_wanted[entries[1]])

    def below(self, limit: float) -> Rows:
        """Give a copy with only the values under the limit."""
        spans, keys, values = self._copied(self.sizes(), int(self.sizes().sum()))
        kernels.drop_from(spans, keys, values, limit)
        return Rows._over((spans, keys, values))

    def transposed(self, count: int) -> Rows:
        """Give a copy with rows and keys swapped, and at least `count` rows."""
        return Rows._over(kernels.transposed(count, *self.arrays))

    def divided_by_size(self) -> Rows:
        """Give a copy with each value divided by the size of its row."""
        sizes = self.sizes()
        spans, keys, values = self._copied(sizes, kernels.pool_for(total := int(sizes.sum()), self.count))
        values[:total] /= np.repeat(sizes.astype(np.int32), sizes)
        return Rows._over((spans, keys, values))

    def put(self, row: int, key: int, value: float) -> None:
        while (used := kernels.put(self._spans, self._keys, self._values, self._used, row, key, value)) < 0:
            self._compact(row)
        self._used = used

    def add_to_column(self, rows: Numbers, key: int, amounts: Floats) -> Numbers:
        """Add to one key's value in many rows; return those that did not have the key."""
        is_new, done = np.empty(len(rows), np.bool_), 0
        while True:
            done, self._used = kernels.add_to_column(
                *self.arrays, self._used, rows, key, amounts, is_new, done
            )
            if done == len(rows):
                return rows[is_new]
            self._compact(rows[done])

    def remove(self, row: int, key: int) -> None:
        self.remove_column(np.array([row], np.int32), key)

    def remove_column(self, rows: Numbers, key: int) -> None:
        kernels.remove_column(*self.arrays, rows, key)

    def rows_with(self, key: int) -> tuple[Numbers, Floats]:
        """Give the rows that have a key and its values there, at the cost of a look-up in every row."""
        values = self.column(np.arange(self.count, dtype=np.int32), key)
        rows = np.flatnonzero(~np.isnan(values)).astype(np.int32)
        return rows, values[rows]

    def blocks(self) -> list[slice]:
        """Divide the rows into parts that a kernel gets through in about a millisecond."""
        return blocks_of(self.sizes() + 1, _ENTRIES_A_BLOCK)

    def remove_flagged(self, rows: slice, is_removed: Flags) -> None:
        """Remove from some rows the keys that are flagged."""
        if self._used:
            kernels.drop_flagged(self._spans[rows], self._keys, self._values, is_removed)

    def remove_outdated(self, rows: slice, dates: Floats, limit: float) -> None:
        """Remove from some rows the keys whose date is up to a limit. Where that is NaN, the value counts."""
        kernels.drop_outdated(self._spans[rows], self._keys, self._values, dates, float(limit))

    def set_row(self, row: int, keys: Numbers, values: Floats) -> None:
        """Replace a row by distinct keys in any order."""
        order = np.argsort(keys)
        self._spans[row, END] = self._spans[row, START] + min(len(keys), self.size(row))
        kept = self.size(row)
        self.keys(row)[:], self.values(row)[:] = keys[order[:kept]], values[order[:kept]]
        for place in order[kept:].tolist():
            self.put(row, int(keys[place]), values[place])

    def clear(self, rows: int | Numbers) -> None:
        if self._used:  # or else a write would make the system allocate what is all zeros
            self._spans[rows] = 0

    def _compact(self, full_row: int) -> None:
        sizes = self.sizes()
        room = sizes + sizes // 4
        pool = kernels.pool_for(int(room.sum()), self.count) + 2 * int(sizes[full_row])
        self._spans, self._keys, self._values = self._copied(room, pool)
        self._used = int(room.sum())

    def _copied(self, room: Longs, pool: int) -> RowArrays:
        arrays = kernels.spans_for(room), np.empty(pool, np.int32), np.empty(pool)
        kernels.copy_rows(*arrays, self.arrays)
        return arrays


class Pattern(NamedTuple):
    """Rows that never change and have no values, in a third of the memory."""

    spans: Longs
    keys: Numbers

    @classmethod
    def of(cls, count: int, rows: Numbers, keys: Numbers) -> Pattern:
        """Build a pattern from pairs in any order, which may repeat."""
        return cls(*_sorted(count, rows, keys, NO_FLOATS)[:2])

    def sizes(self) -> Longs:
        return self.spans[:, END] - self.spans[:, START]

    def transposed(self) -> Pattern:
        return Pattern(*kernels.transposed(0, *self, NO_FLOATS)[:2])


def _sorted(count: int, rows: ArrayLike, keys: ArrayLike, values: Floats) -> RowArrays:
    by_key = kernels.grouped(0, np.asarray(keys, np.int32), np.asarray(rows, np.int32), values)
    arrays = kernels.transposed(count, *by_key)
    kernels.drop_repeats(*arrays)
    return arrays
