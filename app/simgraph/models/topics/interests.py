"""What each user writes about and shares."""

from typing import NamedTuple

import numpy as np

from simgraph.network.arrays import Floats, Numbers
from simgraph.network.network import NOBODY, NONE, Network


class TopicProfiles(NamedTuple):
    """Parallel arrays, sorted by user and topic: how many posts of a topic a user wrote or shared."""

    users: Numbers
    topics: Numbers
    counts: Floats


class Topics(NamedTuple):
    """The topics of one network's posts, which `of_post` numbers by their place in `names` and `ids`.

    Without texts there are no names, and every post has NONE.
    """

    names: list[str]
    ids: Numbers
    of_post: Numbers

    def profiles(self, network: Network, shares: tuple[Numbers, Numbers] | None = None) -> TopicProfiles:
        """Count the public posts of each topic that each user wrote or shared.

        Any network that numbers its posts in the same way will do, such as its past. Given a copy of the
        `shares`, as users and posts, another thread may read a network that changes.
        """
        count = len(self.of_post)
        written = np.flatnonzero(network.author[:count] != NOBODY)
        sharers, shared, *_ = shares or network.shares().entries()
        known = shared < count
        users = np.append(network.author[written], sharers[known])
        posts: Numbers = np.concatenate([written, shared[known]], dtype=np.int32)
        counted = network.is_public(posts) & (self.of_post[posts] != NONE)
        width = max(len(self.names), 1)
        cells = users[counted].astype(np.int64) * width + self.of_post[posts[counted]]
        cells, counts = np.unique(cells, return_counts=True)
        return TopicProfiles(
            (cells // width).astype(np.int32), (cells % width).astype(np.int32), counts.astype(np.float64)
        )
