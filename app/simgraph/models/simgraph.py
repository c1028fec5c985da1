"""The paper's model: the probability that propagation gives each post."""

import numpy as np

from simgraph.models.posts import (
    MOST_REASONS,
    Context,
    Nuance,
    PostFilter,
    PostModel,
    Reason,
    Scored,
    accounts_behind,
)
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Numbers


class SimGraph(PostModel):
    def __init__(self, context: Context) -> None:
        self._scores, self._window = context.scores, context.window

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        return Scored(*self._scores.of_user(post_filter.user))

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        """Name the neighbours who shared each post in public or, failing them, those through whom it came."""
        edges, sharers = self._scores.graph.influencers, self._window.sharers
        neighbors = edges.keys(post_filter.user)
        named = accounts_behind(
            post_filter, posts, neighbors, edges.values(post_filter.user), post_filter.public_shares
        )
        if indirect := [place for place, accounts in enumerate(named) if not accounts]:
            parts = self._scores.carried(post_filter.user, posts[indirect])
            parts[:, ~post_filter.may_hear_of(neighbors)] = 0
            parts[np.array([sharers.has(post, neighbors) for post in posts[indirect].tolist()])] = 0
            strongest = np.argsort(-parts, axis=1, kind="stable")[:, :MOST_REASONS]
            counts = np.count_nonzero(parts, axis=1).tolist()
            for place, accounts, count in zip(indirect, neighbors[strongest].tolist(), counts, strict=True):
                named[place] = accounts[:count]
        nuances: dict[int, Nuance] = dict.fromkeys(indirect, "spreading")
        return [Reason("simgraph", accounts, nuances.get(place)) for place, accounts in enumerate(named)]
