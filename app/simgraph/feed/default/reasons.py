"""Names the accounts behind the feed's items: those of the signal that names each item's source."""

from collections import defaultdict

import numpy as np

from simgraph.feed.default import signals
from simgraph.feed.default.candidates import Candidates
from simgraph.feed.default.circles import Circle, Circles
from simgraph.feed.default.standing import Standing
from simgraph.feed.model import Context, Reader
from simgraph.feed.reasons import accounts_behind
from simgraph.feed.simgraph import SimGraph
from simgraph.network.arrays import Numbers, grown
from simgraph.network.rows import Rows

_NO_REASON = signals.column_of(signals.FRESHNESS)


class Reasons:
    def __init__(self, context: Context, standing: Standing) -> None:
        self._context, self._standing, self._simgraph = context, standing, SimGraph(context)
        self._leads: Numbers = np.zeros(0, np.int32)  # scratch space, by post

    def of(self, reader: Reader, posts: Numbers, candidates: Candidates) -> list[list[int]]:
        self._leads = leads = grown(self._leads, len(self._context.network.at))
        leads[posts] = _NO_REASON
        leads[candidates.posts] = candidates.leads
        places_by_lead = defaultdict(list)
        for place, lead in enumerate(leads.take(posts).tolist()):
            places_by_lead[lead].append(place)
        reasons: list[list[int]] = [[] for _ in range(len(posts))]
        for lead, places in places_by_lead.items():
            found = self._behind(reader, posts.take(places), signals.SIGNAL_OF[lead], candidates.circles)
            for place, accounts in zip(places, found, strict=False):
                reasons[place] = accounts
        return reasons

    def _behind(
        self, reader: Reader, posts: Numbers, signal: signals.Signal, circles: Circles
    ) -> list[list[int]]:
        if signal is signals.PROPAGATION:
            return self._simgraph.because(reader, posts)
        if not signal.circle:
            return []
        if signal.act == "written":
            authors = self._context.network.author.take(posts)
            named = reader.may_hear_of(authors).tolist()
            return [[author] * is_named for author, is_named in zip(authors.tolist(), named, strict=True)]
        sharers = self._holders(reader, posts, getattr(circles, signal.circle), self._context.window.shared)
        return self._lenders(reader, sharers, circles.followees) if signal.circle == "borrowed" else sharers

    def _lenders(self, reader: Reader, sharers: list[list[int]], followees: Circle) -> list[list[int]]:
        """For each post, the followees to whom its strongest sharer is similar."""
        strongest = np.array([accounts[0] for accounts in sharers if accounts], np.int32)
        lenders = iter(self._holders(reader, strongest, followees, self._context.scores.graph.influencers))
        return [next(lenders) if accounts else [] for accounts in sharers]

    def _holders(self, reader: Reader, keys: Numbers, circle: Circle, rows: Rows) -> list[list[int]]:
        """Between equals the older account goes first, and not the one that was numbered first."""
        order = self._standing.since.take(circle.accounts).argsort()
        strengths = circle.weights.take(order).astype(np.float32).astype(np.float64)
        return accounts_behind(reader, keys, circle.accounts.take(order), strengths, rows)
