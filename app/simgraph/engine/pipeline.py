"""The one way from a request for posts to a page, for the server, the CLI, training and evaluation.

candidates → features → blend → ranker     the model's `score`; a baseline has steps of its own
→ filter and order → page rules            `Pipeline.rank`
→ reasons                                  `Pipeline.items`
"""

from typing import Annotated, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, with_config
from pydantic.config import JsonDict

from simgraph.compiled import kernel
from simgraph.engine.filter import Filter
from simgraph.engine.page_rules import (
    exploring,
    one_per_story,
    pinned_now,
    with_authors_spread,
    with_pinned,
    with_trial,
)
from simgraph.engine.wording import sentence_for
from simgraph.models.boosts import Boosted
from simgraph.models.posts import Context, PostFilter, PostModel, Reason, Scored
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Longs, top_k
from simgraph.network.network import NONE

_SPARE_POSTS = 50
_EXAMPLE: JsonDict = {
    "post": "p7",
    "score": 0.0042,
    "source": "simgraph",
    "because": ["u2", "u9"],
    "reason": "Shared by @harbour and @lighthouse, whose taste is like yours.",
}


@with_config(ConfigDict(json_schema_extra={"examples": [_EXAMPLE]}))
class Item(TypedDict):
    post: str
    score: Annotated[float, Field(description="Comparable within one ranking.")]
    source: Annotated[
        str, Field(description="Its strongest signal, such as simgraph, following or trending.")
    ]
    because: Annotated[list[str], Field(description="Up to three accounts behind it.")]
    reason: Annotated[str, Field(description="The same as a sentence for the reader, in plain text.")]


class Page(TypedDict):
    items: list[Item]
    cursor: Annotated[
        str | None, Field(description="Gives the next page of the same ranking; null on the last.")
    ]
    caught_up: Annotated[bool, Field(description="This page and the rest hold only filler, or nothing.")]


class FeedRequest(NamedTuple):
    """A request for one user's ranking."""

    post_filter: Filter
    depth: int  # how many posts to rank
    explore: float = 0  # how much to favour other bubbles, from 0 to 1
    enough: int | None = None  # how many of them must be left after the page rules, if fewer will do
    shuffle: int | None = None  # 64 random bits that order ties, for an evaluation


class Pipeline(NamedTuple):
    """A model and the settings that it is served with."""

    context: Context
    model: PostModel
    settings: FeedSettings

    @property
    def keeps_one_per_story(self) -> bool:
        return self.model.takes_page_rules and self.settings.one_per_story

    @property
    def caps_authors(self) -> bool:
        return self.model.takes_page_rules or self.settings.caps_every_model

    @property
    def most_per_author(self) -> int:
        """How many of any ten places one author may have."""
        return self.settings.max_per_author if self.caps_authors else 10

    def rank(self, request: FeedRequest) -> Scored:
        """Give the reader's best posts in order, looking deeper if the page rules leave too few."""
        context, model, settings = self
        post_filter, depth, explore, enough, shuffle = request
        # The rule for authors moves posts down, and needs others to take their places.
        pool = max(depth, (enough or depth) + _SPARE_POSTS) if self.caps_authors else depth
        pool = max(pool, settings.explore_depth) if explore or settings.followed_share is not None else pool
        while True:
            scored = model.score(post_filter, pool, settings)
            if not model.takes_page_rules and len((boosted := Boosted(context, settings.boosts)).posts):
                scored = scored._replace(scores=scored.scores * boosted.of(scored.posts))
            ordered = best_allowed(context, post_filter, scored, pool, shuffle)
            is_whole = len(ordered.posts) < pool or pool >= settings.max_depth
            page = self.apply_page_rules(request, ordered, is_whole=is_whole)
            if is_whole or len(page.posts) >= (enough or depth):
                return page if len(page.posts) <= depth else page.part(slice(depth))
            pool *= 4

    def apply_page_rules(self, request: FeedRequest, ranking: Scored, *, is_whole: bool = True) -> Scored:
        """Explore, keep one post of each story, spread the authors, and place the trial and the pins."""
        (context, _, settings), post_filter = self, request.post_filter
        if request.explore:
            ranking = exploring(context, post_filter.user, ranking, request.explore, settings)
        if self.keeps_one_per_story:
            ranking = one_per_story(context, ranking)
        if self.caps_authors or settings.followed_share is not None:
            rules = self.most_per_author, settings.followed_share
            ranking = with_authors_spread(
                context, post_filter.user, ranking, *rules, request.depth, is_whole=is_whole
            )
        if ranking.trial != NONE:
            ranking = with_trial(ranking, settings.trial_place)
        if settings.pinned:
            pinned = pinned_now(context, settings)
            ranking = with_pinned(ranking, pinned[post_filter.may_see(pinned)])
        return ranking

    def items(self, post_filter: PostFilter, ranking: Scored) -> list[Item]:
        """Give each post its reason, in the ids that users know."""
        network, (posts, scores, reasons_for, *_) = self.context.network, ranking
        reasons = reasons_for(posts) if reasons_for else self.model.reasons(post_filter, posts, self.settings)
        if self.settings.pinned:
            for place in np.flatnonzero(np.isin(posts, pinned_now(self.context, self.settings))).tolist():
                reasons[place] = Reason("pinned", [])
        name, user = network.users.__getitem__, post_filter.user
        return [
            {
                "post": network.posts[post],
                "score": score,
                "source": reason.source,
                "because": list(map(name, reason.accounts)),
                "reason": sentence_for(network, user, post, reason),
            }
            for post, score, reason in zip(posts.tolist(), scores.tolist(), reasons, strict=True)
        ]

    def page(self, request: FeedRequest) -> list[Item]:
        """Rank the posts, and give each its id and reason."""
        return self.items(request.post_filter, self.rank(request))


def best_allowed(
    context: Context, post_filter: PostFilter, scored: Scored, depth: int, shuffle: int | None = None
) -> Scored:
    """Order the best `depth` posts that the reader may see. Ties go to the newer, unless shuffled."""
    posts = scored.posts
    # Sums differ in their last digits with the order of their terms; that must not decide a tie.
    keys = scored.scores.astype(np.float32)
    # The filter seldom removes much, so try it on the best few before paying for all.
    places = top_k(keys, depth + depth // 4 + 16)
    allowed = places[post_filter.may_see(posts[places])]
    if len(allowed) < depth and len(places) < len(posts):
        allowed = np.flatnonzero(post_filter.may_see(posts))
        allowed = allowed[top_k(keys[allowed], depth)]
    order = allowed.take(np.argsort(-keys.take(allowed)))
    # Sorting by three keys costs far more, so only the ties get that.
    if len(tied := _tied(keys.take(order))):
        places = order.take(tied)
        chosen = posts.take(places)
        fingerprints = context.window.fingerprints.take(chosen)
        ties = -context.network.at.take(chosen) if shuffle is None else fingerprints * np.uint64(shuffle | 1)
        order[tied] = places.take(np.lexsort((fingerprints, ties, -keys.take(places))))
    return scored.part(order[:depth])


@kernel
def _tied(keys: NDArray[np.float32]) -> Longs:
    """Give the places in a sorted (posts,) array whose key equals a neighbour's."""
    is_tied = np.zeros(len(keys), np.bool_)
    for i in range(1, len(keys)):
        if keys[i] == keys[i - 1]:
            is_tied[i] = is_tied[i - 1] = True
    return np.flatnonzero(is_tied)
