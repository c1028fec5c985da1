"""The most followed accounts, active ones first. It is all that can be said to a new user."""

import numpy as np

from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import Seeker
from simgraph.models.accounts.sparse import Sparse, nonzero


class Popular:
    """An account is active while it has written or shared a live post."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def score(self, seeker: Seeker, depth: int) -> Sparse:
        graph, count = self._graph, len(self._graph.network.users)
        followers = graph.ties.columns.sizes()[:count]
        is_active = (graph.window.written.sizes()[:count] + graph.window.shared.sizes()[:count]) > 0
        # Half a follower lets an active account that nobody follows yet come last, instead of never.
        return nonzero(np.where(is_active, followers + 0.5, followers / 10))
