"""Finds the accounts that share what a reader shares, from the shares as they stand this second."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.network.arrays import Floats, Longs, Numbers, top_k
from simgraph.network.rows import END, START, RowArrays, Rows

# The search covers the reader's latest shares, and so many shares of those posts by others.
_MOST_SHARES, _MOST_COSHARES = 100, 6_000
_MINUTES, _HOUR, _HALF_DAY = 600.0, 3_600.0, 43_200.0


def companions(user: int, shared: Rows, sharers: Rows, scratch: Floats) -> tuple[Numbers, Floats]:
    """The accounts, and a (2, accounts) array of their weights as leaders and as peers."""
    posts, times = shared.keys(user), shared.values(user)
    latest = _latest(times, sharers.sizes(posts))
    return _meet(user, posts[latest], times[latest], shared.arrays[0], sharers.arrays, scratch)


def _latest(times: Floats, sizes: Longs) -> Longs:
    """The places of the shares to search, newest first. A post that everyone shares says little."""
    latest = np.argsort(-times)
    latest = latest[sizes[latest] <= _MOST_COSHARES // 2]
    count = np.searchsorted(np.cumsum(sizes[latest[:_MOST_SHARES]]), _MOST_COSHARES)
    return latest[top_k(times[latest], int(count), limit=2 * int(count))]


@kernel
def _meet(
    user: int, posts: Numbers, times: Floats, shared_spans: Longs, sharers: RowArrays, places: Floats
) -> tuple[Numbers, Floats]:
    """`places` goes by user, is zero and is left so.

    A leader shares shortly before the user, again and again. Among peers each post hands out up to 1,
    by nearness in time, and less the longer it lies before the user's last share.
    """
    spans, others, their_times = sharers
    room = 0
    for post in posts:
        room += spans[post, END] - spans[post, START]
    accounts, sums, count = np.empty(room, np.int32), np.empty((room, 2)), 0
    for k in range(len(posts)):
        start, end = spans[posts[k], START], spans[posts[k], END]
        crowd = -0.9  # the user's own share adds 1
        for i in range(start, end):
            crowd += _MINUTES / (_MINUTES + abs(times[k] - their_times[i]))
        earlier = times[0] - times[k]
        peer = (_MINUTES / (_MINUTES + earlier) + 0.2 * _HALF_DAY / (_HALF_DAY + earlier)) / crowd
        for i in range(start, end):
            other, gap = others[i], times[k] - their_times[i]
            if other == user:
                continue
            if places[other] == 0:
                accounts[count], sums[count, 0], sums[count, 1] = other, 0.0, 0.0
                count += 1
                places[other] = count
            place, nearness = int(places[other]) - 1, _MINUTES / (_MINUTES + abs(gap))
            sums[place, 0] += (gap >= 0) * _HOUR / (_HOUR + abs(gap))
            sums[place, 1] += peer * nearness
    weights = np.empty((2, count))
    for i in range(count):
        places[accounts[i]] = 0.0
        # An account that shares everything meets everyone.
        activity = shared_spans[accounts[i], END] - shared_spans[accounts[i], START] + 2.0
        weights[0, i] = sums[i, 0] ** 2 / (activity * (len(posts) + 2))
        weights[1, i] = sums[i, 1] / np.sqrt(activity)
    return accounts[:count], weights
