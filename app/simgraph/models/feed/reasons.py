"""Names the accounts behind the feed's items: those of the signal that names each item's source."""

from collections import defaultdict

import numpy as np

from simgraph.models.feed import signals
from simgraph.models.feed.candidates import Candidates
from simgraph.models.feed.circles import Circle, Circles
from simgraph.models.feed.standing import Standing
from simgraph.models.posts import Context, Reader, Reason, Source
from simgraph.models.reasons import accounts_behind
from simgraph.models.simgraph import SimGraph
from simgraph.network.arrays import Numbers, grown
from simgraph.network.rows import Rows

_NO_REASON = signals.column_of(signals.FRESHNESS)
# Among fewer accounts than this, "similar users shared it" would point at one of them.
_CROWD = 5


class Reasons:
    def __init__(self, context: Context, standing: Standing) -> None:
        self._context, self._standing, self._simgraph = context, standing, SimGraph(context)
        self._leads: Numbers = np.zeros(0, np.int32)  # scratch space, by post

    def of(self, reader: Reader, posts: Numbers, candidates: Candidates) -> list[Reason]:
        self._leads = leads = grown(self._leads, len(self._context.network.at))
        leads[posts] = _NO_REASON
        leads[candidates.posts] = candidates.leads
        places_by_lead = defaultdict(list)
        for place, lead in enumerate(leads.take(posts).tolist()):
            places_by_lead[lead].append(place)
        reasons: dict[int, Reason] = {}
        for lead, places in places_by_lead.items():
            signal = signals.SIGNAL_OF[lead]
            found = self._behind(reader, posts.take(places), signal, candidates.circles)
            unnamed: Source = "trending" if _singles_out(signal, candidates.circles) else signal.source
            for place, accounts in zip(places, found, strict=True):
                reasons[place] = Reason(signal.source if accounts else unnamed, accounts)
        return [reasons[place] for place in range(len(posts))]

    def _behind(
        self, reader: Reader, posts: Numbers, signal: signals.Signal, circles: Circles
    ) -> list[list[int]]:
        if signal is signals.PROPAGATION:
            return [reason.accounts for reason in self._simgraph.reasons(reader, posts)]
        if not signal.circle:
            return [[] for _ in range(len(posts))]
        if signal.act == "written":
            authors = self._context.network.author.take(posts)
            named = reader.may_hear_of(authors).tolist()
            return [[author] * is_named for author, is_named in zip(authors.tolist(), named, strict=True)]
        if signal.circle == "borrowed":
            sharers = self._holders(reader, posts, circles.borrowed, self._context.window.shared)
            return self._lenders(reader, sharers, circles.followees)
        return self._holders(reader, posts, getattr(circles, signal.circle), reader.public_shares)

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


def _singles_out(signal: signals.Signal, circles: Circles) -> bool:
    """Whether the signal's source alone would tell the reader who shared a post in private."""
    if signal.source == "followees":  # readers know whom they follow, and what each of them may see
        return True
    circle = circles.neighbors if signal is signals.PROPAGATION else getattr(circles, signal.circle, None)
    return circle is not None and signal.act == "shared" and len(circle.accounts) < _CROWD
