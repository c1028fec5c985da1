"""The propagated scores of all live posts."""

from operator import attrgetter

import numpy as np
from cachetools import FIFOCache

from simgraph.models.propagation import reading
from simgraph.models.propagation.graph import InfluenceGraph
from simgraph.models.propagation.push import Residuals, workspace
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.models.propagation.sweeps import sweep
from simgraph.network.arrays import Flags, Floats, Numbers, grown
from simgraph.network.rows import RowArrays, Rows
from simgraph.network.window import Window


class Scores:
    """The scores above the threshold, stored by user and completed when they are read.

    A score that is read is within ρ² · threshold / (1 − ρ) of the exact one, where ρ ≤ 0.91 is
    `graph.contraction()`. Residuals are kept for the posts shared last; any other post is solved anew.
    """

    def __init__(self, graph: InfluenceGraph, window: Window, settings: PropagationSettings) -> None:
        self.graph, self.settings, self._window = graph, settings, window
        self.stored = Rows()
        self.touched: Flags = np.zeros(0, np.bool_)  # whose stored scores changed; the PROB writer resets it
        self._holders: dict[int, bytearray] = {}
        # A post is taken out for each push and put back after it, so the first in is the least recently used.
        self._residuals: FIFOCache[int, Residuals] = FIFOCache(0)
        self._work = workspace(0)
        self._sums, self._met = np.zeros(0), np.empty(0, np.int32)

    def reserve(self, users: int, posts: int) -> None:
        if (size := self.settings.residual_cache_bytes(users)) > self._residuals.maxsize:
            held, self._residuals = self._residuals, FIFOCache(size, attrgetter("nbytes"))
            self._residuals.update(held)
        self.graph.reserve(users)
        self.stored.reserve(users)
        self.touched = grown(self.touched, users)
        if users > len(self._work[0]):
            self._work = workspace(users)
        if posts >= len(self._sums):
            self._sums, self._met = np.zeros(posts + 1), np.empty(posts + 1, np.int32)

    def add_sharers(self, post: int, sharers: Numbers) -> None:
        """Propagate shares that the window has and these scores do not."""
        if (residuals := self._residuals.pop(post, None)) is None:
            self.solve(post)
        else:
            self._push(post, residuals, sharers, np.fmin(1 - self.stored.column(sharers, post), 1))

    def solve(self, post: int) -> None:
        """Solve a post from nothing, as an undoing or a new graph requires."""
        self.drop(post)
        sharers = self._window.sharers.keys(post)
        if not len(sharers):
            return
        solver = self.settings.solver
        if solver == "push":
            self._push(post, Residuals(), sharers, np.ones(len(sharers)))
            return
        scores = sweep(
            self.graph.influencers.arrays,
            self.graph.influenced.arrays,
            sharers,
            self.settings.threshold(len(sharers)),
            solver != "jacobi",
            self.settings.omega if solver == "sor" else 1.0,
        )
        users = np.flatnonzero(scores > 0).astype(np.int32)
        self._store(post, users, scores[users])

    def drop(self, post: int) -> None:
        """Forget a post's scores and residuals."""
        holders = self.holders(post)
        self.stored.remove_column(holders, post)
        self.touched[holders] = True
        self._holders.pop(post, None)
        self._residuals.pop(post, None)

    def holders(self, post: int) -> Numbers:
        """List the users with a stored score for the post. Readers up to two hops from them see it."""
        return np.frombuffer(self._holders.get(post, b""), np.int32).copy()

    def of_user(self, user: int) -> tuple[Numbers, Floats]:
        """Give every post that reaches the user, with its score; the user's own shares are not held at 1."""
        if self.settings.beta == 0:  # nothing was held back
            return self.stored.keys(user).copy(), self.stored.values(user).copy()
        return reading.scores_of(user, *self._read_arrays(), self._sums, self._met)

    def carried(self, user: int, posts: Numbers) -> Floats:
        """Give a (posts, neighbours) array whose rows sum to the user's scores."""
        return reading.carried(user, posts, *self._read_arrays(), self._sums)

    def of_post(self, post: int) -> Floats:
        """Give every user's score, as `of_user` gives it, with the sharers at 1."""
        users = self.holders(post)
        scores = np.zeros(self.graph.influenced.count)
        scores[users] = self.stored.column(users, post)
        for _ in range(2):
            scores = reading.passed_on(scores, self.graph.influenced.arrays)
            scores[self._window.sharers.keys(post)] = 1
        return scores

    def _read_arrays(self) -> tuple[RowArrays, RowArrays, RowArrays]:
        return self.graph.influencers.arrays, self.stored.arrays, self._window.shared.arrays

    def _push(self, post: int, residuals: Residuals, sharers: Numbers, rises: Floats) -> None:
        threshold = self.settings.threshold(self._window.sharers.size(post))
        self._store(
            post, *residuals.push(self.graph.influenced.arrays, sharers, rises, threshold, self._work)
        )
        if residuals.nbytes <= self._residuals.maxsize:
            self._residuals[post] = residuals

    def _store(self, post: int, users: Numbers, changes: Floats) -> None:
        self.touched.put(users, True)
        newcomers = self.stored.add_to_column(users, post, changes)
        self._holders.setdefault(post, bytearray()).extend(newcomers.data)
