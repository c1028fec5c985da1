"""A graph, and follows that it does not show."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simgraph.engine.suggesting import query_user_of
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import QueryUser
from simgraph.network.arrays import Flags, Floats, Numbers
from simgraph.network.events import FOLLOWS

METRICS = ("top3", "ndcg@10", "recall@10")
DEPTH = 10

_DISCOUNTS = 1 / np.log2(np.arange(DEPTH) + 2)


def marks_of(hits: Flags, wanted: int) -> Floats:
    """Compute METRICS from which of the first DEPTH suggestions were right, and how many could be."""
    gain = _DISCOUNTS[: len(hits)] @ hits / _DISCOUNTS[:wanted].sum()
    return np.array([hits[:3].sum(), gain, hits.sum() / wanted])


@dataclass(frozen=True)
class Split:
    """A graph for the models to see, and the held-out follows that they should suggest."""

    graph: Graph
    wanted: dict[int, Numbers]  # by user
    # The published protocol for a given split: those who already follow the user are no candidates.
    without_followers: bool = False

    def questions(self) -> Iterator[tuple[QueryUser, Numbers]]:
        """Yield each user, and the accounts that should be suggested."""
        for user, wanted in self.wanted.items():
            query_user = query_user_of(self.graph, user)
            yield self._excluding_followers(query_user) if self.without_followers else query_user, wanted

    def _excluding_followers(self, query_user: QueryUser) -> QueryUser:
        follows, user = self.graph.network.follows, query_user.user
        return query_user._replace(
            may_follow=lambda accounts: (
                query_user.may_follow(accounts) & np.isnan(follows.column(accounts, user))
            )
        )


def users_following(graph: Graph, least: int) -> Numbers:
    """List the users who follow at least `least` accounts, leaving out bots."""
    sizes = graph.network.follows.sizes()
    return np.flatnonzero((sizes >= least) & (sizes <= graph.bot_follows)).astype(np.int32)


def hide(
    graph: Graph, users: Numbers, share: float, rng: np.random.Generator, *, without_followers: bool = False
) -> Split:
    """Hide a share of each of these users' follows, at least one."""
    follows, wanted = graph.network.follows, {}
    shown = copy.deepcopy(follows)
    for user in users.tolist():
        followees, times = follows.keys(user), follows.values(user)
        places = rng.permutation(len(followees))[: max(round(share * len(followees)), 1)]
        if without_followers:
            places = places[np.isnan(follows.column(followees[places], user))]
        if len(places):
            wanted[user] = followees[places]
            shown.set_row(user, np.delete(followees, places), np.delete(times, places))
    network = copy.copy(graph.network)
    network.links = network.links | {FOLLOWS: shown}
    return Split(Graph.of(network, graph.window, graph.facts, graph.bot_follows), wanted, without_followers)
