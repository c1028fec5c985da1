"""What each user writes about and shares."""

from typing import NamedTuple

import numpy as np

from simgraph.network.arrays import Floats, Numbers
from simgraph.network.network import NOBODY, NONE, Network


class Profiles(NamedTuple):
    """Parallel arrays, sorted by user and topic: how many posts of a topic a user wrote or shared."""

    users: Numbers
    topics: Numbers
    counts: Floats


class Topics(NamedTuple):
    """The topics of one network's posts. Without texts there are no names, and every post has NONE."""

    names: list[str]
    of_post: Numbers

    def profiles(self, network: Network, *, shared_too: bool = True) -> Profiles:
        """Any network that numbers its posts in the same way will do, such as its past."""
        count = len(self.of_post)
        posts = np.flatnonzero((network.author[:count] != NOBODY) & ~network.deleted[:count])
        users = network.author[posts]
        if shared_too:
            sharers, shared, _ = network.shares().entries()
            known = shared < count
            users, posts = np.append(users, sharers[known]), np.append(posts, shared[known])
        # What is said in a group, or was hidden, tells no one else about its author.
        counted = (self.of_post[posts] != NONE) & (network.group[posts] == NONE) & ~network.hidden[posts]
        width = max(len(self.names), 1)
        cells = users[counted].astype(np.int64) * width + self.of_post[posts[counted]]
        cells, counts = np.unique(cells, return_counts=True)
        return Profiles(
            (cells // width).astype(np.int32), (cells % width).astype(np.int32), counts.astype(np.float64)
        )
