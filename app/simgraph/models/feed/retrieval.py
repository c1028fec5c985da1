"""The first steps of the feed: a reader's candidates, their features, and their scores by the fixed blend."""

from typing import NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.feed import signals
from simgraph.models.feed.signals import COLUMN, decay
from simgraph.models.feed.sources import Accounts, CandidateSources, find_sources
from simgraph.models.feed.trend import IS_RING, LAST, Trend
from simgraph.models.posts import Context, PostFilter
from simgraph.models.settings import FeedSettings, TrendSettings
from simgraph.models.trees import Features
from simgraph.network.arrays import NO_NUMBERS, Flags, Floats, Longs, Numbers, grown, top_k
from simgraph.network.network import NOBODY
from simgraph.network.rows import END, START, RowArrays, Rows

_NEIGHBORS, _PROPAGATION = COLUMN[signals.FROM_ACCOUNTS[0]], COLUMN[signals.PROPAGATION]
_HEAT, _FRESHNESS, _BLENDED = COLUMN[signals.HEAT], COLUMN[signals.FRESHNESS], len(signals.BLENDED_AT)
_LONG_AGO = 1e9


class Candidates(NamedTuple):
    """Posts that pass the filter. `table[rows]` has their blended features, until the next retrieval."""

    posts: Numbers
    blend: Floats
    leads: Numbers  # the column that names each post's source
    is_ring: Flags  # only new accounts share it, and nothing ties it to the reader
    rows: Longs
    table: Floats
    sources: CandidateSources


class Retriever:
    """The finder of candidates and their features. Between requests it keeps only the trend index."""

    def __init__(self, context: Context) -> None:
        self._context, self._table = context, FeatureTable(_BLENDED)
        self._by_user: Floats = np.zeros(0)
        self._trend_settings = TrendSettings()
        self.trend = Trend(context, self._trend_settings)

    def retrieve(
        self,
        post_filter: PostFilter,
        settings: FeedSettings,
        weights: Floats,
        at_least: int,
        also: Numbers = NO_NUMBERS,
    ) -> Candidates:
        """Gather the posts of every source and those in `also`, filter them, and blend their features."""
        network, window, table = self._context.network, self._context.window, self._table
        if settings.trend is not self._trend_settings:  # comparing their values would slow every request
            self._trend_settings = settings.trend
            if settings.trend != self.trend.settings:
                self.trend = Trend(self._context, settings.trend)
        self.trend.catch_up()
        table.restart(len(network.at), len(window.by_fingerprint))
        self._by_user = grown(self._by_user, len(network.erased))
        sources = find_sources(self._context, post_filter.user, settings, self._by_user)
        for signal in signals.FROM_ACCOUNTS:
            accounts, acts = getattr(sources, signal.accounts), getattr(window, signal.act)
            table.add(accounts, acts, float(window.now), settings.time_scales, COLUMN[signal])
        table.include(self.trend.hottest)
        if len(also):
            table.include(also[window.is_live[also]])
        if post_filter.user == NOBODY:
            return self._blended(self._allowed(post_filter, settings, at_least), sources, settings, weights)
        # Propagation reaches thousands of posts faintly: all get their score, and the best become candidates.
        reached, scores = self._context.scores.of_user(post_filter.user)
        table.include(reached[top_k(scores.astype(np.float32), settings.max_propagated)])
        rows = self._allowed(post_filter, settings, at_least)
        table.set(reached, scores, _PROPAGATION)
        return self._blended(rows, sources, settings, weights)

    def features(self, user: int, candidates: Candidates, places: Longs, settings: FeedSettings) -> Features:
        """Give the ranker's (places, FEATURES) array. Single precision rounds away the order of sums."""
        network, window, trend = self._context.network, self._context.window, self.trend.rows
        posts, times = candidates.posts.take(places), network.share_index()[0].values(user)
        head = signals.Head(
            network,
            window,
            trend,
            user,
            share_count=len(times),
            last_share=times.max(initial=window.now - _LONG_AGO),
            posts=posts,
            authors=network.author.take(posts),
            last_shared=trend[:, LAST][posts],
            blend=candidates.blend.take(places),
            best_blend=candidates.blend.max(initial=0),
        )
        by_column = np.empty((len(signals.FEATURES), len(places)), np.float32)
        by_column[:_BLENDED] = candidates.table.take(candidates.rows.take(places), axis=0).T
        for column, signal in enumerate(signals.FOR_RANKER, start=_BLENDED):
            by_column[column] = signal.compute(head)
        if settings.without:
            by_column[signals.columns_of(settings.without)] = 0
        return by_column.T

    def _allowed(self, post_filter: PostFilter, settings: FeedSettings, at_least: int) -> Longs:
        """Give the rows that pass the filter. Other live posts fill in if those are too few."""
        window, table = self._context.window, self._table
        rows: Longs = post_filter.may_see(table.posts).nonzero()[0]
        if len(rows) < at_least and len(table.posts) < len(window.by_fingerprint):
            live = window.live_posts()
            table.include(self.trend.best(live[post_filter.may_see(live)], settings.max_fillers)[0])
            rows = post_filter.may_see(table.posts).nonzero()[0]
        return rows

    def _blended(
        self, rows: Longs, sources: CandidateSources, settings: FeedSettings, weights: Floats
    ) -> Candidates:
        posts, table, trend = self._table.posts.take(rows), self._table.values, self.trend.rows
        for signal in signals.OF_POSTS:
            signal.fill(posts, rows, table[:, COLUMN[signal] :], self._context, trend, settings)
        if settings.without:
            table[:, [column for column in signals.columns_of(settings.without) if column < _BLENDED]] = 0
        return Candidates(posts, *_blend(posts, rows, table, weights, trend), rows, table, sources)


@kernel
def _blend(
    posts: Numbers, rows: Longs, table: Floats, weights: Floats, trend: Floats
) -> tuple[Floats, Numbers, Flags]:
    """Give each post's weighted sum of `table[rows]`, its leading column, and whether it is a ring's.

    `posts`, `rows` and the results are (candidates,). `table` is (rows in use, blended features), `weights`
    is (blended features,) and `trend` is (all posts, RANK + 1).
    """
    blend, leads = np.empty(len(rows)), np.empty(len(rows), np.int32)
    is_ring = np.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        row, personal, general, first = table[rows[i]], 0.0, 1e-12, -1
        for k in range(_PROPAGATION - 3, -1, -3):
            part = row[k] * weights[k] + row[k + 1] * weights[k + 1] + row[k + 2] * weights[k + 2]
            personal += part
            first = k if part > 0 else first
        for k in range(_PROPAGATION + 1, len(weights)):
            general += row[k] * weights[k]
        propagated = row[_PROPAGATION] * weights[_PROPAGATION]
        if first != _NEIGHBORS and propagated > personal + (general if first < 0 else 0.0):
            first = _PROPAGATION
        blend[i] = personal + propagated + general
        leads[i] = first if first >= 0 else _HEAT if row[_HEAT] > 0 else _FRESHNESS
        is_ring[i] = first < 0 and trend[posts[i], IS_RING] > 0
    return blend, leads, is_ring


class FeatureTable:
    """A row of features for each post met in one request. Its cost follows those, not the window."""

    def __init__(self, columns: int) -> None:
        self._row_of: Numbers = np.empty(0, np.int32)  # by post, or -1
        self._posts: Numbers = np.empty(0, np.int32)
        self._values: Floats = np.empty((0, columns))
        self._count = 0

    @property
    def posts(self) -> Numbers:
        return self._posts[: self._count]

    @property
    def values(self) -> Floats:
        return self._values[: self._count]

    def restart(self, posts: int, live_posts: int) -> None:
        """Forget all rows, and make room for a network of this size."""
        self._row_of[self.posts], self._count = -1, 0
        self._row_of = grown(self._row_of, posts, -1)
        self._posts, self._values = grown(self._posts, live_posts), grown(self._values, live_posts)

    def include(self, posts: Numbers) -> None:
        self._count = _include(posts, self._row_of, self._posts, self._values, self._count)

    def set(self, posts: Numbers, values: Floats, column: int) -> None:
        """Set one column for those of the posts that have a row."""
        _set(posts, values, column, self._row_of, self._values)

    def add(
        self, accounts: Accounts, acts: Rows, now: float, scales: tuple[float, float, float], column: int
    ) -> None:
        """Add each account's weight to the posts in its row of `acts`, decayed at each of three scales."""
        if len(accounts.users):
            table = self._row_of, self._posts, self._values
            self._count = _add(
                accounts.users, accounts.weights, acts.arrays, now, scales, column, *table, self._count
            )


@kernel
def _include(new: Numbers, row_of: Numbers, posts: Numbers, values: Floats, count: int) -> int:
    """Give a row of zeros to each new post that has none, and return how many rows there are.

    `row_of` is indexed by post, with -1 for no row. `posts` is (capacity,) and `values` is (capacity,
    features), of which `count` rows are in use.
    """
    for post in new:
        if row_of[post] < 0:
            row_of[post], posts[count] = count, post
            for k in range(values.shape[1]):
                values[count, k] = 0.0
            count += 1
    return count


@kernel
def _set(posts: Numbers, given: Floats, column: int, row_of: Numbers, values: Floats) -> None:
    """Write `given`, parallel to `posts`, to one column of the (capacity, features) array `values`.

    `row_of` is indexed by post. A post without a row is skipped.
    """
    for i in range(len(posts)):
        if row_of[posts[i]] >= 0:
            values[row_of[posts[i]], column] = given[i]


@kernel
def _add(
    users: Numbers,
    weights: Floats,
    acts: RowArrays,
    now: float,
    scales: tuple[float, float, float],
    column: int,
    row_of: Numbers,
    posts: Numbers,
    values: Floats,
    count: int,
) -> int:
    """Add the users' decayed weights to three columns from `column`, and return the count of rows.

    `users` and `weights` are parallel, and `acts` has the rows user → (post, time). The last four arguments
    are as in `_include`.
    """
    spans, keys, times = acts
    for i in range(len(users)):
        start, end = spans[users[i], START], spans[users[i], END]
        count = _include(keys[start:end], row_of, posts, values, count)
        for j in range(start, end):
            for k in range(3):
                values[row_of[keys[j]], column + k] += weights[i] * decay(now - times[j], scales[k])
    return count
