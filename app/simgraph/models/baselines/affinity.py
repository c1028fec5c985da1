"""The formula that a site would try first: favourite authors' new posts, and what is being shared."""

import numpy as np

from simgraph.models.baselines.trending import Trending, latest_sharers
from simgraph.models.posts import Context, PostFilter, PostModel, Reason, Scored, followees_to_read
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.network import NOBODY
from simgraph.network.spreading import summed

_PAST_SHARE, _FOLLOWEE = 5, 5


class Affinity(PostModel):
    """(follows the author + 5 × past shares of the author) × recency + recent shares, a followee's as five.

    Recency halves with each `post_half_life_seconds`, and a share with each `share_half_life_seconds`.
    """

    def __init__(
        self, context: Context, post_half_life_seconds: float = 3_600, share_half_life_seconds: float = 900
    ) -> None:
        self._network, self._window = context.network, context.window
        self._post_half_life, self._share_half_life = post_half_life_seconds, share_half_life_seconds
        self._trending = Trending(context, share_half_life_seconds)
        self._network.share_index()  # built now, and not while a reader waits

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        return Scored(*summed(self._by_author(post_filter, settings), self._by_shares(post_filter, settings)))

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        by_author, by_shares = (
            dict(zip(*(column.tolist() for column in part(post_filter, settings)), strict=True))
            for part in (self._by_author, self._by_shares)
        )
        authors = self._network.author[posts]
        is_followed = self._network.follows.has(post_filter.user, authors)
        return [
            Reason("following" if follows else "author", [author])
            if by_author.get(post, 0) > by_shares.get(post, 0)
            else latest_sharers(post_filter, post, self._window.sharers.keys(post))
            for post, author, follows in zip(posts.tolist(), authors.tolist(), is_followed, strict=True)
        ]

    def _by_author(self, post_filter: PostFilter, settings: FeedSettings) -> tuple[Numbers, Floats]:
        network, written, followees = (
            self._network,
            self._window.written,
            self._followees(post_filter, settings),
        )
        shared = np.concatenate(
            [part.authors[part.shared.keys(post_filter.user)] for part in network.all_shares()]
        )
        shared = shared[shared != NOBODY]
        authors, affinities = summed(
            (followees, np.ones(len(followees))), (shared, np.full(len(shared), _PAST_SHARE))
        )
        _, posts, times = written.entries(authors)
        return posts, np.repeat(affinities, written.sizes(authors)) * self._halved(
            times, self._post_half_life
        )

    def _by_shares(self, post_filter: PostFilter, settings: FeedSettings) -> tuple[Numbers, Floats]:
        everyones = self._trending.score(post_filter, 0, settings)
        _, posts, times = self._window.shared.entries(self._followees(post_filter, settings))
        return summed(everyones[:2], (posts, (_FOLLOWEE - 1) * self._halved(times, self._share_half_life)))

    def _followees(self, post_filter: PostFilter, settings: FeedSettings) -> Numbers:
        return followees_to_read(self._network, self._window, post_filter.user, settings.max_followees)

    def _halved(self, times: Floats, half_life: float) -> Floats:
        return np.exp2(-np.clip((self._window.now - times) / half_life, 0, 100))
