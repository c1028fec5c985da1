"""The first steps of the feed: a reader's candidates, their features, and their scores by the fixed blend."""

from typing import NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.activity import Activity
from simgraph.models.boosts import Boosted
from simgraph.models.content import Content, Profile
from simgraph.models.feed import signals
from simgraph.models.feed.cosharing import CoShared, co_shared
from simgraph.models.feed.habits import Habits
from simgraph.models.feed.signals import COLUMN, LEAST_BLEND
from simgraph.models.feed.sources import CandidateSources, Trusted, find_sources
from simgraph.models.feed.table import FeatureTable
from simgraph.models.feed.trend import BACKING, CREDITED, LAST, RANKERS_HALF_LIVES, SURGE, Trend, heat_now
from simgraph.models.posts import Context, PostFilter
from simgraph.models.settings import FeedSettings
from simgraph.models.trees import Features
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Flags, Floats, Longs, Numbers, grown, top_k
from simgraph.network.network import NOBODY
from simgraph.network.rows import END, START

_CONTENT, _PROPAGATION = COLUMN[signals.FROM_CONTENT[0]], COLUMN[signals.PROPAGATION]
_HEAT, _FRESHNESS, _BLENDED = COLUMN[signals.HEAT], COLUMN[signals.FRESHNESS], len(signals.BLENDED_AT)
_IS_TIE = np.array([getattr(signal, "is_tie", False) for signal in signals.BLENDED_AT])  # by column
_DECAYING = tuple(COLUMN[signal] for signal in signals.BLENDED if isinstance(signal, signals.Decaying))
_COSHARERS = COLUMN[signals.COSHARERS_TREND]
_LONG_MENTION, _LONG_AFFINITY, _HOURLY_HEAT = map(
    signals.FEATURES.index, ("mentions_you_long", "authors_wrote_long", "heat_medium")
)
_LONG_AGO = 1e9


class Query(NamedTuple):
    """One reader's request, with what the model has chosen for it."""

    post_filter: PostFilter
    settings: FeedSettings
    trend: Trend
    activity: Activity
    is_newcomer: bool  # the user is unknown, or has followed no one and engaged with nothing
    weights: Floats  # of the blended features
    rankers_weights: Floats  # the same without the feed's factors on families or the reader's focus
    boosted: Boosted
    profile: Profile


class ByText(NamedTuple):
    """The live posts that a reader's interest profile finds, and those that mention the reader."""

    alike: Numbers
    overlaps: Floats
    mentioning: Numbers


class Candidates(NamedTuple):
    """Posts that pass the filter. `table[rows]` has their blended features, until the next retrieval."""

    posts: Numbers
    blend: Floats
    leads: Numbers  # the first column of each post's strongest signal
    is_tied: Flags  # the reader follows or has engaged with its author, or follows one of its sharers
    is_held: Flags  # it is neither tied to the reader nor backed, and so comes last
    rows: Longs
    table: Floats
    sources: CandidateSources
    likeness: Floats  # of each post's terms to the reader's interest profile
    co_shared: CoShared

    def is_filler(self, query: Query) -> Flags:
        """Flag the posts that nothing about the reader chose. For a newcomer, trends are no filler."""
        if query.post_filter.only is not None:
            return self.is_held
        is_wanted: Flags = self.is_tied | ((self.leads < _HEAT) & (self.blend >= query.settings.least_wanted))
        if query.is_newcomer:
            is_wanted |= self.leads == _HEAT
        return self.is_held | ~is_wanted


class Retriever:
    """The finder of candidates and their features. Between requests it keeps only scratch space."""

    def __init__(self, context: Context) -> None:
        self._context, self._table = context, FeatureTable(_BLENDED)
        self.content = Content(context.network, context.window)
        self._habits = Habits(context)
        self._by_user: Floats = np.zeros(0)
        self._by_post: Floats = np.zeros(0)

    def retrieve(self, query: Query, at_least: int, also: Numbers = NO_NUMBERS) -> Candidates:
        """Gather the posts of every source and those in `also`, filter them, and blend their features.

        Other live posts fill in if fewer than `at_least` have earned their place.
        """
        context, table, (post_filter, settings, trend, *_) = self._context, self._table, query
        network, window, user = context.network, context.window, post_filter.user
        shunned = post_filter.shunned()
        table.restart(len(network.at), len(window.by_fingerprint))
        self._by_user = grown(self._by_user, len(network.erased))
        self._by_post = grown(self._by_post, len(network.at))
        # Where trust is only age, honest newcomers are too many to cap.
        trust = trend.standings.trust
        trusted = (
            None if trend.standings.basis == "history" else Trusted(trust, float(settings.least_backing))
        )
        sources = find_sources(context, user, query.activity, shunned, trusted, settings, self._by_user)
        evidence = network.author, trust, trend.rows
        for signal in signals.FROM_ACCOUNTS:
            table.add(signal, getattr(sources, signal.accounts), window, settings.time_scales, evidence)
        table.include((trend.best_of_days if query.is_newcomer else trend.hottest).posts)
        if len(also):
            table.include(also[window.is_live[also]])
        if len(query.boosted.posts):
            table.include(query.boosted.posts[query.boosted.factors > 1])
        by_text = self._by_text(query)
        # Propagation reaches thousands of posts faintly: all get their score, and the best become candidates.
        reached, scores = self._propagated(user, shunned, trend)
        table.include(reached[top_k(scores.astype(np.float32), settings.max_propagated)])
        decays = float(window.now), settings.trend.half_lives
        alike = CoShared(
            *co_shared(*sources.cosharers, window.shared.arrays, evidence, *decays, self._by_post)
        )
        worth = (alike.trends @ query.weights[_COSHARERS : _COSHARERS + 3]).astype(np.float32)
        best = top_k(worth, settings.max_co_shared)
        table.include(alike.posts[best[worth[best] > 0]])

        def blended() -> Candidates:
            table.set(reached, scores[:, None], _PROPAGATION)
            table.set(alike.posts, alike.trends, _COSHARERS)
            return self._blended(query, shunned, sources, by_text, alike)

        live = window.live_posts() if post_filter.only is None else post_filter.only
        count = len(table.posts)
        if post_filter.only is None and count >= min(at_least, len(live)):
            found = blended()
            if count == len(live) or len(found.posts) - np.count_nonzero(found.is_held) >= at_least:
                return found
        table.include(trend.hottest.among(live[post_filter.may_see(live)], settings.max_fillers)[0])
        return blended()

    def features(self, query: Query, candidates: Candidates, places: Longs) -> Features:
        """Give the ranker's (places, FEATURES) array. Single precision rounds away the order of sums."""
        network, window, trend = self._context.network, self._context.window, query.trend.rows
        user, settings = query.post_filter.user, query.settings
        posts, times = candidates.posts.take(places), network.share_index()[0].values(user)
        blend, rows = candidates.blend, candidates.rows.take(places)
        if query.rankers_weights is not query.weights:
            blend = (candidates.table @ query.rankers_weights).take(candidates.rows) + LEAST_BLEND
        blended, ignored = candidates.table.take(rows, axis=0).T, np.append(query.post_filter.shunned(), user)
        surges = heat_now(candidates.posts, trend, SURGE, RANKERS_HALF_LIVES[1], float(window.now))
        head = signals.Head(
            network,
            window,
            trend,
            user,
            share_count=len(times) + network.past.share_counts.item(user),
            last_share=max(times.max(initial=window.now - _LONG_AGO), network.past.last_share.item(user)),
            posts=posts,
            authors=network.author.take(posts),
            last_shared=trend[:, LAST][posts],
            likeness=candidates.likeness.take(places),
            is_mention=blended[_LONG_MENTION] > 0,
            hourly_heat=blended[_HOURLY_HEAT],
            affinity=blended[_LONG_AFFINITY],
            lift=self._table.by_row(*candidates.co_shared[:2]).take(rows),
            fit=self._habits.fit_of(posts, candidates.sources, ignored, query.trend),
            surge=surges.take(places),
            all_surges=surges.sum(),
            blend=blend.take(places),
            best_blend=blend.max(initial=0),
        )
        by_column = np.empty((len(signals.FEATURES), len(places)), np.float32)
        by_column[:_BLENDED] = blended
        for column, signal in enumerate(signals.FOR_RANKER, start=_BLENDED):
            by_column[column] = signal.compute(head)
        if settings.without:
            by_column[signals.columns_of(settings.without)] = 0
        return by_column.T

    def _by_text(self, query: Query) -> ByText:
        """Search the live posts' terms, and make the best finds candidates."""
        (post_filter, settings, trend, *_), content = query, self.content
        if not (len(self._context.window.terms) and settings.reads_content):
            return ByText(NO_NUMBERS, NO_FLOATS, NO_NUMBERS)
        alike, overlaps = content.overlaps(query.profile, settings.content)
        found, most = (
            ByText(alike, overlaps, content.mentioning(post_filter.user)),
            settings.content.max_alike,
        )
        # Backing counts, or anyone could take these places by stuffing a post with words.
        worth = overlaps * trend.rows[:, BACKING][alike]
        best = top_k(worth, 4 * most)
        best = best[post_filter.may_see(alike.take(best))]
        self._table.include(alike.take(best[top_k(worth.take(best), most)]))
        if len(found.mentioning):
            self._table.include(found.mentioning)
        return found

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

    def _blended(
        self, query: Query, shunned: Numbers, sources: CandidateSources, by_text: ByText, alike: CoShared
    ) -> Candidates:
        posts, table, trend = self._table.posts, self._table.values, query.trend.rows
        post_filter, settings, is_barred = (
            query.post_filter,
            query.settings,
            self._is_barred_reply(query, posts),
        )
        (rows,) = (post_filter.may_see(posts) & ~is_barred).nonzero()
        posts = posts.take(rows)
        for of_post in signals.OF_POSTS:
            of_post.fill(posts, rows, table[:, COLUMN[of_post] :], self._context, trend, settings)
        likeness = self._table.set_content(*by_text, self._context, settings).take(rows)
        if settings.without:
            table[:, [column for column in signals.columns_of(settings.without) if column < _BLENDED]] = 0
        backing = trend[:, BACKING][posts]
        if len(shunned):
            backing[self._is_brought_only_by(query, shunned, posts)] = 0
        blend, leads, is_tied = _blend(rows, table, query.weights, backing, _IS_TIE)
        is_held = ~is_tied & (backing < settings.least_backing)
        return Candidates(posts, blend, leads, is_tied, is_held, rows, table, sources, likeness, alike)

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
    """Give each post's weighted sum of `table[rows]`, its strongest signal, and whether it is tied.

    Without a tie, its words and being new count only as far as it is backed, and the table is changed so.

    `rows`, `backing` and the results are (candidates,). `table` is (rows in use, blended features), and
    `weights` and `is_tie` are (blended features,).
    """
    blend, leads = np.empty(len(rows)), np.empty(len(rows), np.int32)
    is_tied = np.zeros(len(rows), np.bool_)
    for i in range(len(rows)):
        row = table[rows[i]]
        for k in range(0, _CONTENT, 3):
            is_tied[i] |= is_tie[k] and row[k + 2] > 0
        if not is_tied[i] and backing[i] < 1:
            factor = max(backing[i] ** 4, backing[i] / 1000, 1e-6)
            row[_CONTENT:_PROPAGATION] *= factor
            row[_FRESHNESS : _FRESHNESS + 3] *= factor
        strongest = total = row[_PROPAGATION] * weights[_PROPAGATION]
        leads[i] = _PROPAGATION if strongest > 0 else _FRESHNESS
        for k in _DECAYING:
            part = row[k] * weights[k] + row[k + 1] * weights[k + 1] + row[k + 2] * weights[k + 2]
            total += part
            if part > strongest:
                strongest, leads[i] = part, k
        blend[i] = total + LEAST_BLEND
    return blend, leads, is_tied
