"""Shortest paths, along the arrows."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from simgraph import progress
from simgraph.compiled import kernel
from simgraph.evaluation.trial import Json, ratio
from simgraph.network.arrays import Numbers
from simgraph.network.rows import END, START, RowArrays, Rows

UNREACHED = -1
_AT_ONCE = 64


def distances(links: Rows, sources: Numbers, description: str) -> Iterator[Numbers]:
    """For each source in turn, its distance to every user."""
    with progress.task(description, len(sources)) as advance:
        for first in range(0, len(sources), _AT_ONCE):
            for row in _search(links.arrays, sources[first : first + _AT_ONCE]):
                yield row
                advance(1)


def path_lengths(links: Rows, sources: Numbers, description: str) -> Json:
    """From a sample of the users with links, the diameter is a lower bound."""
    pairs = np.zeros(1, np.int64)
    for row in distances(links, sources, description):
        counts = np.bincount(row + 1)[2:]  # leaves out the unreached and the source
        pairs = np.pad(pairs, (0, max(len(counts) - len(pairs), 0)))
        pairs[: len(counts)] += counts
    lengths = np.flatnonzero(pairs) + 1
    pairs = pairs[lengths - 1]
    return {
        "sampled": bool(len(sources) < np.count_nonzero(links.sizes())),
        "sources": len(sources),
        "mean": ratio(lengths @ pairs, pairs.sum()),
        "diameter": int(lengths.max(initial=0)),
        "lengths": lengths.tolist(),
        "pairs": pairs.tolist(),
    }


@kernel
def _search(links: RowArrays, sources: Numbers) -> NDArray[np.int32]:
    """Breadth first from up to 64 sources together: each is one bit of a user's word."""
    spans, keys, _ = links
    count = len(spans)
    found = np.full((len(sources), count), UNREACHED, np.int32)
    seen, carried, arriving = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    frontier, reached = np.empty(count, np.int32), np.empty(count, np.int32)
    for bit in range(len(sources)):
        reached[bit], arriving[sources[bit]] = sources[bit], 1 << bit
    size, distance = len(sources), 0
    while size:
        frontier, reached = reached, frontier
        for user in frontier[:size]:
            carried[user], arriving[user] = arriving[user], 0
            seen[user] |= carried[user]
            for bit in range(len(sources)):
                if carried[user] >> bit & 1:
                    found[bit, user] = distance
        leaving, size, distance = size, 0, distance + 1
        for user in frontier[:leaving]:
            for i in range(spans[user, START], spans[user, END]):
                other = keys[i]
                new = carried[user] & ~seen[other]
                if new != 0:
                    if not arriving[other]:
                        reached[size] = other
                        size += 1
                    arriving[other] |= new
    return found
