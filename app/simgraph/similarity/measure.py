"""The paper's similarity, and each user's best neighbours by it.

sim(u, v) = Σ 1 / ln(1 + m(i)) over the posts i that both shared, divided by the number that either did.
"""

import numpy as np

from simgraph.compiled import kernel
from simgraph.network.arrays import Floats, Longs, Numbers
from simgraph.network.rows import END, START, RowArrays

ANY_DISTANCE = 0


def post_weights(popularity: Longs) -> Floats:
    """1 / ln(1 + m), as multiples of 2⁻³², whose sums are exact in any order and in any language."""
    return np.floor(2.0**32 / np.log(1.0 + np.maximum(popularity, 1)) + 0.5) / 2.0**32


@kernel
def best_neighbors(
    users: Numbers,
    reach: RowArrays,
    hops: int,
    shared: RowArrays,
    sharers: RowArrays,
    weights: Floats,
    id_ranks: Numbers,
    tau: float,
    limit: int,
) -> tuple[Longs, Numbers, Floats]:
    """For each of `users`, the `limit` most similar among those at most `hops` away in `reach`.

    `shared` is user → posts and `sharers` its transpose; `id_ranks` breaks ties. Returns how many each
    user has, then neighbours and scores as (users, limit) arrays, best first.
    Costs the size of each user's two hops plus the popularity of each post that the user shared.
    """
    shared_spans, posts, _ = shared
    sharer_spans, others, _ = sharers
    count = len(id_ranks)
    near_to = np.full(count, -1, np.int32)
    common, overlap, met = np.zeros(count, np.int32), np.zeros(count), np.empty(count, np.int32)
    sizes = np.zeros(len(users), np.int64)
    neighbors, scores = np.empty((len(users), limit), np.int32), np.empty((len(users), limit))
    for row in range(len(users)):
        user = users[row]
        _mark_near(reach, hops, user, near_to)
        found = 0
        for i in range(shared_spans[user, START], shared_spans[user, END]):
            post = posts[i]
            for j in range(sharer_spans[post, START], sharer_spans[post, END]):
                other = others[j]
                if other != user and (hops == ANY_DISTANCE or near_to[other] == user):
                    if common[other] == 0:
                        met[found] = other
                        found += 1
                    common[other] += 1
                    overlap[other] += weights[post]
        own = shared_spans[user, END] - shared_spans[user, START]
        best, best_scores = neighbors[row], scores[row]
        for i in range(found):
            other = met[i]
            union = own + shared_spans[other, END] - shared_spans[other, START] - common[other]
            score = overlap[other] / union
            common[other], overlap[other] = 0, 0.0
            if score >= tau:
                sizes[row] = _offer(best, best_scores, sizes[row], other, score, id_ranks)
    return sizes, neighbors, scores


@kernel
def _mark_near(reach: RowArrays, hops: int, user: int, near_to: Numbers) -> None:
    spans, keys, _ = reach
    if hops == ANY_DISTANCE:
        return
    for i in range(spans[user, START], spans[user, END]):
        near_to[keys[i]] = user
        if hops == 2:
            for j in range(spans[keys[i], START], spans[keys[i], END]):
                near_to[keys[j]] = user


@kernel
def _offer(best: Numbers, scores: Floats, size: int, other: int, score: float, id_ranks: Numbers) -> int:
    """Insert into a list that is sorted best first and drops its last when full; return its new size."""
    place = size
    while place > 0 and (
        score > scores[place - 1]
        or (score == scores[place - 1] and id_ranks[other] < id_ranks[best[place - 1]])
    ):
        if place < len(best):
            best[place], scores[place] = best[place - 1], scores[place - 1]
        place -= 1
    if place < len(best):
        best[place], scores[place] = other, score
    return min(size + 1, len(best))
