"""User-based collaborative filtering, over all pairs of users."""

import numpy as np

from simgraph.models.posts import Context, PostFilter, PostModel, Reason, Scored, accounts_behind
from simgraph.models.settings import FeedSettings
from simgraph.models.similarity.measure import post_weights
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.network import Network
from simgraph.network.spreading import Spreader, summed


class CollaborativeFiltering(PostModel):
    """The sum, over a post's sharers, of their similarity to the reader to the power `amplification`.

    The similarity is the paper's, taken afresh from all shares at each request.
    """

    def __init__(self, context: Context, amplification: float = 4) -> None:
        self._network, self._window = context.network, context.window
        self._amplification, self._spreader = amplification, Spreader()
        self._network.share_index()  # built now, and not while a reader waits

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        posts = len(self._network.at)
        return Scored(*self._spreader.spread(*self._peers(post_filter), self._window.shared, posts))

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        found = accounts_behind(post_filter, posts, *self._peers(post_filter), post_filter.public_shares)
        return [Reason("cf", accounts) for accounts in found]

    def _peers(self, post_filter: PostFilter) -> tuple[Numbers, Floats]:
        peers, scores = similarities(self._network, post_filter.user, self._spreader)
        return peers, scores**self._amplification


def similarities(network: Network, user: int, spreader: Spreader) -> tuple[Numbers, Floats]:
    """Give every other user with a similarity above 0, and that similarity.

    It costs the popularity of each post that the user shared.
    """
    commons, overlaps, parts = [], [], network.all_shares()
    for shared, sharers, _ in parts:
        posts = shared.keys(user)
        commons.append(spreader.spread(posts, np.ones(len(posts)), sharers, shared.count))
        overlaps.append(spreader.spread(posts, post_weights(sharers.sizes(posts)), sharers, shared.count))
    (others, common), (_, overlap) = (
        found[0] if len(found) == 1 else summed(*found) for found in (commons, overlaps)
    )
    either = sum(part.shared.size(user) + part.shared.sizes(others) for part in parts) - common
    return others[others != user], (overlap / either)[others != user]
