"""Pulls from Neo4j only the part of the similarity graph that some shares can reach."""

import numpy as np

from simgraph.models.propagation.graph import InfluenceGraph
from simgraph.models.propagation.sweeps import sweep
from simgraph.network.arrays import Numbers
from simgraph.store.loading import Edges, Loader

# Past this part of all users, reading the rest is cheaper than asking who is next.
_MOST = 0.25


class Neighborhood:
    """Grows as it is asked to cover more. It holds all of a user's out-edges or none, so weights are true."""

    def __init__(self, loader: Loader, capacity: int) -> None:
        self._loader, self._capacity = loader, capacity
        self._count = len(loader.users.internal)
        self._is_loaded = np.zeros(self._count, np.bool_)
        self._is_expanded = np.zeros(self._count, np.bool_)  # all who listen to this user are loaded
        self._edges = Edges.joined([])
        self.graph = InfluenceGraph(self._edges.as_rows(capacity))

    def cover(self, sharers: Numbers, threshold: float) -> None:
        """Load whatever can hold a score above `threshold` from these sharers, and the readers of those."""
        reached = sharers
        while self._expand(reached) or reached is sharers:
            if self._is_expanded.all():
                return
            # One post that they all shared scores, everywhere, at least as high as any real one.
            arrays = self.graph.influencers.arrays, self.graph.influenced.arrays
            reached = np.flatnonzero(
                sweep(*arrays, sharers, threshold / 100, True, 1.0) > threshold / 2
            ).astype(np.int32)
        self._expand(np.unique(self.graph.influenced.entries(reached)[1]))

    def _expand(self, users: Numbers) -> bool:
        users = users[~self._is_expanded[users]]
        if not len(users):
            return False
        if self._is_loaded.sum() + len(users) > _MOST * self._count:
            users = listeners = np.arange(self._count, dtype=np.int32)
        else:
            listeners = self._loader.listeners(users)
        more = self._loader.similar(listeners[~self._is_loaded[listeners]])
        self._is_expanded[users] = self._is_loaded[listeners] = True
        self._edges = Edges.joined([self._edges, more])
        self.graph = InfluenceGraph(self._edges.as_rows(self._capacity))
        return True
