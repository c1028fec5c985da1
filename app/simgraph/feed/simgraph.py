"""The paper's model: the probability that propagation gives each post."""

import numpy as np

from simgraph.feed.model import MOST_REASONS, SOURCES, Context, Reader, Scored
from simgraph.feed.reasons import accounts_behind
from simgraph.network.arrays import Numbers

_SOURCE = SOURCES.index("simgraph")


class SimGraph:
    serves_strangers = False

    def __init__(self, context: Context) -> None:
        self._scores, self._window = context.scores, context.window

    def score(self, reader: Reader, depth: int) -> Scored:
        return Scored(*self._scores.of_user(reader.user), _SOURCE)

    def because(self, reader: Reader, posts: Numbers) -> list[list[int]]:
        """The neighbours who shared the post or, where none did, those through whom it arrived."""
        edges = self._scores.graph.influencers
        neighbors = edges.keys(reader.user)
        reasons = accounts_behind(reader, posts, neighbors, edges.values(reader.user), self._window.shared)
        if indirect := [place for place, accounts in enumerate(reasons) if not accounts]:
            parts = self._scores.carried(reader.user, posts[indirect]) * reader.may_hear_of(neighbors)
            strongest = np.argsort(-parts, axis=1, kind="stable")[:, :MOST_REASONS]
            counts = np.count_nonzero(parts, axis=1).tolist()
            for place, accounts, count in zip(indirect, neighbors[strongest].tolist(), counts, strict=True):
                reasons[place] = accounts[:count]
        return reasons
