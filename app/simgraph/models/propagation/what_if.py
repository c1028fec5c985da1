"""The propagation of one post beside the stored scores, which it neither reads nor changes."""

from collections.abc import Iterator

import numpy as np

from simgraph.models.propagation.graph import InfluenceGraph
from simgraph.models.propagation.push import Residuals, workspace
from simgraph.network.arrays import Floats, Numbers, grown

# A finer threshold would make one push hold a server for too long.
_FINEST = 1e-4
_SHARERS_A_STEP = 32
_EDGES_A_STEP = 30_000


class WhatIf:
    """One post's scores under supposed shares.

    Its work yields after each short step, and users may be added to the graph between steps.
    """

    def __init__(self, graph: InfluenceGraph, threshold: float) -> None:
        self._graph, self._threshold = graph, max(threshold, _FINEST)
        self._residuals, self._pushed, self._work = Residuals(), np.zeros(0), workspace(0)
        self.sharers: Numbers = np.empty(0, np.int32)
        self.scores: Floats = np.zeros(graph.influenced.count)  # by user, as `Scores.of_post` gives them

    def share(self, users: Numbers) -> Iterator[None]:
        """Add sharers, and put a new array in `scores`."""
        users = np.setdiff1d(users, self.sharers).astype(np.int32)
        self.sharers = np.append(self.sharers, users)
        for start in range(0, len(users), _SHARERS_A_STEP):
            self._push(users[start : start + _SHARERS_A_STEP])
            yield
        scores = self._pushed
        for _ in range(2):
            passed_on = np.zeros(0)
            for sources, targets, weights in self.edges_from(np.flatnonzero(scores).astype(np.int32)):
                passed_on = grown(passed_on, self._graph.influenced.count)
                np.add.at(passed_on, targets, weights * scores[sources])
                yield
            count = self._graph.influenced.count
            scores = grown(passed_on, count)[:count]
            scores[self.sharers] = 1
        self.scores = scores

    def edges_from(self, users: Numbers) -> Iterator[tuple[Numbers, Numbers, Floats]]:
        """Yield the edges along which these users influence others, a step's worth at a time."""
        influenced = self._graph.influenced
        steps = np.cumsum(influenced.sizes(users)) // _EDGES_A_STEP
        for some in np.split(users, np.flatnonzero(np.diff(steps)) + 1):
            yield influenced.entries(some)

    def _push(self, users: Numbers) -> None:
        influenced = self._graph.influenced
        if influenced.count > len(self._work[0]):
            self._pushed, self._work = grown(self._pushed, influenced.count), workspace(influenced.count)
        moved, changes = self._residuals.push(
            influenced.arrays, users, 1 - self._pushed[users], self._threshold, self._work
        )
        self._pushed[moved] += changes
