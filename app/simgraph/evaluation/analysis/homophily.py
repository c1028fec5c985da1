"""How far apart in the follow graph similar users are: the paper's Tables 2 and 3."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from simgraph import progress
from simgraph.compiled import kernel
from simgraph.evaluation.trial import Json, ratio
from simgraph.models.baselines.cf import similarities
from simgraph.network.arrays import Numbers
from simgraph.network.rows import END, START, RowArrays, Rows
from simgraph.network.spreading import Spreader
from simgraph.replay.history import History

UNREACHED = -1
_AT_ONCE = 64


def distances(links: Rows, sources: Numbers, description: str) -> Iterator[Numbers]:
    """Yield for each source in turn its distance to every user, or UNREACHED."""
    with progress.task(description, len(sources)) as advance:
        for first in range(0, len(sources), _AT_ONCE):
            for row in _search(links.arrays, sources[first : first + _AT_ONCE]):
                yield row
                advance(1)


def path_lengths(links: Rows, sources: Numbers, description: str) -> Json:
    """Summarise the lengths of the shortest paths from `sources`.

    From a sample of the users with links, the diameter is a lower bound.
    """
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
    """Search breadth first from up to 64 sources together, each one bit of a user's word.

    `links` has a row for each user. The result is a (sources, users) array of hops, or UNREACHED.
    """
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


TOP = 5
FARTHEST_SHOWN = 4


def homophily(history: History, users: Numbers) -> Json | None:
    """Tabulate similarity against distance in the follow graph, for these users.

    The result is None if none of them shared a post that another user did.
    """
    network, spreader = history.network, Spreader()
    pairs: Counter[int] = Counter()
    totals: defaultdict[int, float] = defaultdict(float)
    by_rank: list[list[int]] = [[] for _ in range(TOP)]
    for user, row in zip(
        users.tolist(), distances(network.follows, users, "Measuring homophily"), strict=True
    ):
        others, scores = similarities(network, user, spreader)
        counts, sums = np.bincount(row[others] + 1), np.bincount(row[others] + 1, scores)
        for place in np.flatnonzero(counts).tolist():
            pairs[place - 1] += int(counts[place])
            totals[place - 1] += sums[place]
        best = others[np.lexsort((history.user_ranks[others], -scores))[:TOP]]
        for rank, distance in enumerate(row[best].tolist()):
            by_rank[rank].append(distance)
    if not pairs:
        return None
    nearest = np.concatenate([found for found in by_rank if found])
    return {
        "users": len(users),
        "by_distance": [
            {
                "distance": None if distance == UNREACHED else distance,
                "pairs": pairs[distance],
                "part": pairs[distance] / pairs.total(),
                "similarity": float(totals[distance] / pairs[distance]),
            }
            for distance in sorted(pairs, key=lambda distance: (distance == UNREACHED, distance))
        ],
        "by_rank": [_at_rank(rank, found) for rank, found in enumerate(by_rank, 1) if found],
        "top_within_two_hops": float(np.isin(nearest, (1, 2)).mean()),
    }


def _at_rank(rank: int, found: list[int]) -> Json:
    reached = [distance for distance in found if distance != UNREACHED]
    parts = [found.count(distance) / len(found) for distance in range(1, FARTHEST_SHOWN + 1)]
    return {"rank": rank, "mean_distance": ratio(sum(reached), len(reached)), "parts": parts}
