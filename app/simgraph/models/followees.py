"""The followees whose posts and shares a request reads."""

import numpy as np

from simgraph.network.arrays import Numbers, top_k
from simgraph.network.network import Network
from simgraph.network.window import Window

MOST_FOLLOWEES = 5_000


def followees_to_read(network: Network, window: Window, user: int) -> Numbers:
    """All or, past MOST_FOLLOWEES, those who last wrote or shared a live post, with any that tie."""
    followees = network.follows.keys(user).copy()
    if len(followees) <= MOST_FOLLOWEES:
        return followees
    latest = np.full(len(followees), -np.inf)
    for rows in (window.written, window.shared):
        places = np.repeat(np.arange(len(followees)), rows.sizes(followees))
        np.maximum.at(latest, places, rows.entries(followees)[2])
    (active,) = (latest > -np.inf).nonzero()
    return followees[active[top_k(latest[active], MOST_FOLLOWEES)]]
