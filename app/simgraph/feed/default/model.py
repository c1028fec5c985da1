"""The default model: the blend picks a head from the candidates, and a ranker, if any, orders it."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from simgraph.feed.default.candidates import Candidates, Gatherer
from simgraph.feed.default.features import Features, features_of
from simgraph.feed.default.lifts import Lift, lifts_of
from simgraph.feed.default.page import Page
from simgraph.feed.default.ranker import Ranker
from simgraph.feed.default.reasons import Reasons
from simgraph.feed.default.signals import Family
from simgraph.feed.model import Context, Reader, Scored
from simgraph.network.arrays import NO_NUMBERS, Floats, Longs, Numbers

# How many posts the ranker orders. It is the same at every depth, so a short page starts as a long one does.
HEAD = 64


class Draft(NamedTuple):
    """One reader's ranking by the blend. `order` has places among the candidates, best first."""

    candidates: Candidates
    penalties: Floats
    scores: Floats
    order: Longs

    @property
    def head(self) -> Longs:
        return self.order[:HEAD]


class Feed:
    """Assigning `ranker` takes effect at the next request."""

    serves_strangers = True

    def __init__(
        self, context: Context, ranker: Ranker | None = None, without: Collection[Family] = ()
    ) -> None:
        self.ranker, self._context = ranker, context
        self._gatherer, self._page = Gatherer(context, without), Page(context)
        self._reasons = Reasons(context, self._gatherer.trend.standing)
        self._just_scored: tuple[Reader, Candidates] | None = None

    def score(self, reader: Reader, depth: int) -> Scored:
        draft = self.draft(reader, depth)
        self._just_scored = reader, draft.candidates
        return self.ranked(reader, draft, self.ranker, depth)

    def because(self, reader: Reader, posts: Numbers) -> list[list[int]]:
        # A first page asks straight after scoring; a later one has to gather again.
        scored, self._just_scored = self._just_scored, None
        candidates = scored[1] if scored and scored[0] is reader else self._gatherer.gather(reader, 0, posts)
        return self._reasons.of(reader, posts, candidates)

    def lifts(self, reader: Reader, post: int) -> list[Lift]:
        """The signals behind a post's score, strongest first; none for a post that the filter removes."""
        draft = self.draft(reader, HEAD, np.array([post], np.int32))
        (place,) = (draft.candidates.posts == post).nonzero()
        if not len(place):
            return []
        ranker = self.ranker if place[0] in draft.head else None
        adjustments = {
            "show_less": self._page.turned_down(reader.user, draft.candidates.posts[place]),
            "new_accounts": self._page.doubted(draft.candidates)[place],
            "repeated_author": self._repeat_factors(reader, draft, ranker)[place],
        }
        return lifts_of(self.features(reader, draft, place), ranker, adjustments)

    def draft(self, reader: Reader, depth: int, also: Numbers = NO_NUMBERS) -> Draft:
        """Valid until the next draft."""
        candidates = self._gatherer.gather(reader, max(depth, HEAD), also)
        penalties = self._page.penalties(reader.user, candidates)
        scores = self._page.varied(candidates.posts, candidates.blend * penalties)
        return Draft(candidates, penalties, scores, self._page.order(candidates.posts, scores))

    def features(self, reader: Reader, draft: Draft, places: Longs) -> Features:
        features = features_of(self._context, self._gatherer.trend, reader.user, draft.candidates, places)
        if self._gatherer.silenced:
            features[:, self._gatherer.silenced] = 0
        return features

    def ranked(self, reader: Reader, draft: Draft, ranker: Ranker | None, depth: int) -> Scored:
        """The draft's best posts, with the head in the ranker's order and the rest below it."""
        best = draft.order[: max(depth, HEAD)]
        posts, scores = draft.candidates.posts.take(best), draft.scores.take(best)
        if ranker and len(posts):
            head = self._page.varied(posts[:HEAD], self._head_scores(reader, draft, ranker))
            if len(posts) > HEAD:
                scores *= min(1, 0.99 * head.min() / scores[HEAD])
            scores[:HEAD] = head
        return Scored(posts, scores, draft.candidates.sources(best))

    def _head_scores(self, reader: Reader, draft: Draft, ranker: Ranker) -> Floats:
        head = draft.head
        factors = np.exp(ranker.predict(self.features(reader, draft, head)))
        return draft.candidates.blend.take(head) * draft.penalties.take(head) * factors

    def _repeat_factors(self, reader: Reader, draft: Draft, ranker: Ranker | None) -> Floats:
        factors = draft.scores / (draft.candidates.blend * draft.penalties)
        if ranker:
            scores = self._head_scores(reader, draft, ranker)
            factors[draft.head] = self._page.varied(draft.candidates.posts[draft.head], scores) / scores
        return factors
