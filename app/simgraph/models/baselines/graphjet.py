"""GraphJet's SALSA: random walks with restart between users and the posts that they shared of late."""

import math

import numpy as np

from simgraph.models.posts import Context, PostFilter, PostModel, Reason, Scored, accounts_behind
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Floats, Numbers
from simgraph.network.rows import Rows
from simgraph.network.spreading import Spreader, summed

_RESTART = 0.3
_MOST_STEPS = 3
# Where fewer than one of 10,000 walks would come, none goes on. This bounds the work.
_LEAST = 1e-4

# Users or posts, and the part of all walks that comes to each.
Visits = tuple[Numbers, Floats]


class GraphJet(PostModel):
    """SALSA, scoring a post by a walk's expected visits to it, so that chance plays no part.

    Walks take the shares of the last `window_hours`, or of the whole lifetime if those lead nowhere.
    """

    def __init__(self, context: Context, window_hours: float = 1) -> None:
        self._network, self._window = context.network, context.window
        self._span, self._spreader = window_hours * 3600, Spreader()

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        return Scored(*self._explore(post_filter)[0])

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        found = accounts_behind(
            post_filter, posts, *summed(*self._explore(post_filter)[1]), post_filter.public_shares
        )
        return [Reason("graphjet", accounts) for accounts in found]

    def _explore(self, post_filter: PostFilter) -> tuple[Visits, list[Visits]]:
        """Walk the recent shares, or all live ones if that reaches no post that may be shown."""
        posts, users = self._walk(post_filter.user, self._window.now - self._span)
        if post_filter.may_see(posts[0]).any():
            return posts, users
        return self._walk(post_filter.user, -math.inf)

    def _walk(self, user: int, since: float) -> tuple[Visits, list[Visits]]:
        """Give the visits to posts in all, and those to users at each step."""
        window = self._window
        users, posts = [self._seeds(user, since)], [(NO_NUMBERS, NO_FLOATS)]
        for step in range(_MOST_STEPS):
            if step:
                reached, parts = self._step(posts[-1], window.sharers, since)
                users.append((reached, parts * (1 - _RESTART)))
            posts.append(self._step(users[-1], window.shared, since))
        return summed(*posts), users

    def _seeds(self, user: int, since: float) -> Visits:
        """Start at the user or, without a recent share, at their followees and co-sharers."""
        window, alone = self._window, (np.array([user], np.int32), np.ones(1))
        if window.shared.size(user) and window.shared.values(user).max() >= since:
            return alone
        peers = self._step(self._step(alone, window.shared), window.sharers)
        followees = self._network.follows.keys(user)
        seeds, parts = summed(peers, (followees, np.ones(len(followees)) / len(followees)))
        return seeds, parts / parts.sum()

    def _step(self, visits: Visits, links: Rows, since: float = -math.inf) -> Visits:
        nodes, parts = visits
        # Relative to the busiest node, so that walks spread thinly and evenly do not all end.
        going = parts >= min(_LEAST, parts.max(initial=0) / 2)
        count = max(self._network.capacity)
        return self._spreader.spread(nodes[going], parts[going], links, count, since=since, split=True)
