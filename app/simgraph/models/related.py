"""More like this: the live posts that have one post's words, or its sharers."""

import numpy as np

from simgraph.models.content import Content
from simgraph.models.feed.trend import BACKING, TrendIndexes
from simgraph.models.posts import Context, PostFilter, PostModel, Reason, Scored, put_last
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Floats, Numbers, top_k
from simgraph.network.events import PUBLIC_SHARES

MOST_SHARERS = 500
_LEAST_LIKENESS = 0.1


class Related:
    """The maker of the model for each post."""

    def __init__(self, context: Context) -> None:
        self._context, self._trends = context, TrendIndexes(context)
        self._content = Content(context.network, context.window)

    def to(self, post: int, settings: FeedSettings, old_retweeters: Numbers = NO_NUMBERS) -> PostModel:
        """Score by the likeness of the words plus that of the sharers. Posts without backing come last.

        A post whose shares have left memory needs its `old_retweeters`.
        """
        trend, source = self._trends.current(settings), np.array([post], np.int32)
        profile = self._content.profile(source, np.ones(1), (), settings.content)
        by_words, by_sharers = (
            self._content.overlaps(profile, settings.content),
            self._co_shared(post, old_retweeters, trend.standings.trust),
        )
        posts, places = np.unique(np.append(by_words[0], by_sharers[0]), return_inverse=True)
        scores = np.bincount(places, np.append(np.tanh(by_words[1]), by_sharers[1]), len(posts)).astype(
            np.float64
        )
        is_kept = (posts != post) & (scores >= _LEAST_LIKENESS)
        if not settings.replies:
            is_kept &= ~trend.is_unshared_reply(posts)
        posts, backing = posts[is_kept], trend.rows[:, BACKING][posts[is_kept]]
        scores, floor = put_last(
            scores[is_kept] * np.maximum(backing, 1e-3), backing < settings.least_backing
        )
        return _Found(Scored(posts, scores, floor=floor))

    def _co_shared(self, post: int, old_retweeters: Numbers, trust: Floats) -> tuple[Numbers, Floats]:
        """Give each live post's cosine with this one over their retweeters, who count by their trust.

        Likes stay out: the list would show what a post's one liker likes.
        """
        network, window = self._context.network, self._context.window
        retweets, sharers = network.links[PUBLIC_SHARES], network.share_index()[1].keys(post)
        times = retweets.column(sharers, post)
        (public,) = ((trust[sharers] > 0) & ~np.isnan(times)).nonzero()
        sharers = np.append(
            sharers[public[top_k(times[public], MOST_SHARERS)]], old_retweeters[trust[old_retweeters] > 0]
        )
        users, theirs, _ = window.shared.entries(sharers)
        is_public = retweets.places(users, theirs) >= 0
        if not is_public.any():
            return NO_NUMBERS, NO_FLOATS
        posts, places = np.unique(theirs[is_public], return_inverse=True)
        common = np.bincount(places, trust[users[is_public]])
        # The offsets keep one account in common from making two posts alike.
        return posts, common / np.sqrt((trust[sharers].sum() + 3) * (window.sharers.sizes(posts) + 3))


class _Found(PostModel):
    serves_cold_start = takes_page_rules = True

    def __init__(self, scored: Scored) -> None:
        self._scored = scored

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        return self._scored

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        return [Reason("related", []) for _ in posts]
