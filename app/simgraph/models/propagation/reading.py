"""The last two hops of propagation, which are taken when a user is read.

Only scores above the threshold are stored. Applying the equation twice more on the way out restores what
was held back near the reader and shrinks the remaining error by ρ², for |F|² short rows a read.
"""

import numpy as np

from simgraph.compiled import kernel
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.rows import END, START, RowArrays


@kernel
def scores_of(
    user: int, influencers: RowArrays, stored: RowArrays, shared: RowArrays, sums: Floats, met: Numbers
) -> tuple[Numbers, Floats]:
    """Give the posts that reach `user` and their scores, as parallel arrays.

    `influencers`, `stored` and `shared` have a row for each user. `sums` (zero, and left so) and `met` are
    (posts + 1,) scratch arrays.
    """
    spans, neighbors, weights = influencers
    stored_spans, stored_posts, stored_scores = stored
    shared_spans, shared_posts, _ = shared
    count = 0
    for i in range(spans[user, START], spans[user, END]):
        neighbor = neighbors[i]
        own = shared_posts[shared_spans[neighbor, START] : shared_spans[neighbor, END]]
        # A neighbour's own shares count as 1, whatever reaches that neighbour: set them aside meanwhile.
        held = np.empty(len(own))
        for k in range(len(own)):
            met[count] = own[k]
            count += sums[own[k]] == 0
            sums[own[k]] += weights[i]
            held[k] = sums[own[k]]
        for j in range(spans[neighbor, START], spans[neighbor, END]):
            weight = weights[i] * weights[j]
            # Unsigned indexes spare this hottest loop a test for negative ones.
            for k in range(
                np.uint64(stored_spans[neighbors[j], START]), np.uint64(stored_spans[neighbors[j], END])
            ):
                post = np.uint32(stored_posts[k])
                met[np.uint64(count)] = post
                count += sums[post] == 0
                sums[post] += weight * stored_scores[k]
        for k in range(len(own)):
            sums[own[k]] = held[k]
    posts, scores = np.empty(count, np.int32), np.empty(count)
    for i in range(count):
        posts[i], scores[i], sums[met[i]] = met[i], sums[met[i]], 0.0
    return posts, scores


@kernel
def carried(
    user: int, posts: Numbers, influencers: RowArrays, stored: RowArrays, shared: RowArrays, places: Floats
) -> Floats:
    """Give each neighbour's part of each of the user's scores, as a (posts, neighbours) array.

    `influencers`, `stored` and `shared` have a row for each user. `places` is indexed by post, is zero and is
    left so.
    """
    spans, neighbors, weights = influencers
    stored_spans, stored_posts, stored_scores = stored
    shared_spans, shared_posts, _ = shared
    for k in range(len(posts)):
        places[posts[k]] = k + 1
    first = spans[user, START]
    parts = np.zeros((len(posts), spans[user, END] - first))
    for i in range(first, spans[user, END]):
        neighbor = neighbors[i]
        for j in range(spans[neighbor, START], spans[neighbor, END]):
            for k in range(stored_spans[neighbors[j], START], stored_spans[neighbors[j], END]):
                place = int(places[stored_posts[k]]) - 1
                if place >= 0:
                    parts[place, i - first] += weights[i] * weights[j] * stored_scores[k]
        for k in range(shared_spans[neighbor, START], shared_spans[neighbor, END]):
            place = int(places[shared_posts[k]]) - 1
            if place >= 0:
                parts[place, i - first] = weights[i]
    for post in posts:
        places[post] = 0.0
    return parts


@kernel
def passed_on(scores: Floats, influenced: RowArrays) -> Floats:
    """Apply the equation once to one post's scores. `scores` and the result are (users,)."""
    spans, targets, weights = influenced
    sums = np.zeros(len(scores))
    for user in range(len(scores)):
        if scores[user]:
            for j in range(spans[user, START], spans[user, END]):
                sums[targets[j]] += weights[j] * scores[user]
    return sums
