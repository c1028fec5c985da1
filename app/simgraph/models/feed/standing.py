"""How long and how much each account has been sharing."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.network.arrays import Floats, Numbers, grown
from simgraph.network.network import Network
from simgraph.network.rows import END, START, RowArrays

# An account's shares are counted up to here, so that a busy one does not stir all its posts each time.
_MOST_COUNTED = 16


class Standing:
    """By user: the time of the oldest share that stands, and how many do. `origin` is the oldest of all."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.since: Floats = np.empty(0)
        self.shares: Numbers = np.empty(0, np.int32)
        self.origin = np.inf
        self.revise(np.arange(len(network.users), dtype=np.int32))

    def revise(self, users: Numbers) -> Numbers:
        """Look at these users again, and return those whose standing has changed."""
        shared, _ = self._network.share_index()
        self.since, self.shares = grown(self.since, shared.count, np.inf), grown(self.shares, shared.count)
        before, after = self.since[users], _oldest(users, shared.arrays)
        shares = np.minimum(shared.sizes(users), _MOST_COUNTED)
        changed = (before != after) | (shares != self.shares[users])
        self.since[users], self.shares[users] = after, shares
        if np.any((before != after) & (np.minimum(before, after) <= self.origin)):
            self.origin = float(self.since.min())
        return users.compress(changed)


@kernel
def _oldest(users: Numbers, shared: RowArrays) -> Floats:
    spans, _, times = shared
    oldest = np.empty(len(users))
    for k in range(len(users)):
        oldest[k] = np.inf
        for i in range(spans[users[k], START], spans[users[k], END]):
            oldest[k] = min(oldest[k], times[i])
    return oldest
