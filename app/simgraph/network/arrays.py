"""The array types that kernels exchange. Users and posts are numbered from 0 with int32."""

from collections.abc import Generator, Iterable

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# Parallel arrays: sources, targets and values.
Edges = tuple[Numbers, Numbers, Floats]
# Work that pauses about once a millisecond, so that a server can answer requests meanwhile.
type Steps[Result] = Generator[None, None, Result]

NO_NUMBERS: Numbers = np.empty(0, np.int32)
NO_FLOATS: Floats = np.empty(0)


def grown[Item: np.generic](array: NDArray[Item], length: int, fill: float = 0) -> NDArray[Item]:
    """Give the array itself if it is long enough, else a padded copy with room to spare."""
    if length <= len(array):
        return array
    shape = max(length, len(array) * 5 // 4), *array.shape[1:]
    # Zeros take no memory until they are written, and most kinds of link are never used.
    longer = np.full(shape, fill, array.dtype) if fill else np.zeros(shape, array.dtype)
    if fill or array.any():
        longer[: len(array)] = array
    return longer


def joined(parts: Iterable[Edges]) -> Edges:
    """Concatenate lists of edges."""
    sources, targets, values = zip((NO_NUMBERS, NO_NUMBERS, NO_FLOATS), *parts, strict=True)
    return np.concatenate(sources), np.concatenate(targets), np.concatenate(values)


def edges_where(edges: Edges, is_kept: Flags) -> Edges:
    sources, targets, values = edges
    return edges if is_kept.all() else (sources[is_kept], targets[is_kept], values[is_kept])


def ranges(starts: Longs, lengths: Longs) -> Longs:
    """Concatenate `start, start + 1, ..., start + length - 1` for each range."""
    offsets = np.cumsum(lengths) - lengths
    places: Longs = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    return places


def blocks_of(sizes: Longs, total: int) -> list[slice]:
    """Divide places into consecutive blocks whose sizes add up to about `total`."""
    firsts = np.flatnonzero(np.diff(sizes.cumsum() // total, prepend=-1)).tolist()
    return list(map(slice, firsts, [*firsts[1:], len(sizes)], strict=False))


def kth_largest(values: NDArray[np.number], count: int) -> float:
    """Give the least of the `count` largest values, or −∞ if there are no more than that."""
    if len(values) <= count:
        return -np.inf
    (parted := values.copy()).partition(-count)
    least: float = parted.item(-count)
    return least


def top_k(values: NDArray[np.number], count: int, limit: int | None = None) -> Longs:
    """Give the places of the `count` largest values and of all that tie with the last, in order of place.

    Keeping ties makes the result independent of how users and posts are numbered. Where time allows no more
    than `limit` (at least `count`) in all, the ties at the earliest places stay.
    """
    if len(values) <= count or not count:
        return np.arange(min(len(values), count))
    last = kth_largest(values, count)
    places: Longs = (values >= last).nonzero()[0]
    if limit is None or len(places) <= limit:
        return places
    (tied,) = (values[places] == last).nonzero()
    return np.delete(places, tied[limit - len(places) :])
