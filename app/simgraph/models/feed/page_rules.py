"""The page rules that change scores: few repeats of an author, and less of what was turned down."""

import numpy as np
from numpy.typing import NDArray

from simgraph.compiled import kernel
from simgraph.models.feed.retrieval import Candidates, Query
from simgraph.models.posts import Context
from simgraph.models.rules import Rule
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Floats, Longs, Numbers, grown
from simgraph.network.events import SHOW_LESS, SHOW_LESS_SECONDS, SNOOZES
from simgraph.network.network import NOBODY


class PageRules:
    """The factors by which the page rules change the scores of candidates."""

    def __init__(self, context: Context) -> None:
        self._network, self._window = context.network, context.window
        self._factors: Floats = np.ones(0)  # by user, left at one

    def penalties(self, query: Query, candidates: Candidates) -> dict[Rule, Floats]:
        """Give each candidate's factor under the rules that do not depend on its place, by their names."""
        network, user, penalties = self._network, query.post_filter.user, dict[Rule, Floats]()
        if user != NOBODY and (network.links[SHOW_LESS].size(user) or network.links[SNOOZES].size(user)):
            penalties["show_less"] = self._turned_down(user, candidates.posts, query.settings)
        if (lowered := query.trend.standings.lowered.take(network.author.take(candidates.posts))).any():
            penalties["reported"] = np.where(candidates.is_tied, 1, 1 - lowered)
        if len(query.boosted.posts):
            penalties["boost"] = query.boosted.of(candidates.posts)
        return penalties

    def discount_repeats(self, posts: Numbers, scores: Floats, settings: FeedSettings) -> Floats:
        """Lower each score for every better post by the same author."""
        authors, factors = self._network.author.take(posts), (settings.repeat_factor, settings.repeat_floor)
        return _discount_repeats(self.order(posts, scores), authors, scores, *factors, self._scratch())

    def order(self, posts: Numbers, scores: Floats) -> Longs:
        """Sort the places, best first. Ties fall the same way in every process."""
        return _sort_keys(posts, scores, self._window.fingerprints).argsort()

    def _turned_down(self, user: int, posts: Numbers, settings: FeedSettings) -> Floats:
        """Give for each post what the user's latest `show_less` of its author still amounts to."""
        network = self._network
        show_less, snoozes = network.links[SHOW_LESS], network.links[SNOOZES]
        authors = np.append(network.author[show_less.keys(user)], snoozes.keys(user))
        times = np.append(show_less.values(user), snoozes.values(user))
        authors, times = authors[authors != NOBODY], times[authors != NOBODY]
        strengths = np.clip(1 - (self._window.now - times) / SHOW_LESS_SECONDS, 0, 1)
        factors = self._scratch()
        np.minimum.at(factors, authors, settings.show_less_factor**strengths)
        found, factors[authors] = factors[network.author[posts]], 1.0
        return found

    def _scratch(self) -> Floats:
        self._factors = grown(self._factors, len(self._network.erased), 1)
        return self._factors


@kernel
def _sort_keys(posts: Numbers, scores: Floats, fingerprints: NDArray[np.uint64]) -> Floats:
    """Give each post a key that falls as its score rises, and that no two share.

    `posts`, `scores` and the result are parallel. `fingerprints` is indexed by post.
    """
    keys = np.empty(len(posts))
    for i in range(len(posts)):
        # The fingerprint fills the digits that rounding to single precision has freed.
        keys[i] = -np.float64(np.float32(scores[i])) * (1 + fingerprints[posts[i]] * 2.0**-89)
    return keys


@kernel
def _discount_repeats(
    order: Longs, authors: Numbers, scores: Floats, factor: float, floor: float, factors: Floats
) -> Floats:
    """Multiply each score by `factor` for each earlier place of its author, down to `floor` times.

    `order`, `authors`, `scores` and the result are (posts,). `factors` is indexed by user, is all ones and is
    left so.
    """
    discounted = np.empty(len(scores))
    for i in order:
        discounted[i] = scores[i] * factors[authors[i]]
        if authors[i] != NOBODY:
            factors[authors[i]] = max(factors[authors[i]] * factor, floor)
    for author in authors:
        factors[author] = 1.0
    return discounted
