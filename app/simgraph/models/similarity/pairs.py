"""One user's similarity to everyone else, from the shares that stand now."""

import numpy as np

from simgraph.models.similarity.measure import post_weights
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.network import Network
from simgraph.network.spreading import Spreader


def similarities(network: Network, user: int, spreader: Spreader) -> tuple[Numbers, Floats]:
    """Everyone with a similarity above 0. Costs the popularity of each post that the user shared."""
    shared, sharers = network.share_index()
    posts = shared.keys(user)
    others, common = spreader.spread(posts, np.ones(len(posts)), sharers, shared.count)
    _, overlap = spreader.spread(posts, post_weights(sharers.sizes(posts)), sharers, shared.count)
    scores = overlap / (len(posts) + shared.sizes(others) - common)
    return others[others != user], scores[others != user]
