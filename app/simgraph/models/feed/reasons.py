"""What explains the feed: a reason for the reader, and each signal's part for the operator."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.content import interest_in
from simgraph.models.feed import signals
from simgraph.models.feed.retrieval import Candidates, Query
from simgraph.models.feed.signals import COLUMN, Blended, FromAccounts
from simgraph.models.feed.sources import Accounts, CandidateSources
from simgraph.models.posts import Attribution, Context, Nuance, PostFilter, Reason, accounts_behind
from simgraph.models.rules import MEANINGS, Rule
from simgraph.models.settings import FeedSettings
from simgraph.models.simgraph import SimGraph
from simgraph.models.trees import Features, Trees
from simgraph.network.arrays import Floats, Numbers, grown
from simgraph.network.network import NOBODY
from simgraph.network.rows import END, START, RowArrays, Rows

_LEAST_SHARE, _LEAST_CHANGE = 0.001, 0.05
_SHORT_ROW = 8  # longer rows are told apart by their length


class Reasons:
    """The feed's reasons: each post's source, by its strongest signal, and the accounts behind it."""

    def __init__(self, context: Context) -> None:
        self._context, self._simgraph = context, SimGraph(context)
        self._leads: Numbers = np.zeros(0, np.int32)  # scratch space, by post

    def of(self, query: Query, candidates: Candidates, posts: Numbers) -> list[Reason]:
        """Give a reason for each post. One that is not among `candidates` counts as fresh."""
        post_filter, settings, *_ = query
        self._leads = leads = grown(self._leads, len(self._context.network.at))
        leads[posts] = COLUMN[signals.FRESHNESS]
        leads[candidates.posts] = candidates.leads
        places_by_lead = defaultdict(list)
        for place, lead in enumerate(leads.take(posts).tolist()):
            places_by_lead[lead].append(place)
        reasons: dict[int, Reason] = {}
        for lead, places in places_by_lead.items():
            signal, led = signals.BLENDED_AT[lead], posts.take(places)
            if isinstance(signal, FromAccounts):
                nuance: Nuance | None = "borrowed" if signal.accounts == "borrowed" else None
                named = self._behind(query, led, signal, candidates.sources)
                found = [Reason(signal.source, accounts, nuance) for accounts in named]
            elif signal is signals.PROPAGATION:
                found = self._simgraph.reasons(post_filter, led, settings)
            elif signal is signals.MENTIONS:
                found = [Reason("mention", accounts) for accounts in self._authors(post_filter, led)]
            elif signal is signals.LIKENESS:
                found = [Reason("content", [], self._nuance(post_filter.user, post)) for post in led.tolist()]
            else:
                found = [Reason(signal.source, []) for _ in places]
            singles_out = _singles_out(signal, candidates.sources, settings)
            for place, reason in zip(places, found, strict=True):
                reasons[place] = Reason("trending", []) if singles_out and not reason.accounts else reason
        return [reasons[place] for place in range(len(posts))]

    def _nuance(self, user: int, post: int) -> Nuance | None:
        return "interest" if interest_in(self._context.network, user, post) else None

    def _authors(self, post_filter: PostFilter, posts: Numbers) -> list[list[int]]:
        authors = self._context.network.author.take(posts)
        named = zip(
            authors.tolist(), (post_filter.may_hear_of(authors) & (authors != NOBODY)).tolist(), strict=True
        )
        return [[author] if is_named else [] for author, is_named in named]

    def _behind(
        self, query: Query, posts: Numbers, signal: FromAccounts, sources: CandidateSources
    ) -> list[list[int]]:
        post_filter, trust = query.post_filter, query.trend.standings.trust
        if signal.act == "written":
            return self._authors(post_filter, posts)
        if signal.accounts != "borrowed":
            return _holders(
                post_filter, posts, getattr(sources, signal.accounts), post_filter.public_shares, trust
            )
        # Name the followees to whom each post's strongest sharer is similar.
        sharers = _holders(post_filter, posts, sources.borrowed, self._context.window.shared, trust)
        strongest = np.array([accounts[0] for accounts in sharers if accounts], np.int32)
        edges = self._context.scores.graph.influencers
        lenders = iter(_holders(post_filter, strongest, sources.followees, edges, trust))
        return [next(lenders) if accounts else [] for accounts in sharers]


def _holders(
    post_filter: PostFilter, keys: Numbers, accounts: Accounts, rows: Rows, trust: Floats
) -> list[list[int]]:
    """Name the strongest accounts that have each key in their row. Untrusted ones go last."""
    strengths = _strengths(*accounts, trust, rows.arrays)
    return accounts_behind(post_filter, keys, accounts.users, strengths, rows)


@kernel
def _strengths(users: Numbers, weights: Floats, trust: Floats, rows: RowArrays) -> Floats:
    """Weigh accounts by trust, and part equals by their rows' values, whatever the users' numbers.

    `users`, `weights` and the result are parallel. The rest go by user.
    """
    (spans, _, values), strengths = rows, np.empty(len(users))
    for i, user in enumerate(users):
        start, end = spans[user, START], spans[user, END]
        tie = end - start
        for value in values[start : end if end - start <= _SHORT_ROW else start]:
            tie += int(value)
        # That fills the digits that rounding to single precision has freed.
        strengths[i] = np.float32(weights[i] * (trust[user] + 1e-3)) * (1 + tie % 2**27 * 2.0**-52)
    return strengths


def _singles_out(signal: Blended, sources: CandidateSources, settings: FeedSettings) -> bool:
    """Tell whether the signal's source alone would show the reader who shared a post in private."""
    if signal.source == "followees":  # readers know whom they follow, and what each of them may see
        return True
    if isinstance(signal, FromAccounts) and signal.act == "shared":
        return len(getattr(sources, signal.accounts).users) < settings.least_crowd
    return signal is signals.PROPAGATION and len(sources.neighbors.users) < settings.least_crowd


def attributions_of(
    features: Features, weights: Floats, ranker: Trees | None, rules: Mapping[Rule, float]
) -> list[Attribution]:
    """Divide one post's score among its signals and the page rules, leaving out what made no difference."""
    parts = np.zeros(len(features))
    parts[: len(weights)] = features[: len(weights)] * weights
    learned = ranker.contributions(features) if ranker else np.zeros_like(parts)
    starts = list(COLUMN.values())
    shares, factors = (
        np.add.reduceat(parts / (parts.sum() or 1), starts),
        np.exp(np.add.reduceat(learned, starts)),
    )
    found = [
        Attribution(signal=signal.name, meaning=signal.meaning, share=share, factor=factor)
        for signal, share, factor in zip(signals.SIGNALS, shares.tolist(), factors.tolist(), strict=True)
    ]
    found += [
        Attribution(signal=name, meaning=MEANINGS[name], share=0.0, factor=factor)
        for name, factor in rules.items()
    ]
    felt = [one for one in found if one["share"] >= _LEAST_SHARE or abs(one["factor"] - 1) >= _LEAST_CHANGE]
    return sorted(felt, key=lambda one: (-one["share"], -one["factor"]))
