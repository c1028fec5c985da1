"""What a who-to-follow model is, and the plainest one: the most followed accounts, active ones first."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.sparse import Sparse, nonzero
from simgraph.network.arrays import Flags, Numbers


class QueryUser(NamedTuple):
    """The user whom suggestions are for."""

    user: int
    ties: Sparse  # as they are now, even where a model was fitted before
    may_follow: Callable[[Numbers], Flags]  # the one filter; a model needs it only before a cut of its own

    def best(self, scored: Sparse, count: int) -> Sparse:
        """Keep the best accounts that pass the filter, in any order."""
        # The filter seldom removes more than the user's own ties, so try it on few before paying for all.
        few = scored.best(2 * count + len(self.ties.keys))
        allowed = few.where(self.may_follow(few.keys))
        if len(allowed.keys) < count and len(few.keys) < len(scored.keys):
            allowed = scored.where(self.may_follow(scored.keys))
        return allowed.best(count)


class AccountModel(Protocol):
    """A scorer of accounts to follow.

    It is made from a Graph, which then changes under it. Making one reads only the graph's snapshots.
    """

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        """Score the accounts that it has an opinion on. The best `depth` that pass the filter are used."""


class Popular:
    """The model that scores accounts by their followers, and inactive ones at a tenth.

    An account is active while it has written or shared a live post.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def score(self, query_user: QueryUser, depth: int) -> Sparse:
        graph, count = self._graph, len(self._graph.network.users)
        followers = graph.ties.columns.sizes()[:count]
        is_active = (graph.window.written.sizes()[:count] + graph.window.shared.sizes()[:count]) > 0
        # Half a follower lets an active account that nobody follows yet come last, instead of never.
        return nonzero(np.where(is_active, followers + 0.5, followers / 10))
