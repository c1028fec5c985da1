"""The accounts whose shares and posts say something about one reader."""

from typing import NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.feed.companions import companions
from simgraph.models.followees import followees_to_read
from simgraph.models.posts import Context
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Floats, Numbers, grown, top_k
from simgraph.network.network import NOBODY

_MOST_ACCOUNTS = 100
_MOST_AUTHORS = 200
_SHARPNESS = 3
_RECENT = 0.05


class Circle(NamedTuple):
    accounts: Numbers
    weights: Floats


NO_ONE = Circle(NO_NUMBERS, NO_FLOATS)


class Circles(NamedTuple):
    neighbors: Circle = NO_ONE  # the reader's SIMILAR edges
    borrowed: Circle = NO_ONE  # for a reader who has none, those of the followees
    followees: Circle = NO_ONE
    leaders: Circle = NO_ONE  # who shares shortly before the reader
    peers: Circle = NO_ONE  # who shared what the reader shared lately, at about the same time
    authors: Circle = NO_ONE  # whom the reader shares


class CircleFinder:
    """Reads the circles off the current state. It keeps scratch space only."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._scratch: Floats = np.zeros(0)  # by user, left at zero

    def of(self, user: int) -> Circles:
        if user == NOBODY:
            return Circles()
        network, edges = self._context.network, self._context.scores.graph.influencers
        self._scratch = grown(self._scratch, len(network.erased))
        # The closest few neighbours say far more than their similarity alone suggests.
        neighbors = _whole(edges.keys(user).copy(), edges.values(user) ** _SHARPNESS)
        followees = followees_to_read(network, self._context.window, user)
        return Circles(
            neighbors,
            NO_ONE if edges.size(user) else _whole(*self._strongest(*edges.entries(followees)[1:])),
            Circle(followees, np.ones(len(followees)) / network.follows.size(user)),
            *self._from_shares(user),
        )

    def _from_shares(self, user: int) -> tuple[Circle, Circle, Circle]:
        network, now = self._context.network, self._context.window.now
        shared, sharers = network.share_index()
        if not (count := shared.size(user)):
            return NO_ONE, NO_ONE, NO_ONE
        accounts, (leading, meeting) = companions(user, shared, sharers, self._scratch)
        # An author weighs their part of the reader's shares, and more for a share of the last hours.
        affinities = 1 / (count + 1) + _RECENT / (1 + np.maximum(now - shared.values(user), 0) / 3600)
        authors = self._strongest(network.author.take(shared.keys(user)), affinities, _MOST_AUTHORS)
        return _best(accounts, leading, _MOST_ACCOUNTS), _best(accounts, meeting, _MOST_ACCOUNTS), authors

    def _strongest(self, accounts: Numbers, weights: Floats, most: int = _MOST_ACCOUNTS) -> Circle:
        return _best(*_sum_by_account(accounts, weights, self._scratch), most)


def _whole(accounts: Numbers, weights: Floats) -> Circle:
    return Circle(accounts, weights / weights.sum())


def _best(accounts: Numbers, weights: Floats, most: int) -> Circle:
    keys = weights.astype(np.float32)
    kept = top_k(keys, most)
    kept = kept[keys[kept] > 0]
    return Circle(accounts.take(kept), weights.take(kept))


@kernel
def _sum_by_account(accounts: Numbers, weights: Floats, sums: Floats) -> tuple[Numbers, Floats]:
    """Skips NOBODY. `sums` goes by user, is zero and is left so."""
    distinct, totals, count = np.empty(len(accounts), np.int32), np.empty(len(accounts)), 0
    for i in range(len(accounts)):
        if accounts[i] != NOBODY and weights[i] > 0:
            distinct[count] = accounts[i]
            count += sums[accounts[i]] == 0
            sums[accounts[i]] += weights[i]
    for i in range(count):
        totals[i], sums[distinct[i]] = sums[distinct[i]], 0.0
    return distinct[:count], totals[:count]
