"""What everyone is sharing now."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.posts import MOST_REASONS, Context, PostFilter, PostModel, Reason, Scored, halved
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Floats, Numbers, top_k
from simgraph.network.rows import END, START, RowArrays


class Trending(PostModel):
    """A count of each post's shares, halving with each half-life. A request reads all live shares."""

    def __init__(self, context: Context, half_life_seconds: float = 900) -> None:
        self._window, self._half_life = context.window, float(half_life_seconds)

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        window = self._window
        posts = window.live_posts()
        return Scored(*_heat(posts, window.sharers.arrays, window.now, self._half_life))

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        sharers = self._window.sharers
        return [latest_sharers(post_filter, post, sharers.keys(post)) for post in posts.tolist()]


def latest_sharers(post_filter: PostFilter, post: int, sharers: Numbers) -> Reason:
    """Give a trending post's reason: the last of these sharers who may be named."""
    times = post_filter.public_shares.column(sharers, post)
    (places,) = (post_filter.may_hear_of(sharers) & ~np.isnan(times)).nonzero()
    places = places[top_k(times[places], MOST_REASONS)]  # spares sorting all of a popular post's sharers
    latest = places[np.argsort(-times[places], kind="stable")[:MOST_REASONS]]
    return Reason("trending", sharers[latest].tolist())


@kernel
def _heat(live: Numbers, sharers: RowArrays, now: float, half_life: float) -> tuple[Numbers, Floats]:
    """Give the live posts that have shares, and the decayed count of each.

    `sharers` has the rows post → (user, time). The results are parallel, and no longer than `live`.
    """
    spans, _, times = sharers
    posts, heats, count = np.empty(len(live), np.int32), np.empty(len(live)), 0
    for post in live:
        heat = 0.0
        for time in times[spans[post, START] : spans[post, END]]:
            heat += halved(now - time, half_life)
        if heat > 0:
            posts[count], heats[count] = post, heat
            count += 1
    return posts[:count], heats[:count]
