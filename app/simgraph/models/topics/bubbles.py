"""The users' communities, and what sets each apart."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from simgraph import progress
from simgraph.models.topics.interests import TopicProfiles
from simgraph.models.topics.ties import TOPIC_WEIGHT, Ties, social_ties, topic_ties
from simgraph.network.arrays import Longs, Numbers
from simgraph.network.network import NONE, Network
from simgraph.network.rows import Rows

MOST_BUBBLES, LEAST_MEMBERS = 100, 3

_LISTED = 5


class BubbleSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    resolution: float = Field(1.0, ge=0.01, le=100, description="Higher gives more and smaller bubbles.")
    topic_weight: float = Field(
        TOPIC_WEIGHT, ge=0, le=100, description="Topics against links; 0 ignores them."
    )
    seed: int = Field(0, ge=0, le=2**32, description="Decides everything that is drawn at random.")


class Detector(NamedTuple):
    """A community detector.

    `run` takes ties, a resolution and a seed, and gives the nodes and the community of each.
    """

    name: str
    run: Callable[[Ties, float, int], tuple[Longs, Longs]]
    most_ties: int


def _louvain(ties: Ties, resolution: float, seed: int) -> tuple[Longs, Longs]:
    import networkx
    from scipy.sparse import coo_array, triu

    size = int(max(ties.sources.max(), ties.targets.max())) + 1
    matrix = coo_array((ties.weights, (ties.sources, ties.targets)), shape=(size, size))
    graph = networkx.from_scipy_sparse_array(triu(matrix + matrix.T))
    found = networkx.community.louvain_communities(graph, resolution=resolution, threshold=1e-4, seed=seed)
    nodes = np.array([node for members in found for node in members])
    return nodes, np.repeat(np.arange(len(found)), list(map(len, found)))


# For files, and for a database without GDS.
IN_MEMORY = Detector("networkx-louvain", _louvain, 300_000)


class Bubbles:
    """The communities of a network's users.

    `of_user` numbers them from the largest. A user outside the MOST_BUBBLES largest has NONE.
    """

    def __init__(
        self,
        network: Network,
        similar: Rows,
        profiles: TopicProfiles,
        settings: BubbleSettings,
        detector: Detector,
    ) -> None:
        self._ties = social_ties(network, similar)
        users = network.capacity[0]
        self.of_user: Numbers = np.full(users, NONE, np.int32)
        ties = self._ties.thinned(detector.most_ties, settings.seed)
        ties = ties.joined(topic_ties(profiles, ties.strengths(users), settings.topic_weight))
        if len(ties.sources):
            with progress.task("Finding communities"):
                nodes, communities = detector.run(ties, settings.resolution, settings.seed)
            self.of_user[nodes[nodes < users]] = _by_size(communities[nodes < users])
        self.sizes: Longs = np.bincount(self.of_user[self.of_user != NONE])

    def members(self, bubble: int) -> Numbers:
        return np.flatnonzero(self.of_user == bubble).astype(np.int32)

    def leaders(self) -> list[Numbers]:
        """List, for each bubble, the members to whom the others have the most ties."""
        sources, targets, weights = self._ties
        inside = self.of_user[sources] == self.of_user[targets]
        in_weight = np.bincount(targets[inside], weights[inside], len(self.of_user))
        everyone = map(self.members, range(len(self.sizes)))
        return [members[np.argsort(-in_weight[members], kind="stable")[:_LISTED]] for members in everyone]

    def ties_between(self) -> list[tuple[int, int, float]]:
        """List each pair of bubbles with its share of the weight of all ties between users."""
        sources, targets, weights = self._ties
        table = np.zeros((len(self.sizes) + 1,) * 2)
        np.add.at(table, (self.of_user[sources], self.of_user[targets]), weights)
        between = np.triu(table + table.T, 1)[:-1, :-1]
        return [(a, b, float(between[a, b] / table.sum())) for a, b in np.argwhere(between).tolist()]


def favoured_topics(
    of_user: Numbers, profiles: TopicProfiles, topic_ids: Numbers
) -> list[tuple[int, int, float, int]]:
    """List the topics that each bubble most favours, as (bubble, topic's id, share of its posts, rank)."""
    users, topics, counts = profiles
    bubbles, rows = np.unique(of_user[users], return_inverse=True)
    table = np.zeros((len(bubbles), len(topic_ids)))
    np.add.at(table, (rows, topics), counts)
    shares, usual = table / table.sum(axis=1, keepdims=True), table.sum(axis=0) / max(table.sum(), 1)
    return [
        (bubble, int(topic_ids[topic]), float(row[topic]), rank)
        for bubble, row in zip(bubbles.tolist(), shares, strict=True)
        for rank, topic in enumerate(np.argsort(usual - row)[:_LISTED])
        if bubble != NONE and row[topic]
    ]


def _by_size(communities: Longs) -> Numbers:
    _, places, sizes = np.unique(communities, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where((ranks < MOST_BUBBLES) & (sizes >= LEAST_MEMBERS), ranks, NONE)[places].astype(np.int32)
