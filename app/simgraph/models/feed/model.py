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
from simgraph.models.feed.sources import is_newcomer
from simgraph.models.feed.trend import BACKING
from simgraph.models.feed.trials import trial_for
from simgraph.models.posts import Attribution, Context, PostFilter, PostModel, Reason, Scored, put_last
from simgraph.models.settings import FeedSettings
from simgraph.models.trees import Features, Trees
from simgraph.network.arrays import NO_NUMBERS, Floats, Longs, Numbers
from simgraph.network.network import NONE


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
    scores: Floats  # and with repeated authors discounted, and the held posts last
    floor: float  # which parts those from the rest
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
        self.ranker, self._context = ranker, context
        self._retriever, self._rules, self._reasons = Retriever(context), PageRules(context), Reasons(context)
        self._settings, self._weights = FeedSettings(), dict[str, Floats]()

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        """Retrieve and blend, let the ranker order the head, and apply the page rules."""
        weights, ranker = self._method(post_filter, settings)
        trial = trial_for(self._context, post_filter, self._retriever.use(settings), settings)
        also = NO_NUMBERS if trial == NONE else np.array([trial], np.int32)
        pre = self._pre_rank(post_filter, settings, weights, depth, also)
        best, head, floor = pre.order[: max(depth, settings.head)], settings.head, pre.floor
        posts, scores = pre.candidates.posts.take(best), pre.scores.take(best)
        if ranker and len(posts):
            ranked = self._rules.discount_repeats(
                posts[:head], self._ranked(post_filter, settings, pre, ranker), settings
            )
            if len(posts) > head:  # the rest keep their order, below the head
                scores *= min(1, 0.99 * ranked.min() / scores[head])
            scores[:head] = ranked
            scores, floor = put_last(scores, pre.candidates.is_held.take(best))
        if trial != NONE and not pre.candidates.is_held[pre.candidates.posts == trial].any():
            trial = NONE  # this reader has a tie to it
        reasons = partial(self._reasons_among, post_filter, settings, pre.candidates)
        return Scored(posts, scores, reasons, floor, trial)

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
        head = pre.order[: settings.head]
        discounted = self._rules.discount_repeats(pre.candidates.posts, pre.penalised, settings)
        rules = pre.penalties | {
            "repeated_author": discounted / pre.penalised,
            "untrusted": pre.scores / discounted,
        }
        if ranker:
            ranked = self._ranked(post_filter, settings, pre, ranker)
            rules["repeated_author"][head] = (
                self._rules.discount_repeats(pre.candidates.posts[head], ranked, settings) / ranked
            )
        factors = {name: float(own[place[0]]) for name, own in rules.items()}
        features = self._retriever.features(post_filter.user, pre.candidates, place, settings)
        return attributions_of(features[0], weights, ranker if place[0] in head else None, factors)

    def held_back(self, post_filter: PostFilter, post: int, settings: FeedSettings) -> list[str]:
        weights, _ = self._method(post_filter, settings)
        found = self._retriever.retrieve(post_filter, settings, weights, 0, also=np.array([post], np.int32))
        (place,) = (found.posts == post).nonzero()
        if not len(place):
            return ["reply"]
        penalties = self._rules.penalties(post_filter.user, found, settings)
        rules = [name for name, factors in penalties.items() if factors[place[0]] < 1]
        if found.is_held[place[0]]:
            return rules if found.is_held.all() else ["untrusted", *rules]
        is_backed = found.is_tied[place[0]] or self._retriever.trend.rows[post, BACKING] == 1
        return rules if is_backed else ["little_trust", *rules]

    def shortlist(self, post_filter: PostFilter, settings: FeedSettings) -> Shortlist:
        """Give what a ranker would be given for this reader now."""
        pre = self._pre_rank(post_filter, settings, self._blend_weights(settings)["ranker"], 0)
        posts, head = pre.candidates.posts, pre.order[: settings.head]
        return Shortlist(
            posts, posts[head], self._retriever.features(post_filter.user, pre.candidates, head, settings)
        )

    def _method(self, post_filter: PostFilter, settings: FeedSettings) -> tuple[Floats, Ranker | None]:
        """Choose the blend's weights and the ranker for this reader."""
        if is_newcomer(self._context, post_filter.user):
            return self._blend_weights(settings)["newcomer"], None
        return self._blend_weights(settings)["ranker" if self.ranker else "blend"], self.ranker

    def _blend_weights(self, settings: FeedSettings) -> dict[str, Floats]:
        if settings is not self._settings or not self._weights:
            weights = partial(signals.blend_weights, settings)
            self._settings = settings
            self._weights = {
                "blend": weights(),
                "ranker": weights(freshness=settings.ranker_freshness),
                "newcomer": weights(heat=settings.cold_start_heat, freshness=settings.cold_start_freshness),
            }
        return self._weights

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
        penalised = reduce(np.multiply, penalties.values(), candidates.blend)
        scores, floor = put_last(
            self._rules.discount_repeats(candidates.posts, penalised, settings), candidates.is_held
        )
        return PreRanking(
            candidates, penalties, penalised, scores, floor, self._rules.order(candidates.posts, scores)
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
        return self._reasons.of(post_filter, posts, candidates, settings)
