"""The accounts whose shares and posts say something about one reader."""

from typing import NamedTuple

import numpy as np

from simgraph.feed.model import Context
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Floats, Numbers
from simgraph.network.links import SHARES
from simgraph.network.network import NOBODY

_MOST_BORROWED = 100


class Circle(NamedTuple):
    accounts: Numbers
    weights: Floats


NO_ONE = Circle(NO_NUMBERS, NO_FLOATS)


class Circles(NamedTuple):
    neighbors: Circle = NO_ONE
    borrowed: Circle = NO_ONE
    followees: Circle = NO_ONE
    authors: Circle = NO_ONE


def circles_of(context: Context, user: int) -> Circles:
    if user == NOBODY:
        return Circles()
    edges, followees = context.scores.graph.influencers, context.network.follows.keys(user).copy()
    neighbors = _whole(edges.keys(user).copy(), edges.values(user))
    borrowed = NO_ONE if edges.size(user) else _summed(*edges.entries(followees)[1:], _MOST_BORROWED)
    network = context.network
    posts = np.concatenate([network.links[link].keys(user) for link in SHARES])
    authors = network.author[posts[~network.deleted[posts]]]
    authors = authors[authors != NOBODY]
    authors = _summed(authors, np.ones(len(authors)), 200)
    return Circles(neighbors, borrowed, _whole(followees, np.ones(len(followees))), authors)


def _whole(accounts: Numbers, weights: Floats) -> Circle:
    return Circle(accounts, weights / weights.sum())


def _summed(accounts: Numbers, weights: Floats, most: int) -> Circle:
    distinct, places = np.unique(accounts, return_inverse=True)
    sums = np.bincount(places, weights).astype(np.float32)
    kept = sums > (np.partition(sums, -most - 1)[-most - 1] if len(sums) > most else 0)
    return _whole(distinct[kept], sums[kept].astype(np.float64))
