"""What is trending, for everyone alike. Unlike the baseline `trending`, it weighs shares by trust."""

import numpy as np

from simgraph.models.baselines.trending import latest_sharers
from simgraph.models.feed.trend import CREDITED, LAST, TRUSTED, TrendIndexes
from simgraph.models.posts import Context, PostFilter, PostModel, Reason, Scored, put_last
from simgraph.models.settings import FeedSettings, TrendSettings
from simgraph.network.arrays import Numbers

# A list for everyone should move more slowly than the feed's index, whose shortest half-life is 3 minutes.
_SETTINGS = TrendSettings(half_lives=(900, 3_600, 43_200))
# The longer half-lives order what has been quiet for hours.
_WEIGHTS = np.array([1, 0.01, 0.001])
_LEAST_TREND = 1.5  # in credited shares


class Trends(PostModel):
    """Posts by their trend. Those with one trusted share follow, and then those with only untrusted ones."""

    serves_cold_start = takes_page_rules = True

    def __init__(self, context: Context) -> None:
        self._context, self._indexes = context, TrendIndexes(context, _SETTINGS)

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        window, trend = self._context.window, self._indexes.current(settings)
        posts = window.live_posts()
        posts = posts[trend.rows[:, CREDITED][posts] > 0]
        if not settings.replies:
            posts = posts[~trend.is_unshared_reply(posts)]
        rows = trend.rows.take(posts, axis=0)
        halvings = np.maximum(window.now - rows[:, LAST, None], 0) / _SETTINGS.half_lives
        heat = (rows[:, :3] * np.exp2(-halvings)) @ _WEIGHTS + 1e-9 * rows[:, CREDITED] / (1 + halvings[:, 0])
        heat, _ = put_last(heat, rows[:, TRUSTED] < settings.least_backing)
        heat, floor = put_last(heat, rows[:, CREDITED] < _LEAST_TREND)
        return Scored(posts, heat, floor=floor)

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        """Name the last sharers, but not the author or anyone who would gain reach by being named."""
        sharers, authors = self._context.window.sharers, self._context.network.author
        trust, found = self._indexes.current(settings).standings.trust, []
        for post in posts.tolist():
            users = sharers.keys(post)
            is_named = (trust[users] >= settings.least_backing) & (users != authors[post])
            found.append(latest_sharers(post_filter, post, users[is_named]))
        return found
