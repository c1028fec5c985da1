"""How far apart in the follow graph similar users are: the paper's Tables 2 and 3."""

from collections import Counter, defaultdict

import numpy as np

from simgraph.evaluation.analysis.paths import UNREACHED, distances
from simgraph.evaluation.trial import Json, ratio
from simgraph.models.similarity.pairs import similarities
from simgraph.network.arrays import Numbers
from simgraph.network.spreading import Spreader
from simgraph.replay.history import History

TOP = 5
FARTHEST_SHOWN = 4


def homophily(history: History, users: Numbers) -> Json | None:
    """None if none of the users shared a post that another did."""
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
