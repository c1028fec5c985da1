"""What makes a page read well: few repeats of an author, and less of what the reader turned down."""

import numpy as np
from numpy.typing import NDArray

from simgraph.compiled import kernel
from simgraph.models.feed.candidates import Candidates
from simgraph.models.posts import Context
from simgraph.network.arrays import Floats, Longs, Numbers, grown
from simgraph.network.links import SHOW_LESS, SHOW_LESS_SECONDS, SNOOZES
from simgraph.network.network import NOBODY

# Each better post by the same author multiplies a score by this, down to the floor.
_REPEAT, _REPEAT_FLOOR = 0.75, 1e-4
# `show_less` multiplies the author's scores by this at first, and wears off evenly on a log scale.
_TURNED_DOWN = 1e-3
_DOUBTFUL = 1e-3


class Page:
    def __init__(self, context: Context) -> None:
        self._network, self._window = context.network, context.window
        self._factors: Floats = np.ones(0)  # by user, left at one

    def penalties(self, user: int, candidates: Candidates) -> Floats:
        penalties = self.doubted(candidates)
        links = self._network.links
        if user != NOBODY and (links[SHOW_LESS].size(user) or links[SNOOZES].size(user)):
            penalties *= self.turned_down(user, candidates.posts)
        return penalties

    def doubted(self, candidates: Candidates) -> Floats:
        return np.where(candidates.is_doubtful, _DOUBTFUL, 1.0)

    def turned_down(self, user: int, posts: Numbers) -> Floats:
        """For each post, the factor that the user's latest `show_less` of its author still amounts to."""
        network = self._network
        show_less, snoozes = network.links[SHOW_LESS], network.links[SNOOZES]
        authors = np.append(network.author[show_less.keys(user)], snoozes.keys(user))
        times = np.append(show_less.values(user), snoozes.values(user))
        authors, times = authors[authors != NOBODY], times[authors != NOBODY]
        strengths = np.clip(1 - (self._window.now - times) / SHOW_LESS_SECONDS, 0, 1)
        factors = self._scratch()
        np.minimum.at(factors, authors, _TURNED_DOWN**strengths)
        found, factors[authors] = factors[network.author[posts]], 1.0
        return found

    def varied(self, posts: Numbers, scores: Floats) -> Floats:
        """The scores with repeated authors discounted."""
        order = self.order(posts, scores)
        return _discount_repeats(order, self._network.author.take(posts), scores, self._scratch())

    def order(self, posts: Numbers, scores: Floats) -> Longs:
        """Places, best first. Ties fall the same way in every process."""
        return _sort_keys(posts, scores, self._window.fingerprints).argsort()

    def _scratch(self) -> Floats:
        self._factors = grown(self._factors, len(self._network.erased), 1)
        return self._factors


@kernel
def _sort_keys(posts: Numbers, scores: Floats, fingerprints: NDArray[np.uint64]) -> Floats:
    keys = np.empty(len(posts))
    for i in range(len(posts)):
        # The fingerprint fills the digits that rounding to single precision has freed.
        keys[i] = -np.float64(np.float32(scores[i])) * (1 + fingerprints[posts[i]] * 2.0**-89)
    return keys


@kernel
def _discount_repeats(order: Longs, authors: Numbers, scores: Floats, factors: Floats) -> Floats:
    discounted = np.empty(len(scores))
    for i in order:
        discounted[i] = scores[i] * factors[authors[i]]
        if authors[i] != NOBODY:
            factors[authors[i]] = max(factors[authors[i]] * _REPEAT, _REPEAT_FLOOR)
    for author in authors:
        factors[author] = 1.0
    return discounted
