"""The SIMILAR edges in the form that propagation reads."""

import numpy as np
from numpy.typing import ArrayLike

from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Floats, Numbers
from simgraph.network.rows import Rows


class InfluenceGraph:
    """Each edge u → v with its weight w(u, v) = sim(u, v) / |F_u|, looked up from either end.

    `influencers` is u → v and `influenced` is v → u: 24 bytes an edge in all.
    """

    def __init__(self, similar: Rows) -> None:
        self.influencers = similar.divided_by_size()
        self.influenced = self.influencers.transposed(similar.count)

    def reserve(self, users: int) -> None:
        self.influencers.reserve(users)
        self.influenced.reserve(users)

    def similarities(self, user: int) -> tuple[Numbers, Floats]:
        """Give a user's neighbours, and the similarity to each."""
        weights = self.influencers.values(user)
        return self.influencers.keys(user).copy(), weights * len(weights)

    def replace(self, user: int, neighbors: Numbers, similarities: Floats) -> None:
        """Replace a user's outgoing edges."""
        weights = similarities / max(len(neighbors), 1)
        self.influenced.remove_column(self.influencers.keys(user), user)
        self.influenced.add_to_column(neighbors, user, weights)
        self.influencers.set_row(user, neighbors, weights)

    def isolate(self, user: int) -> None:
        """Remove a user's edges in both directions; the neighbours that remain weigh more for it."""
        self.replace(user, NO_NUMBERS, NO_FLOATS)
        for other in self.influenced.keys(user).tolist():
            neighbors, similarities = self.similarities(other)
            self.replace(other, neighbors[neighbors != user], similarities[neighbors != user])

    def readers_of(self, users: ArrayLike) -> Numbers:
        """List these users and all within two hops, whose scores draw on theirs when they are read."""
        is_reader = np.zeros(self.influenced.count, np.bool_)
        is_reader[np.asarray(users, np.int32)] = True
        for _ in range(2):
            is_reader[self.influenced.entries(np.flatnonzero(is_reader))[1]] = True
        return np.flatnonzero(is_reader).astype(np.int32)

    def contraction(self) -> float:
        """Give ρ, the largest sum of one user's weights. Each hop shrinks an error by this or more."""
        users, _, weights = self.influencers.entries()
        return float(np.bincount(users, weights).max(initial=0))
