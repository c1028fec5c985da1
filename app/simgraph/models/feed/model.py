"""The default model: the blend picks a head from the candidates, and a ranker, if any, orders it."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from simgraph.errors import InvalidInputError
from simgraph.models.feed import signals
from simgraph.models.feed.page_rules import PageRules
from simgraph.models.feed.reasons import Reasons, attributions_of
from simgraph.models.feed.retrieval import Candidates, Retriever
from simgraph.models.posts import Attribution, Context, PostFilter, PostModel, Reason, Scored
from simgraph.models.settings import FeedSettings
from simgraph.models.trees import Features, Trees
from simgraph.network.arrays import NO_NUMBERS, Floats, Longs, Numbers
from simgraph.network.network import NOBODY


class Ranker(Trees):
    """Trees that give the logarithm of the factor by which a post's blend is to be multiplied."""

    def __init__(self, text: str, features: Sequence[str]) -> None:
        if unknown := [feature for feature in features if feature not in signals.FEATURES]:
            raise InvalidInputError(
                f"The ranker reads {unknown[0]!r}, which this version lacks. Run `simadmin train` again."
            )
        self.text, self.features = text, list(features)
        super().__init__(text, [signals.FEATURES.index(feature) for feature in features])


class PreRanking(NamedTuple):
    """One reader's candidates in the order of the blend. It is valid until the next is made."""

    candidates: Candidates
    penalties: dict[str, Floats]
    penalised: Floats  # the blend times the penalties
    scores: Floats  # and with repeated authors discounted
    order: Longs  # places among the candidates, best first


class Shortlist(NamedTuple):
    """One reader's candidate posts, and the head of them that a ranker orders."""

    candidates: Numbers
    head: Numbers
    features: Features  # of the head


class Feed(PostModel):
    """The default post model. A ranker that is assigned to it takes effect at the next request."""

    serves_cold_start = takes_page_rules = True

    def __init__(self, context: Context, ranker: Ranker | None = None) -> None:
        self.ranker = ranker
        self._retriever, self._rules, self._reasons = Retriever(context), PageRules(context), Reasons(context)
        self._settings, self._weights = FeedSettings(), dict[tuple[float, ...], Floats]()

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        """Retrieve and blend, let the ranker order the head, and apply the page rules."""
        weights, ranker = self._method(post_filter, settings)
        pre = self._pre_rank(post_filter, settings, weights, depth)
        best, head = pre.order[: max(depth, settings.head)], settings.head
        posts, scores = pre.candidates.posts.take(best), pre.scores.take(best)
        if ranker and len(posts):
            ranked = self._rules.discount_repeats(
                posts[:head], self._ranked(post_filter, settings, pre, ranker), settings
            )
            if len(posts) > head:  # the rest keep their order, below the head
                scores *= min(1, 0.99 * ranked.min() / scores[head])
            scores[:head] = ranked
        return Scored(posts, scores, partial(self._reasons_among, post_filter, settings, pre.candidates))

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        weights, _ = self._method(post_filter, settings)
        candidates = self._retriever.retrieve(post_filter, settings, weights, 0, also=posts)
        return self._reasons_among(post_filter, settings, candidates, posts)

    def attributions(self, post_filter: PostFilter, post: int, settings: FeedSettings) -> list[Attribution]:
        weights, ranker = self._method(post_filter, settings)
        pre = self._pre_rank(post_filter, settings, weights, settings.head, also=np.array([post], np.int32))
        (place,) = (pre.candidates.posts == post).nonzero()
        if not len(place):  # the filter has removed it
            return []
        head, repeats = pre.order[: settings.head], pre.scores / pre.penalised
        if ranker:
            ranked = self._ranked(post_filter, settings, pre, ranker)
            repeats[head] = (
                self._rules.discount_repeats(pre.candidates.posts[head], ranked, settings) / ranked
            )
        factors = {
            name: float(own[place[0]]) for name, own in (*pre.penalties.items(), ("repeated_author", repeats))
        }
        features = self._retriever.features(post_filter.user, pre.candidates, place, settings)
        return attributions_of(features[0], weights, ranker if place[0] in head else None, factors)

    def shortlist(self, post_filter: PostFilter, settings: FeedSettings) -> Shortlist:
        """Give what a ranker would be given for this reader now."""
        pre = self._pre_rank(
            post_filter, settings, self._blend_weights(settings, settings.ranker_freshness), 0
        )
        posts, head = pre.candidates.posts, pre.order[: settings.head]
        return Shortlist(
            posts, posts[head], self._retriever.features(post_filter.user, pre.candidates, head, settings)
        )

    def _method(self, post_filter: PostFilter, settings: FeedSettings) -> tuple[Floats, Ranker | None]:
        """Choose the blend's weights and the ranker for this reader."""
        if post_filter.user == NOBODY:
            return self._blend_weights(settings, settings.cold_start_freshness), None
        freshness = settings.ranker_freshness if self.ranker else settings.weights.freshness
        return self._blend_weights(settings, freshness), self.ranker

    def _blend_weights(self, settings: FeedSettings, freshness: tuple[float, ...]) -> Floats:
        if settings is not self._settings:
            self._settings, self._weights = settings, {}
        if freshness not in self._weights:
            self._weights[freshness] = signals.blend_weights(settings, freshness)
        return self._weights[freshness]

    def _pre_rank(
        self,
        post_filter: PostFilter,
        settings: FeedSettings,
        weights: Floats,
        depth: int,
        also: Numbers = NO_NUMBERS,
    ) -> PreRanking:
        candidates = self._retriever.retrieve(post_filter, settings, weights, max(depth, settings.head), also)
        penalties = self._rules.penalties(post_filter.user, candidates, settings)
        penalised = candidates.blend * reduce(np.multiply, penalties.values())
        scores = self._rules.discount_repeats(candidates.posts, penalised, settings)
        return PreRanking(
            candidates, penalties, penalised, scores, self._rules.order(candidates.posts, scores)
        )

    def _ranked(
        self, post_filter: PostFilter, settings: FeedSettings, pre: PreRanking, ranker: Ranker
    ) -> Floats:
        """Score the head by the ranker."""
        head = pre.order[: settings.head]
        features = self._retriever.features(post_filter.user, pre.candidates, head, settings)
        return pre.penalised.take(head) * np.exp(ranker.predict(features))

    def _reasons_among(
        self, post_filter: PostFilter, settings: FeedSettings, candidates: Candidates, posts: Numbers
    ) -> list[Reason]:
        return self._reasons.of(post_filter, posts, candidates, self._retriever.trend.trust, settings)
