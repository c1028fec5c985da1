"""The compiled half of `Rows`.

In every kernel `spans` is (rows, 3) int64, and `keys` (int32) and `values` (float64) are (pool,).
"""

import numpy as np

from simgraph.compiled import kernel
from simgraph.network.arrays import Edges, Flags, Floats, Longs, Numbers

# Row r is keys[spans[r, START]:spans[r, END]], with its values beside it, and may grow up to LIMIT.
RowArrays = tuple[Longs, Numbers, Floats]
START, END, LIMIT = 0, 1, 2


@kernel
def place_of(spans: Longs, keys: Numbers, row: int, key: int) -> int:
    """Give the key's place in `keys`, or `-1 - place` for the place where it would go.

    `spans` is (rows, 3) and `keys` is (pool,).
    """
    low, high = spans[row, START], spans[row, END]
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return int(low if low < spans[row, END] and keys[low] == key else -1 - low)


@kernel
def has(spans: Longs, keys: Numbers, row: int, wanted: Numbers) -> Flags:
    """Flag the keys of `wanted` that one row has, as a (wanted,) array."""
    found = np.empty(len(wanted), np.bool_)
    for i in range(len(wanted)):
        found[i] = place_of(spans, keys, row, wanted[i]) >= 0
    return found


@kernel
def places(spans: Longs, keys: Numbers, rows: Numbers, wanted: Numbers) -> Longs:
    """Give each pair's place among all entries in their order, or -1.

    `rows`, `wanted` and the result are (pairs,).
    """
    before = np.zeros(len(spans) + 1, np.int64)
    for row in range(len(spans)):
        before[row + 1] = before[row] + spans[row, END] - spans[row, START]
    found = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        place = place_of(spans, keys, rows[i], wanted[i])
        found[i] = before[rows[i]] + place - spans[rows[i], START] if place >= 0 else -1
    return found


@kernel
def column(spans: Longs, keys: Numbers, values: Floats, rows: Numbers, key: int) -> Floats:
    """Give one key's value in each of `rows`, or NaN, as an array parallel to `rows`."""
    found = np.empty(len(rows))
    for i in range(len(rows)):
        place = place_of(spans, keys, rows[i], key)
        found[i] = values[place] if place >= 0 else np.nan
    return found


@kernel
def entries(spans: Longs, keys: Numbers, values: Floats | Flags, rows: Numbers) -> Edges:
    """Copy the rows, keys and values of `rows` into three (entries,) arrays."""
    count = 0
    for row in rows:
        count += spans[row, END] - spans[row, START]
    all_rows, all_keys, all_values = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count)
    count = 0
    for row in rows:
        for i in range(spans[row, START], spans[row, END]):
            all_rows[count], all_keys[count], all_values[count] = row, keys[i], values[i]
            count += 1
    return all_rows, all_keys, all_values


def grouped(count: int, rows: Numbers, keys: Numbers, values: Floats) -> RowArrays:
    """Group parallel arrays into rows by a counting sort, which keeps the order of each row's keys."""
    sizes = np.zeros(max(count, int(rows.max(initial=-1)) + 1), np.int64)
    np.add.at(sizes, rows, 1)  # unlike bincount, it makes no wider copy
    arrays = _unfilled(sizes, values)
    _append(*arrays, np.ascontiguousarray(rows), np.ascontiguousarray(keys), values)
    return arrays


def transposed(count: int, spans: Longs, keys: Numbers, values: Floats) -> RowArrays:
    """Swap rows and keys, giving at least `count` rows."""
    sizes = np.zeros(count, np.int64)
    if (needed := _count_keys(spans, keys, sizes)) > count:
        return transposed(needed, spans, keys, values)
    arrays = _unfilled(sizes, values)
    _append_transposed(*arrays, (spans, keys, values))
    return arrays


def spans_for(room: Longs) -> Longs:
    """Give the (rows, 3) spans of empty rows with this much room, one after another."""
    spans = np.empty((len(room), 3), np.int64)
    spans[:, LIMIT] = np.cumsum(room)
    spans[:, START] = spans[:, END] = spans[:, LIMIT] - room
    return spans


@kernel
def mark_runs(spans: Longs, rows: Numbers, first: int) -> None:
    """Give each row in the sorted `rows` the span of its entries, which lie in the pool from `first` on."""
    for i, row in enumerate(rows):
        if i == 0 or rows[i - 1] != row:
            spans[row, START] = first + i
        spans[row, END] = spans[row, LIMIT] = first + i + 1


def pool_for(entries: int, rows: int) -> int:
    """Give a pool's size with its spare room, which takes no memory until it is written."""
    # The spare room grows with the number of rows too, since compacting visits each of them.
    return entries * 3 // 2 + rows + 64


def _unfilled(sizes: Longs, like: Floats) -> RowArrays:
    """Allocate empty rows of these `sizes`. They get values, and spare room, if `like` has any."""
    pool = pool_for(int(sizes.sum()), len(sizes)) if len(like) else int(sizes.sum())
    return spans_for(sizes), np.empty(pool, np.int32), np.empty(pool if len(like) else 0)


@kernel
def _count_keys(spans: Longs, keys: Numbers, sizes: Longs) -> int:
    """Count each key's entries in `sizes`, indexed by key, and return how long it must be."""
    needed = 0
    for row in range(len(spans)):
        for i in range(spans[row, START], spans[row, END]):
            needed = max(needed, keys[i] + 1)
            if keys[i] < len(sizes):
                sizes[keys[i]] += 1
    return needed


@kernel
def _append_transposed(spans: Longs, keys: Numbers, values: Floats, source: RowArrays) -> None:
    """Append each entry of `source` to the row of its key. `values` is (pool,) or empty."""
    source_spans, source_keys, source_values = source
    for row in range(len(source_spans)):
        for i in range(source_spans[row, START], source_spans[row, END]):
            end = spans[source_keys[i], END]
            keys[end], spans[source_keys[i], END] = row, end + 1
            if len(values):
                values[end] = source_values[i]


@kernel
def copy_rows(spans: Longs, keys: Numbers, values: Floats, source: RowArrays) -> None:
    """Copy `source` into as many empty rows, which must have the room."""
    source_spans, source_keys, source_values = source
    for row in range(len(spans)):
        end = spans[row, START]
        for i in range(source_spans[row, START], source_spans[row, END]):
            keys[end], values[end] = source_keys[i], source_values[i]
            end += 1
        spans[row, END] = end


@kernel
def _append(
    spans: Longs, keys: Numbers, values: Floats, rows: Numbers, new_keys: Numbers, new_values: Floats
) -> None:
    """Append three (entries,) arrays to rows that have the room. `values` is (pool,) or empty."""
    for i in range(len(rows)):
        end = spans[rows[i], END]
        keys[end], spans[rows[i], END] = new_keys[i], end + 1
        if len(values):
            values[end] = new_values[i]


@kernel
def drop_repeats(spans: Longs, keys: Numbers, values: Floats) -> None:
    """Keep each sorted row's keys once, with the smallest value. `values` is (pool,) or empty."""
    for row in range(len(spans)):
        end = spans[row, START]
        for i in range(spans[row, START], spans[row, END]):
            is_new = end == spans[row, START] or keys[end - 1] != keys[i]
            if is_new:
                keys[end] = keys[i]
                end += 1
            if len(values):
                values[end - 1] = values[i] if is_new else min(values[end - 1], values[i])
        spans[row, END] = end


@kernel
def drop_from(spans: Longs, keys: Numbers, values: Floats, limit: float) -> None:
    """Remove in place the entries whose value, in the (pool,) `values`, is not below `limit`."""
    for row in range(len(spans)):
        end = spans[row, START]
        for i in range(spans[row, START], spans[row, END]):
            keys[end], values[end] = keys[i], values[i]
            end += values[i] < limit
        spans[row, END] = end


@kernel
def drop_outdated(spans: Longs, keys: Numbers, values: Floats, dates: Floats, limit: float) -> None:
    """Remove in place the entries whose key's date is up to `limit`. Where that is NaN, the value counts."""
    for row in range(len(spans)):
        end = spans[row, START]
        for i in range(spans[row, START], spans[row, END]):
            keys[end], values[end] = keys[i], values[i]
            date = dates[keys[i]]
            end += date > limit or (np.isnan(date) and not -np.inf < values[i] <= limit)
        spans[row, END] = end


@kernel
def drop_flagged(spans: Longs, keys: Numbers, values: Floats, is_dropped: Flags) -> None:
    """Remove in place the entries whose key is flagged."""
    for row in range(len(spans)):
        end = spans[row, START]
        for i in range(spans[row, START], spans[row, END]):
            if not is_dropped[keys[i]]:
                if end < i:  # most rows lose nothing, and their values need not be read
                    keys[end], values[end] = keys[i], values[i]
                end += 1
        spans[row, END] = end


@kernel
def put(spans: Longs, keys: Numbers, values: Floats, used: int, row: int, key: int, value: float) -> int:
    """Set a key's value in a row, where `used` places of the (pool,) arrays are taken.

    Return how much of the pool is used afterwards, or -1 if the row cannot grow.
    """
    place = place_of(spans, keys, row, key)
    if place >= 0:
        values[place] = value
        return used
    place = -1 - place
    start, end = spans[row, START], spans[row, END]
    if end == spans[row, LIMIT]:
        room = max(2 * (end - start), 2)
        if used + room > len(keys):
            return -1
        for i in range(end - start):
            keys[used + i], values[used + i] = keys[start + i], values[start + i]
        place, end = place + used - start, end + used - start
        spans[row, START], spans[row, LIMIT] = used, used + room
        used += room
    for i in range(end, place, -1):
        keys[i], values[i] = keys[i - 1], values[i - 1]
    keys[place], values[place] = key, value
    spans[row, END] = end + 1
    return used


@kernel
def add_to_column(
    spans: Longs,
    keys: Numbers,
    values: Floats,
    used: int,
    rows: Numbers,
    key: int,
    amounts: Floats,
    is_new: Flags,
    first: int,
) -> tuple[int, int]:
    """Add `amounts` to one key's value in `rows`, and flag in `is_new` those that lacked it.

    These three arrays are parallel. It goes on from `first` until it is done or the pool is full, and returns
    how far it got and how much of the pool is used.
    """
    for i in range(first, len(rows)):
        place = place_of(spans, keys, rows[i], key)
        is_new[i] = place < 0
        if place >= 0:
            values[place] += amounts[i]
            continue
        after = put(spans, keys, values, used, rows[i], key, amounts[i])
        if after < 0:
            return i, used
        used = after
    return len(rows), used


@kernel
def remove_column(spans: Longs, keys: Numbers, values: Floats, rows: Numbers, key: int) -> None:
    """Remove one key from each of `rows` that has it, shifting the (pool,) arrays in place."""
    for row in rows:
        place = place_of(spans, keys, row, key)
        if place >= 0:
            spans[row, END] -= 1
            for i in range(place, spans[row, END]):
                keys[i], values[i] = keys[i + 1], values[i + 1]
