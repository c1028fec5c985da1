"""The default model: the blend picks a head from the candidates, and a ranker, if any, orders it."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from simgraph.errors import InvalidInputError
from simgraph.models.activity import activity_of
from simgraph.models.boosts import Boosted
from simgraph.models.content import NO_PROFILE, Profile
from simgraph.models.feed import signals
from simgraph.models.feed.page_rules import PageRules
from simgraph.models.feed.reasons import Reasons, attributions_of
from simgraph.models.feed.retrieval import Candidates, Query, Retriever
from simgraph.models.feed.trend import BACKING, TrendIndexes
from simgraph.models.feed.trials import trial_for
from simgraph.models.posts import Breakdown, Context, PostFilter, PostModel, Reason, Scored, put_last
from simgraph.models.rules import Rule
from simgraph.models.settings import FeedSettings, LearnedWeights, Weights
from simgraph.models.trees import Features, Trees
from simgraph.network.arrays import NO_NUMBERS, Floats, Longs, Numbers
from simgraph.network.network import NONE

_LONG_LIKENESS = signals.FEATURES.index("likeness_long")
_LEAST_FACTOR = 1.05


class Ranker:
    """What training learns of one network: the blend's weights, and trees that correct the blend.

    The trees give the logarithm of a factor. They are LightGBM's `text`, which read `features`; there may be
    none.
    """

    def __init__(
        self,
        weights: LearnedWeights,
        text: str = "",
        features: Sequence[str] = (),
        version: int | None = None,
    ) -> None:
        if unknown := [feature for feature in features if feature not in signals.FEATURES]:
            raise InvalidInputError(
                f"The ranker reads {unknown[0]!r}, which this version lacks. Run `simadmin train` again."
            )
        self.weights, self.text, self.features, self.version = weights, text, list(features), version
        self.trees = Trees(text, [signals.FEATURES.index(feature) for feature in features]) if text else None


class PreRanking(NamedTuple):
    """One reader's candidates in the order of the blend. It is valid until the next is made."""

    candidates: Candidates
    penalties: dict[Rule, Floats]
    penalised: Floats  # the blend times the penalties
    discounted: Floats  # and with repeated authors discounted
    scores: Floats  # and with the held posts last
    floor: float  # which parts those from the rest
    order: Longs  # places among the candidates, best first


class Shortlist(NamedTuple):
    """One reader's candidate posts, and the head of them that a ranker orders."""

    candidates: Numbers
    head: Numbers
    features: Features  # of the head
    is_newcomer: bool


class Feed(PostModel):
    """The default post model. A ranker that is assigned to it takes effect at the next request."""

    serves_cold_start = takes_page_rules = True

    def __init__(self, context: Context, ranker: Ranker | None = None) -> None:
        self.ranker, self._context = ranker, context
        self._retriever, self._rules, self._reasons = Retriever(context), PageRules(context), Reasons(context)
        self._trends = TrendIndexes(context)

    @property
    def ranker_version(self) -> int | None:
        return self.ranker.version if self.ranker else None

    def score(self, post_filter: PostFilter, depth: int, settings: FeedSettings) -> Scored:
        """Retrieve and blend, let the ranker order the head, and apply the page rules."""
        query, trees = self._query(post_filter, settings)
        trial = trial_for(self._context, query)
        pre = self._pre_rank(query, depth, NO_NUMBERS if trial == NONE else np.array([trial], np.int32))
        best, head, floor = pre.order[: max(depth, settings.head)], settings.head, pre.floor
        posts, scores = pre.candidates.posts.take(best), pre.scores.take(best)
        if trees and len(posts):
            ranked = self._rules.discount_repeats(posts[:head], self._ranked(query, pre, trees), settings)
            if len(posts) > head:  # the rest keep their order, below the head
                scores *= min(1, 0.99 * ranked.min() / scores[head])
            scores[:head] = ranked
            scores, floor = put_last(scores, pre.candidates.is_held.take(best))
        if trial != NONE and not pre.candidates.is_held[pre.candidates.posts == trial].any():
            trial = NONE  # this reader has a tie to it
        return Scored(
            posts,
            scores,
            partial(self._reasons.of, query, pre.candidates),
            floor,
            trial,
            pre.candidates.is_filler(query).take(best),
        )

    def reasons(self, post_filter: PostFilter, posts: Numbers, settings: FeedSettings) -> list[Reason]:
        query, _ = self._query(post_filter, settings)
        return self._reasons.of(query, self._retriever.retrieve(query, 0, also=posts), posts)

    def break_down(self, post_filter: PostFilter, post: int, settings: FeedSettings) -> Breakdown:
        query, trees = self._query(post_filter, settings)
        pre = self._pre_rank(query, settings.head, also=np.array([post], np.int32))
        found, head = pre.candidates, pre.order[: settings.head]
        (places,) = (found.posts == post).nonzero()
        if not len(places):
            return Breakdown([], ["reply"])
        place, repeats = int(places[0]), pre.discounted / pre.penalised
        if trees:
            ranked = self._ranked(query, pre, trees)
            repeats[head] = self._rules.discount_repeats(found.posts[head], ranked, settings) / ranked
        factors = {rule: float(own[place]) for rule, own in pre.penalties.items()}
        held_back = [rule for rule, factor in factors.items() if factor < 1]
        if found.is_held[place] and not found.is_held.all():
            held_back.insert(0, "untrusted")
        elif not (found.is_held[place] or found.is_tied[place] or query.trend.rows[post, BACKING] == 1):
            held_back.insert(0, "little_trust")
        factors["repeated_author"] = float(repeats[place])
        factors["untrusted"] = float(pre.scores[place] / pre.discounted[place])
        features = self._retriever.features(query, found, places)[0]
        return Breakdown(
            attributions_of(features, query.weights, trees if place in head else None, factors), held_back
        )

    def shortlist(self, post_filter: PostFilter, settings: FeedSettings) -> Shortlist:
        """Give what trees would be given for this reader now."""
        query = self._query(post_filter, settings)[0]
        pre = self._pre_rank(query, 0)
        posts, head = pre.candidates.posts, pre.order[: settings.head]
        features = self._retriever.features(query, pre.candidates, head)
        return Shortlist(posts, posts[head], features, query.is_newcomer)

    def _query(self, post_filter: PostFilter, settings: FeedSettings) -> tuple[Query, Trees | None]:
        """Choose the blend and the trees for this reader."""
        context, user, blends = self._context, post_filter.user, _blends(settings, self.ranker)
        activity = activity_of(context, user, settings.engagement)
        acts = len(activity.posts) + context.network.past.share_counts.item(user)
        is_new = not (acts or context.network.follows.size(user))
        (weights, rankers_weights), profile = blends.for_newcomer if is_new else blends.usual, NO_PROFILE
        if settings.reads_content:
            profile = self._retriever.content.profile_of(user, activity, settings.content)
        if (focus := _focus_factor(profile, acts, settings)) > _LEAST_FACTOR:
            weights = weights.copy()
            # History shows few such readers, so a learned weight must not undo this.
            weights[_LONG_LIKENESS] = max(weights[_LONG_LIKENESS], blends.likeness * focus)
        trend, boosted = self._trends.current(settings), Boosted(context, settings.boosts)
        query = Query(
            post_filter, settings, trend, activity, is_new, weights, rankers_weights, boosted, profile
        )
        return query, self.ranker.trees if self.ranker and not is_new else None

    def _pre_rank(self, query: Query, depth: int, also: Numbers = NO_NUMBERS) -> PreRanking:
        if query.settings.followed_share is not None:  # it looks deep for followees, whom no filler adds
            depth = min(depth, query.settings.depth)
        candidates = self._retriever.retrieve(query, max(depth, query.settings.head), also)
        penalties = self._rules.penalties(query, candidates)
        penalised = reduce(np.multiply, penalties.values(), candidates.blend)
        discounted = self._rules.discount_repeats(candidates.posts, penalised, query.settings)
        scores, floor = put_last(discounted, candidates.is_held)
        order = self._rules.order(candidates.posts, scores)
        return PreRanking(candidates, penalties, penalised, discounted, scores, floor, order)

    def _ranked(self, query: Query, pre: PreRanking, trees: Trees) -> Floats:
        """Score the head by the trees."""
        head = pre.order[: query.settings.head]
        features = self._retriever.features(query, pre.candidates, head)
        return pre.penalised.take(head) * np.exp(trees.predict(features))


def _focus_factor(profile: Profile, acts: int, settings: FeedSettings) -> float:
    """Give the factor on likeness for a reader who has done little, and most of it on one subject.

    Such a reader has chosen that subject, and not the authors who happened to write on it.
    """
    content = settings.content
    return 1 + content.focus_boost * profile.focus**5 / (1 + (acts / content.few_acts) ** 6)


# The weights of the blended features, with and without the factors on their families.
_Blend = tuple[Floats, Floats]


class _Blends(NamedTuple):
    settings: FeedSettings  # kept, so that no others get their id
    usual: _Blend
    for_newcomer: _Blend
    likeness: float  # the settings' own weight at the longest scale, with the factor on its family


# Hashing the settings' values would slow every request.
@cached(LRUCache(1_024), key=lambda settings, ranker: (id(settings), ranker))
def _blends(settings: FeedSettings, ranker: Ranker | None) -> _Blends:
    factors = signals.family_factors(settings)

    def blend(named: Weights) -> _Blend:
        weights = signals.blend_weights(named)
        return weights * factors if settings.family_weights else weights, weights

    weights = ranker.weights if ranker else LearnedWeights.before_training(settings)
    likeness = settings.weights.likeness[-1] * factors[_LONG_LIKENESS]
    return _Blends(settings, blend(weights.usual), blend(weights.for_newcomer(settings)), likeness)
