"""The default model: the blend picks a head from the candidates, and a ranker, if any, orders it."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from simgraph.models.feed import signals
from simgraph.models.feed.candidates import Candidates, Gatherer
from simgraph.models.feed.features import features_of
from simgraph.models.feed.lifts import Lift, lifts_of
from simgraph.models.feed.page import Page
from simgraph.models.feed.ranker import Ranker
from simgraph.models.feed.reasons import Reasons
from simgraph.models.posts import Context, Reader, Reason, Scored
from simgraph.models.trees import Features
from simgraph.network.arrays import NO_NUMBERS, Floats, Longs, Numbers
from simgraph.network.network import NOBODY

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


class Shortlist(NamedTuple):
    candidates: Numbers
    head: Numbers
    features: Features  # of the head


class Feed:
    """Assigning `ranker` takes effect at the next request."""

    serves_strangers = True

    def __init__(
        self, context: Context, ranker: Ranker | None = None, without: Collection[signals.Family] = ()
    ) -> None:
        self.ranker, self._context = ranker, context
        self._gatherer, self._page = Gatherer(context, without), Page(context)
        self._reasons = Reasons(context, self._gatherer.trend.standing)
        self._just_scored: tuple[Reader, Candidates] | None = None

    def score(self, reader: Reader, depth: int) -> Scored:
        weights, ranker = self._method(reader)
        draft = self._draft(reader, weights, depth)
        self._just_scored = reader, draft.candidates
        best = draft.order[: max(depth, HEAD)]
        posts, scores = draft.candidates.posts.take(best), draft.scores.take(best)
        if ranker and len(posts):
            head = self._page.varied(posts[:HEAD], self._head_scores(reader, draft, ranker))
            if len(posts) > HEAD:  # the rest keep their order, below the head
                scores *= min(1, 0.99 * head.min() / scores[HEAD])
            scores[:HEAD] = head
        return Scored(posts, scores)

    def reasons(self, reader: Reader, posts: Numbers) -> list[Reason]:
        # A first page asks straight after scoring; a later one has to gather again.
        scored, self._just_scored = self._just_scored, None
        if scored and scored[0] is reader:
            return self._reasons.of(reader, posts, scored[1])
        return self._reasons.of(
            reader, posts, self._gatherer.gather(reader, self._method(reader)[0], 0, posts)
        )

    def lifts(self, reader: Reader, post: int) -> list[Lift]:
        """The signals behind a post's score, strongest first; none for a post that the filter removes."""
        weights, ranker = self._method(reader)
        draft = self._draft(reader, weights, HEAD, np.array([post], np.int32))
        (place,) = (draft.candidates.posts == post).nonzero()
        if not len(place):
            return []
        adjustments = {
            "show_less": self._page.turned_down(reader.user, draft.candidates.posts[place]),
            "new_accounts": self._page.doubted(draft.candidates)[place],
            "repeated_author": self._repeat_factors(reader, draft, ranker)[place],
        }
        features = self._features(reader, draft, place)
        return lifts_of(features, weights, ranker if place[0] in draft.head else None, adjustments)

    def shortlist(self, reader: Reader) -> Shortlist:
        """What a ranker would be given for this reader now."""
        draft = self._draft(reader, signals.WEIGHTS_UNDER_RANKER, HEAD)
        posts = draft.candidates.posts
        return Shortlist(posts, posts[draft.head], self._features(reader, draft, draft.head))

    def _method(self, reader: Reader) -> tuple[Floats, Ranker | None]:
        if reader.user == NOBODY:
            return signals.WEIGHTS_FOR_STRANGERS, None
        return signals.WEIGHTS_UNDER_RANKER if self.ranker else signals.WEIGHTS, self.ranker

    def _draft(self, reader: Reader, weights: Floats, depth: int, also: Numbers = NO_NUMBERS) -> Draft:
        """Valid until the next draft."""
        candidates = self._gatherer.gather(reader, weights, max(depth, HEAD), also)
        penalties = self._page.penalties(reader.user, candidates)
        scores = self._page.varied(candidates.posts, candidates.blend * penalties)
        return Draft(candidates, penalties, scores, self._page.order(candidates.posts, scores))

    def _features(self, reader: Reader, draft: Draft, places: Longs) -> Features:
        features = features_of(self._context, self._gatherer.trend, reader.user, draft.candidates, places)
        if self._gatherer.silenced:
            features[:, self._gatherer.silenced] = 0
        return features

    def _head_scores(self, reader: Reader, draft: Draft, ranker: Ranker) -> Floats:
        head = draft.head
        factors = np.exp(ranker.predict(self._features(reader, draft, head)))
        return draft.candidates.blend.take(head) * draft.penalties.take(head) * factors

    def _repeat_factors(self, reader: Reader, draft: Draft, ranker: Ranker | None) -> Floats:
        factors = draft.scores / (draft.candidates.blend * draft.penalties)
        if ranker:
            scores = self._head_scores(reader, draft, ranker)
            factors[draft.head] = self._page.varied(draft.candidates.posts[draft.head], scores) / scores
        return factors
