"""The accounts whose shares and posts say something about one reader."""

from typing import NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.feed.model import Context
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Floats, Numbers, grown
from simgraph.network.network import NOBODY
from simgraph.network.rows import END, START, RowArrays

_MOST_ACCOUNTS = 50
_MOST_AUTHORS = 200
# Bounds on the search for companions: the reader's latest shares, and all shares of those posts.
_MOST_SHARES, _MOST_COSHARES = 100, 12_000
_NEAR = 600.0


class Circle(NamedTuple):
    accounts: Numbers
    weights: Floats


NO_ONE = Circle(NO_NUMBERS, NO_FLOATS)


class Circles(NamedTuple):
    neighbors: Circle = NO_ONE  # the reader's SIMILAR edges
    borrowed: Circle = NO_ONE  # for a reader who has none, those of the followees
    followees: Circle = NO_ONE
    leaders: Circle = NO_ONE  # who shares shortly before the reader
    peers: Circle = NO_ONE  # who shared what the reader shared lately
    authors: Circle = NO_ONE  # whom the reader shares
    recent_authors: Circle = NO_ONE
    neighbor_authors: Circle = NO_ONE  # whom the neighbours are sharing


class CircleFinder:
    """Reads the circles off the current state. It keeps scratch space only."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._sums: Floats = np.zeros(0)  # by user, left at zero

    def of(self, user: int) -> Circles:
        if user == NOBODY:
            return Circles()
        network, edges = self._context.network, self._context.scores.graph.influencers
        self._sums = grown(self._sums, len(network.erased))
        neighbors = Circle(edges.keys(user).copy(), edges.values(user).copy())
        followees = network.follows.keys(user).copy()
        borrowed = NO_ONE if edges.size(user) else self._strongest(*edges.entries(followees)[1:])
        return Circles(
            _whole(neighbors),
            _whole(borrowed),
            _whole(Circle(followees, np.ones(len(followees)))),
            *self._companions(user),
            *self._authors(user),
            self._authors_shared_by(_whole(neighbors)),
        )

    def _companions(self, user: int) -> tuple[Circle, Circle]:
        shared, sharers = self._context.network.share_index()
        if not shared.size(user):
            return NO_ONE, NO_ONE
        posts, times = shared.keys(user), shared.values(user)
        sizes = sharers.sizes(posts)
        latest = np.argsort(-times)
        latest = latest[sizes[latest] <= _MOST_COSHARES // 4]
        count = np.searchsorted(np.cumsum(sizes[latest[:_MOST_SHARES]]), _MOST_COSHARES)
        if count < len(latest):
            latest = latest[times[latest] > times[latest[count]]]
        now = float(self._context.window.now)
        accounts, leads, meetings = _meet(user, posts[latest], times[latest], sharers.arrays, now, self._sums)
        # An account that shares everything meets everyone.
        activity = shared.sizes(accounts) + 2.0
        return _best(accounts, leads / activity), _best(accounts, meetings / np.sqrt(activity))

    def _authors(self, user: int) -> tuple[Circle, Circle]:
        network, now = self._context.network, self._context.window.now
        shared, _ = network.share_index()
        authors, ages = network.author.take(shared.keys(user)), np.maximum(now - shared.values(user), 0)
        return (
            self._strongest(authors, np.full(len(authors), 1 / (len(authors) + 1)), _MOST_AUTHORS),
            self._strongest(authors, 3600 / (3600 + ages)),
        )

    def _authors_shared_by(self, circle: Circle) -> Circle:
        shared = self._context.window.shared
        sizes = shared.sizes(circle.accounts)
        authors = self._context.network.author.take(shared.entries(circle.accounts)[1])
        return self._strongest(authors, np.repeat(circle.weights / (sizes + 1), sizes))

    def _strongest(self, accounts: Numbers, weights: Floats, most: int = _MOST_ACCOUNTS) -> Circle:
        return _best(*_sum_by_account(accounts, weights, self._sums), most)


def _whole(circle: Circle) -> Circle:
    return Circle(circle.accounts, circle.weights / circle.weights.sum()) if len(circle.weights) else circle


def _best(accounts: Numbers, weights: Floats, most: int = _MOST_ACCOUNTS) -> Circle:
    """Those that tie with the first one left out go too, or the numbering of users would decide."""
    keys = weights.astype(np.float32)
    kept = np.flatnonzero(keys > (np.partition(keys, -most - 1)[-most - 1] if len(keys) > most else 0))
    return Circle(accounts.take(kept), weights.take(kept))


@kernel
def _sum_by_account(accounts: Numbers, weights: Floats, sums: Floats) -> tuple[Numbers, Floats]:
    """Weights are positive; NOBODY is skipped."""
    distinct, totals, count = np.empty(len(accounts), np.int32), np.empty(len(accounts)), 0
    for i in range(len(accounts)):
        if accounts[i] != NOBODY:
            distinct[count] = accounts[i]
            count += sums[accounts[i]] == 0
            sums[accounts[i]] += weights[i]
    for i in range(count):
        totals[i], sums[distinct[i]] = sums[distinct[i]], 0.0
    return distinct[:count], totals[:count]


@kernel
def _meet(
    user: int, posts: Numbers, times: Floats, sharers: RowArrays, now: float, places: Floats
) -> tuple[Numbers, Floats, Floats]:
    """Everyone else who shared these posts, with their parts in leading the user and in meeting the user.

    Each post hands out up to 1 of each, by nearness in time; a meeting fades with the age of the share.
    """
    spans, others, their_times = sharers
    room = 0
    for post in posts:
        room += spans[post, END] - spans[post, START]
    accounts, leads, meetings, count = np.empty(room, np.int32), np.empty(room), np.empty(room), 0
    for k in range(len(posts)):
        start, end = spans[posts[k], START], spans[posts[k], END]
        before = around = -0.9  # the user's own share adds 1
        for i in range(start, end):
            nearness = _NEAR / (_NEAR + abs(times[k] - their_times[i]))
            around += nearness
            before += nearness * (their_times[i] <= times[k])
        lead, meeting = 1 / before, 1 / (around * (1 + max(now - times[k], 0.0) / 43200))
        for i in range(start, end):
            if others[i] == user:
                continue
            if places[others[i]] == 0:
                accounts[count], leads[count], meetings[count] = others[i], 0.0, 0.0
                count += 1
                places[others[i]] = count
            place, nearness = int(places[others[i]]) - 1, _NEAR / (_NEAR + abs(times[k] - their_times[i]))
            leads[place] += lead * nearness * (their_times[i] <= times[k])
            meetings[place] += meeting * nearness
    for i in range(count):
        places[accounts[i]] = 0.0
    return accounts[:count], leads[:count], meetings[:count]
