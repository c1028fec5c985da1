"""Gathers a reader's candidates from every source, and scores them by the fixed blend."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.feed import signals
from simgraph.models.feed.circles import CircleFinder, Circles
from simgraph.models.feed.tally import SCALES, Tally
from simgraph.models.feed.trend import DOUBTFUL, HALF_LIVES, LAST, Trend
from simgraph.models.posts import Context, Reader
from simgraph.network.arrays import NO_NUMBERS, Flags, Floats, Longs, Numbers, top_k
from simgraph.network.network import NOBODY

_MOST_PROPAGATED, _MOST_FILLERS = 100, 10_000
_PROPAGATION, _HEAT, _FRESHNESS = map(
    signals.column_of, (signals.PROPAGATION, signals.HEAT, signals.FRESHNESS)
)
_NEIGHBORS = signals.column_of(signals.OF_CIRCLES[0])
_CIRCLE_COLUMNS = [(signal.circle, signal.act, signals.column_of(signal)) for signal in signals.OF_CIRCLES]


class Candidates(NamedTuple):
    """Posts that pass the filter. `table[rows]` has their blended features, until the next gathering."""

    posts: Numbers
    blend: Floats
    leads: Numbers  # the feature that names each post's source
    is_doubtful: Flags  # only new accounts share it, and nothing ties it to the reader
    rows: Longs
    table: Floats
    circles: Circles


class Gatherer:
    """`without` silences whole families of signals, which shows what they earn."""

    def __init__(self, context: Context, without: Collection[signals.Family] = ()) -> None:
        self._context, self.trend = context, Trend(context)
        self._finder, self._tally = CircleFinder(context), Tally(len(signals.WEIGHTS))
        self.silenced = [k for k, s in enumerate(signals.SIGNAL_OF[:-2]) if s.family in without]

    def gather(
        self, reader: Reader, weights: Floats, at_least: int, also: Numbers = NO_NUMBERS
    ) -> Candidates:
        """Other live posts fill in if the sources yield too few, as they may under a strict filter."""
        network, window, tally = self._context.network, self._context.window, self._tally
        self.trend.catch_up()
        tally.restart(len(network.at), len(window.by_fingerprint))
        circles = self._finder.of(reader.user)
        for circle, act, column in _CIRCLE_COLUMNS:
            tally.add(getattr(circles, circle), getattr(window, act), window.now, column)
        tally.include(self.trend.hottest)
        if len(also):
            tally.include(also[window.is_live[also]])
        propagated = self._propagated(reader)
        (rows,) = reader.may_see(tally.posts).nonzero()
        if len(rows) < at_least and len(tally.posts) < len(window.by_fingerprint):
            live = window.live_posts()
            tally.include(self.trend.best(live[reader.may_see(live)], _MOST_FILLERS)[0])
            (rows,) = reader.may_see(tally.posts).nonzero()
        if propagated:
            tally.note(*propagated, _PROPAGATION)
        return self._blended(rows, circles, weights)

    def _propagated(self, reader: Reader) -> tuple[Numbers, Floats] | None:
        """Propagation reaches thousands of posts faintly: all get their score, the best become candidates."""
        if reader.user == NOBODY:
            return None
        posts, scores = self._context.scores.of_user(reader.user)
        self._tally.include(posts[top_k(scores.astype(np.float32), _MOST_PROPAGATED)])
        return posts, scores

    def _blended(self, rows: Longs, circles: Circles, weights: Floats) -> Candidates:
        posts, table = self._tally.posts.take(rows), self._tally.table
        _describe(
            posts, rows, self.trend.rows, self._context.network.at, float(self._context.window.now), table
        )
        if self.silenced:
            table[:, [column for column in self.silenced if column < table.shape[1]]] = 0
        blend, leads, is_doubtful = _blend(posts, rows, table, weights, self.trend.rows)
        return Candidates(posts, blend, leads, is_doubtful, rows, table, circles)


@kernel
def _describe(posts: Numbers, rows: Longs, trend: Floats, at: Floats, now: float, table: Floats) -> None:
    for i in range(len(posts)):
        post = posts[i]
        quiet, age = max(now - trend[post, LAST], 0.0), max(now - at[post], 0.0)
        for k in range(3):
            heat = trend[post, k] * np.exp2(-min(quiet / HALF_LIVES[k], 100.0))
            # Grows as a root, so that the day's biggest post does not drown what is personal.
            table[rows[i], _HEAT + k] = heat / np.sqrt(1 + heat)
            table[rows[i], _FRESHNESS + k] = (SCALES[k] / (SCALES[k] + age)) ** 2


@kernel
def _blend(
    posts: Numbers, rows: Longs, table: Floats, weights: Floats, trend: Floats
) -> tuple[Floats, Numbers, Flags]:
    """Each post's score, the column that names its source, and whether it is doubtful."""
    blend, columns = np.empty(len(rows)), np.empty(len(rows), np.int32)
    is_doubtful = np.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        row, personal, general, first = table[rows[i]], 0.0, 1e-12, -1
        for k in range(_PROPAGATION - 3, -1, -3):
            part = row[k] * weights[k] + row[k + 1] * weights[k + 1] + row[k + 2] * weights[k + 2]
            personal += part
            first = k if part > 0 else first
        for k in range(_HEAT, len(weights)):
            general += row[k] * weights[k]
        propagated = row[_PROPAGATION] * weights[_PROPAGATION]
        if first != _NEIGHBORS and propagated > personal + (general if first < 0 else 0.0):
            first = _PROPAGATION
        blend[i] = personal + propagated + general
        columns[i] = first if first >= 0 else _HEAT if row[_HEAT] > 0 else _FRESHNESS
        is_doubtful[i] = first < 0 and trend[posts[i], DOUBTFUL] > 0
    return blend, columns, is_doubtful
