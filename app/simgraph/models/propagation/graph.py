"""The SIMILAR edges in the form that propagation reads."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from simgraph.network.arrays import Flags, Floats, Numbers
from simgraph.network.rows import Rows

IsAbsent = Callable[[Numbers], Flags]


class InfluenceGraph:
    """Each edge u → v with its weight w(u, v) = sim(u, v) / |F_u|, looked up from either end.

    `influencers` is u → v and `influenced` is v → u: 24 bytes an edge in all.
    """

    def __init__(self, similar: Rows) -> None:
        self.influencers = similar.divided_by_size()
        self.influenced = self.influencers.transposed(similar.count)
        self._aside: dict[int, dict[int, float]] = {}  # u → v → sim, for the edges with an absent end

    def reserve(self, users: int) -> None:
        self.influencers.reserve(users)
        self.influenced.reserve(users)

    def similarities(self, user: int) -> tuple[Numbers, Floats]:
        """Give a user's neighbours, and the similarity to each."""
        weights = self.influencers.values(user)
        return self.influencers.keys(user).copy(), weights * len(weights)

    def replace(self, user: int, neighbors: Numbers, similarities: Floats, is_absent: IsAbsent) -> None:
        """Replace a user's outgoing edges. Those with an absent end are set aside."""
        is_out = is_absent(neighbors) | is_absent(np.array([user], np.int32))
        self._aside.pop(user, None)
        if is_out.any():
            self._aside[user] = dict(zip(neighbors[is_out].tolist(), similarities[is_out], strict=True))
        neighbors, weights = neighbors[~is_out], similarities[~is_out] / max(int(np.sum(~is_out)), 1)
        self.influenced.remove_column(self.influencers.keys(user), user)
        self.influenced.add_to_column(neighbors, user, weights)
        self.influencers.set_row(user, neighbors, weights)

    def former_listeners(self, user: int) -> Numbers:
        """List the users whose edge to this one is set aside."""
        return np.array([other for other, edges in self._aside.items() if user in edges], np.int32)

    def review(self, users: Numbers, is_absent: IsAbsent) -> None:
        """Set aside these users' edges that have an absent end, and restore those that no longer have."""
        for user in users.tolist():
            (neighbors, similarities), aside = self.similarities(user), self._aside.get(user, {})
            neighbors = np.append(neighbors, np.fromiter(aside, np.int32))
            self.replace(user, neighbors, np.append(similarities, list(aside.values())), is_absent)

    def forget(self, user: int) -> None:
        """Drop the edges that were set aside for a user who will not come back."""
        self._aside.pop(user, None)
        for other in self.former_listeners(user).tolist():
            del self._aside[other][user]
            if not self._aside[other]:
                del self._aside[other]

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
