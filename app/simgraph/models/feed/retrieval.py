"""The first steps of the feed: a reader's candidates, their features, and their scores by the fixed blend."""

from typing import NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.feed import signals
from simgraph.models.feed.signals import COLUMN, decay
from simgraph.models.feed.sources import Accounts, CandidateSources, Trusted, find_sources
from simgraph.models.feed.trend import BACKING, CREDITED, LAST, VOUCHED, Trend
from simgraph.models.posts import Context, PostFilter
from simgraph.models.settings import FeedSettings
from simgraph.models.trees import Features
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Flags, Floats, Longs, Numbers, grown, top_k
from simgraph.network.network import NOBODY
from simgraph.network.rows import END, START, RowArrays
from simgraph.network.window import Window

_NEIGHBORS, _PROPAGATION = COLUMN[signals.FROM_ACCOUNTS[0]], COLUMN[signals.PROPAGATION]
_HEAT, _FRESHNESS, _BLENDED = COLUMN[signals.HEAT], COLUMN[signals.FRESHNESS], len(signals.BLENDED_AT)
_IS_TIE = np.array([getattr(signal, "is_tie", False) for signal in signals.BLENDED_AT])  # by column
_LONG_AGO = 1e9

# Each post's author, each user's trust, and `Trend.rows`.
_Evidence = tuple[Numbers, Floats, Floats]


class Query(NamedTuple):
    """One reader's request, with what the model has chosen for it."""

    post_filter: PostFilter
    settings: FeedSettings
    trend: Trend
    weights: Floats  # of the blended features
    is_newcomer: bool


class Candidates(NamedTuple):
    """Posts that pass the filter. `table[rows]` has their blended features, until the next retrieval."""

    posts: Numbers
    blend: Floats
    leads: Numbers  # the column that names each post's source
    is_tied: Flags  # the reader follows, shares or answers its author, or follows one of its sharers
    is_held: Flags  # it is neither tied to the reader nor backed, and so comes last
    rows: Longs
    table: Floats
    sources: CandidateSources


class Retriever:
    """The finder of candidates and their features. Between requests it keeps only scratch space."""

    def __init__(self, context: Context) -> None:
        self._context, self._table = context, FeatureTable(_BLENDED)
        self._by_user: Floats = np.zeros(0)

    def retrieve(self, query: Query, at_least: int, also: Numbers = NO_NUMBERS) -> Candidates:
        """Gather the posts of every source and those in `also`, filter them, and blend their features.

        Other live posts fill in if fewer than `at_least` have earned their place.
        """
        context, table, (post_filter, settings, trend, *_) = self._context, self._table, query
        network, window, user = context.network, context.window, post_filter.user
        shunned = post_filter.shunned()
        table.restart(len(network.at), len(window.by_fingerprint))
        self._by_user = grown(self._by_user, len(network.erased))
        # Where trust is only age, honest newcomers are too many to cap.
        trust = trend.standings.trust
        trusted = (
            None if trend.standings.basis == "history" else Trusted(trust, float(settings.least_backing))
        )
        sources = find_sources(context, user, shunned, trusted, settings, self._by_user)
        evidence = network.author, trust, trend.rows
        for signal in signals.FROM_ACCOUNTS:
            table.add(signal, getattr(sources, signal.accounts), window, settings.time_scales, evidence)
        table.include((trend.best_of_days if query.is_newcomer else trend.hottest).posts)
        if len(also):
            table.include(also[window.is_live[also]])
        # Propagation reaches thousands of posts faintly: all get their score, and the best become candidates.
        reached, scores = self._propagated(user, shunned, trend)
        table.include(reached[top_k(scores.astype(np.float32), settings.max_propagated)])
        table.set(reached, scores, _PROPAGATION)
        count, live = len(table.posts), window.live_posts()
        if count >= min(at_least, len(live)):
            found = self._blended(query, shunned, sources)
            if count == len(live) or len(found.posts) - np.count_nonzero(found.is_held) >= at_least:
                return found
        table.include(trend.hottest.among(live[post_filter.may_see(live)], settings.max_fillers)[0])
        table.set(reached, scores, _PROPAGATION)
        return self._blended(query, shunned, sources)

    def features(self, query: Query, candidates: Candidates, places: Longs) -> Features:
        """Give the ranker's (places, FEATURES) array. Single precision rounds away the order of sums."""
        network, window, trend = self._context.network, self._context.window, query.trend.rows
        user, settings = query.post_filter.user, query.settings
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

    def _propagated(self, user: int, shunned: Numbers, trend: Trend) -> tuple[Numbers, Floats]:
        """Give the paper's scores, times the share of each post's engagements that is credited.

        A score cannot be taken apart by sharer, so a post that a shunned account shares gets none.
        """
        if user == NOBODY:
            return NO_NUMBERS, NO_FLOATS
        window = self._context.window
        posts, scores = self._context.scores.of_user(user)
        if len(shunned):
            is_kept = ~np.isin(posts, window.shared.entries(shunned)[1])
            posts, scores = posts[is_kept], scores[is_kept]
        _credit(posts, scores, window.sharers.arrays[0], trend.rows)
        return posts, scores

    def _blended(self, query: Query, shunned: Numbers, sources: CandidateSources) -> Candidates:
        posts, table, trend = self._table.posts, self._table.values, query.trend.rows
        post_filter, settings, is_barred = (
            query.post_filter,
            query.settings,
            self._is_barred_reply(query, posts),
        )
        (rows,) = (post_filter.may_see(posts) & ~is_barred).nonzero()
        posts = posts.take(rows)
        for signal in signals.OF_POSTS:
            signal.fill(posts, rows, table[:, COLUMN[signal] :], self._context, trend, settings)
        if settings.without:
            table[:, [column for column in signals.columns_of(settings.without) if column < _BLENDED]] = 0
        backing = trend[:, BACKING][posts]
        if len(shunned):
            backing[self._is_brought_only_by(query, shunned, posts)] = 0
        blend, leads, is_tied = _blend(rows, table, query.weights, backing, _IS_TIE)
        is_held = ~is_tied & (backing < settings.least_backing)
        return Candidates(posts, blend, leads, is_tied, is_held, rows, table, sources)

    def _is_barred_reply(self, query: Query, posts: Numbers) -> Flags:
        """Flag the replies that are no candidates for a user. One counts as following oneself."""
        network, user = self._context.network, query.post_filter.user
        is_barred = query.trend.is_unshared_reply(posts)
        if query.settings.replies:
            is_barred[:] = False
        elif user != NOBODY and is_barred.any():
            replies = posts[is_barred]
            answered = network.author[network.parent[replies]]
            follows_both = network.follows.has(user, network.author[replies])
            is_barred[is_barred] = ~(
                follows_both & (network.follows.has(user, answered) | (answered == user))
            )
        return is_barred

    def _is_brought_only_by(self, query: Query, accounts: Numbers, posts: Numbers) -> Flags:
        """Flag the posts that would be unknown, or without backing, but for these accounts' shares."""
        network, window = self._context.network, self._context.window
        _, theirs, times = window.shared.entries(accounts)
        shared, counts = np.unique(theirs, return_counts=True)
        is_first_seen = np.isin(shared, theirs[~network.is_published[theirs] & (times == network.at[theirs])])
        needs_them = is_first_seen | (
            query.trend.standings.earned[network.author[shared]] < query.settings.least_backing
        )
        return np.isin(posts, shared[needs_them & (counts == window.sharers.sizes(shared))])


@kernel
def _credit(posts: Numbers, scores: Floats, sharer_spans: Longs, trend: Floats) -> None:
    """Multiply each post's score by its credit for each sharer. `sharer_spans` and `trend` go by post."""
    for i, post in enumerate(posts):
        scores[i] *= min(
            trend[post, CREDITED] / max(sharer_spans[post, END] - sharer_spans[post, START], 1), 1.0
        )


@kernel
def _blend(
    rows: Longs, table: Floats, weights: Floats, backing: Floats, is_tie: Flags
) -> tuple[Floats, Numbers, Flags]:
    """Give each post's weighted sum of `table[rows]`, its leading column, and whether it is tied.

    Without a tie, being new counts only as far as a post is backed, and the table is changed to say so.

    `rows`, `backing` and the results are (candidates,). `table` is (rows in use, blended features), and
    `weights` and `is_tie` are (blended features,).
    """
    blend, leads = np.empty(len(rows)), np.empty(len(rows), np.int32)
    is_tied = np.zeros(len(rows), np.bool_)
    for i in range(len(rows)):
        row, personal, general, first = table[rows[i]], 0.0, 1e-12, -1
        for k in range(_PROPAGATION - 3, -1, -3):
            part = row[k] * weights[k] + row[k + 1] * weights[k + 1] + row[k + 2] * weights[k + 2]
            personal += part
            if part > 0:
                first, is_tied[i] = k, is_tied[i] or is_tie[k]
        if not is_tied[i] and backing[i] < 1:
            for k in range(_FRESHNESS, _FRESHNESS + 3):
                row[k] *= max(backing[i] ** 4, backing[i] / 1000, 1e-6)
        for k in range(_PROPAGATION + 1, len(weights)):
            general += row[k] * weights[k]
        propagated = row[_PROPAGATION] * weights[_PROPAGATION]
        if first != _NEIGHBORS and propagated > personal + (general if first < 0 else 0.0):
            first = _PROPAGATION
        blend[i] = personal + propagated + general
        leads[i] = first if first >= 0 else _HEAT if row[_HEAT + 2] > 0 else _FRESHNESS
    return blend, leads, is_tied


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
        self,
        signal: signals.FromAccounts,
        accounts: Accounts,
        window: Window,
        scales: tuple[float, float, float],
        evidence: _Evidence,
    ) -> None:
        """Add each account's weight to the posts that it wrote or shared, decayed at each of three scales."""
        if len(accounts.users):
            acts: RowArrays = getattr(window, signal.act).arrays
            how = signal.act == "shared", signal.is_tie, *evidence, float(window.now), scales, COLUMN[signal]
            table = self._row_of, self._posts, self._values, self._count
            self._count = _add(accounts.users, accounts.weights, acts, *how, *table)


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
    are_shares: bool,
    is_tie: bool,
    authors: Numbers,
    trust: Floats,
    trend: Floats,
    now: float,
    scales: tuple[float, float, float],
    column: int,
    row_of: Numbers,
    posts: Numbers,
    values: Floats,
    count: int,
) -> int:
    """Add the users' decayed weights to three columns from `column`, and return the count of rows.

    `users` and `weights` are parallel, and `acts` has the rows user → (post, time). Sharing one's own post
    counts for nothing, and an account that the reader did not choose counts by its credit. The last four
    arguments are as in `_include`.
    """
    spans, keys, times = acts
    for i, user in enumerate(users):
        start, end = spans[user, START], spans[user, END]
        count = _include(keys[start:end], row_of, posts, values, count)
        own = 1.0 if is_tie else trust[user]
        for j in range(start, end):
            if not (are_shares and authors[keys[j]] == user):
                weight = weights[i] * (own if own == 1 else own + (1 - own) * trend[keys[j], VOUCHED])
                row, age = row_of[keys[j]], now - times[j]
                values[row, column] += weight * decay(age, scales[0])
                values[row, column + 1] += weight * decay(age, scales[1])
                values[row, column + 2] += weight * decay(age, scales[2])
    return count
