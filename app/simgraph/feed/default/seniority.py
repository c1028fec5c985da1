"""Since when each account has been sharing."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.network.arrays import Flags, Floats, Numbers, grown
from simgraph.network.links import LIKES, RETWEETS
from simgraph.network.network import NONE, Network
from simgraph.network.rows import END, START, RowArrays


class Seniority:
    """`since[user]` is the time of the user's oldest share that stands; `origin` is the least of them."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.since: Floats = np.empty(0)
        self._first_post: Numbers = np.empty(0, np.int32)
        self.origin = np.inf
        self.revise(np.arange(len(network.users), dtype=np.int32))

    def resting_on_deleted_posts(self) -> Numbers:
        users = np.flatnonzero(self._first_post != NONE).astype(np.int32)
        return users.compress(self._network.deleted[self._first_post[users]])

    def revise(self, users: Numbers) -> Numbers:
        """Look at these users again, and return those whose time has changed."""
        network = self._network
        self.since = grown(self.since, len(network.erased), np.inf)
        self._first_post = grown(self._first_post, len(network.erased), NONE)
        before = self.since[users]
        self.since[users], self._first_post[users] = np.inf, NONE
        for link in (RETWEETS, LIKES):
            _lower_to_oldest(users, network.links[link].arrays, network.deleted, self.since, self._first_post)
        changed = self.since[users] != before
        if changed.any() and min(before[changed].min(), self.since[users].min()) <= self.origin:
            self.origin = float(self.since.min())
        return users[changed]


@kernel
def _lower_to_oldest(
    users: Numbers, shares: RowArrays, deleted: Flags, since: Floats, first_post: Numbers
) -> None:
    spans, posts, times = shares
    for user in users:
        for i in range(spans[user, START], spans[user, END]):
            if times[i] < since[user] and not deleted[posts[i]]:
                since[user], first_post[user] = times[i], posts[i]
