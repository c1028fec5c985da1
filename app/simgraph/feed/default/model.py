"""The default model."""

import numpy as np

from simgraph.feed.default.circles import CircleFinder
from simgraph.feed.default.tally import Tally
from simgraph.feed.default.trend import HALF_LIVES, LAST, Trend
from simgraph.feed.model import SOURCES, Context, Reader, Scored
from simgraph.feed.reasons import accounts_behind
from simgraph.network.arrays import Numbers
from simgraph.network.links import SHOW_LESS
from simgraph.network.network import NOBODY

_SOURCES = ("simgraph", "followees", "followees", "following", "author")
_WEIGHTS = np.outer([10, 1, 3, 2, 5], [1, 0.3, 0.02]).ravel()


class Feed:
    serves_strangers = True

    def __init__(self, context: Context) -> None:
        self._context, self._trend, self._tally = context, Trend(context), Tally(len(_WEIGHTS))

    def score(self, reader: Reader, depth: int) -> Scored:
        network, window, tally = self._context.network, self._context.window, self._tally
        self._trend.catch_up()
        tally.restart(len(network.at), len(window.by_fingerprint))
        circles = CircleFinder(self._context).of(reader.user)
        rows = [window.shared] * 3 + [window.written] * 2
        for k, circle in enumerate([*circles[:3], circles.followees, circles.authors]):
            tally.add(circle, rows[k], window.now, 3 * k)
        tally.include(self._trend.hottest)
        if np.count_nonzero(reader.may_see(tally.posts)) < depth:
            tally.include(window.live_posts())
        posts, trend = tally.posts.copy(), self._trend.rows[tally.posts]
        parts = (tally.table * _WEIGHTS).reshape(-1, 5, 3).sum(axis=2)
        heat = trend[:, :3] * np.exp2((trend[:, [LAST]] - window.now) / HALF_LIVES) @ [1e-3, 1e-4, 1e-5]
        scores = parts.sum(axis=1) + heat + 1e-7 / (1 + (window.now - network.at[posts]) / 3600)
        personal = np.array([SOURCES.index(name) for name in _SOURCES])[(parts > 0).argmax(axis=1)]
        general = np.where(heat > 0, SOURCES.index("trending"), SOURCES.index("fresh"))
        if reader.user != NOBODY:
            _, disliked, times = network.links[SHOW_LESS].entries([reader.user])
            authors = network.author[disliked[window.now - times < 30 * 86_400]]
            scores[np.isin(network.author[posts], authors[authors != NOBODY])] *= 0.01
        return Scored(posts, scores, np.where(parts.any(axis=1), personal, general).astype(np.uint8))

    def because(self, reader: Reader, posts: Numbers) -> list[list[int]]:
        circles = CircleFinder(self._context).of(reader.user)
        accounts, first = np.unique(np.concatenate([c.accounts for c in circles[:3]]), return_index=True)
        return accounts_behind(reader, posts, accounts, -first.astype(float), self._context.window.shared)
