"""The timeline that a site has without a recommender: what followees wrote or shared, newest first."""

import numpy as np

from simgraph.models.posts import (
    MOST_REASONS,
    Context,
    PostFilter,
    PostModel,
    Reason,
    Scored,
    followees_to_read,
)
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Floats, Numbers


class Following(PostModel):
    """The timeline, scored 1 / (1 + hours since a followee last wrote or publicly shared the post)."""

    def __init__(self, context: Context) -> None:
        self._network, self._window = context.network, context.window

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        _, posts, times = self._timeline(post_filter, settings)
        posts, latest = np.unique(posts, return_index=True)
        return Scored(posts, 1 / (1 + np.maximum(self._window.now - times[latest], 0) / 3600))

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        followees, theirs, _ = self._timeline(post_filter, settings)
        found = (list(dict.fromkeys(followees[theirs == post].tolist())) for post in posts)
        return [
            Reason("following", [author])
            if author in accounts
            else Reason("followees", accounts[:MOST_REASONS])
            for author, accounts in zip(self._network.author[posts].tolist(), found, strict=True)
        ]

    def _timeline(self, post_filter: PostFilter, settings: FeedSettings) -> tuple[Numbers, Numbers, Floats]:
        """List who wrote or shared which post and when, newest first."""
        followees = followees_to_read(self._network, self._window, post_filter.user, settings.max_followees)
        followees = followees[post_filter.may_hear_of(followees)]
        parts = [rows.entries(followees) for rows in (self._window.written, post_filter.public_shares)]
        users, posts, times = map(np.concatenate, zip(*parts, strict=True))
        (live,) = self._window.is_live[posts].nonzero()
        order = live[np.argsort(-times[live], kind="stable")]
        return users[order], posts[order], times[order]
