"""The one way from a request for posts to a page, for the server, the CLI, training and evaluation.

candidates → features → blend → ranker     the model's `score`; a baseline has steps of its own
→ filter and order → page rules            `Pipeline.rank`
→ reasons                                  `Pipeline.items`
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, with_config
from pydantic.config import JsonDict
from typing_extensions import TypedDict

from simgraph.compiled import kernel
from simgraph.engine.page_rules import exploring, one_per_story, with_authors_spread, with_trial
from simgraph.models.posts import Context, PostFilter, PostModel, Scored
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Longs, top_k
from simgraph.network.network import NONE

_SPARE_POSTS = 50
_EXAMPLE: JsonDict = {"post": "p7", "score": 0.0042, "source": "simgraph", "because": ["u2", "u9"]}


@with_config(ConfigDict(json_schema_extra={"examples": [_EXAMPLE]}))
class Item(TypedDict):
    post: str
    score: Annotated[float, Field(description="Comparable within one ranking.")]
    source: Annotated[
        str, Field(description="What brought the post in, such as simgraph, following or trending.")
    ]
    because: Annotated[list[str], Field(description="Up to three accounts behind it.")]


class FeedRequest(NamedTuple):
    """A request for one user's ranking."""

    post_filter: PostFilter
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

    def rank(self, request: FeedRequest) -> Scored:
        """Give the reader's best posts in order, looking deeper if the page rules leave too few."""
        context, model, settings = self
        post_filter, depth, explore, enough, shuffle = request
        # The rule for authors moves posts down, and needs others to take their places.
        pool = max(depth, (enough or depth) + _SPARE_POSTS) if model.takes_page_rules else depth
        pool = max(pool, settings.explore_depth) if explore else pool
        while True:
            scored = model.score(post_filter, pool, settings)
            ordered = best_allowed(context, post_filter, scored, pool, shuffle)
            is_whole = len(ordered.posts) < pool or pool >= settings.max_depth
            page = self.apply_page_rules(request, ordered, is_whole=is_whole)
            if is_whole or len(page.posts) >= (enough or depth):
                return page if len(page.posts) <= depth else page.part(slice(depth))
            pool *= 4

    def apply_page_rules(self, request: FeedRequest, ranking: Scored, *, is_whole: bool = True) -> Scored:
        """Explore, keep one post of each story, spread each author's posts, and place the post on trial."""
        context, model, settings = self
        if request.explore:
            ranking = exploring(context, request.post_filter.user, ranking, request.explore, settings)
        if self.keeps_one_per_story:
            ranking = one_per_story(context, ranking)
        if model.takes_page_rules:
            most = settings.max_per_author
            ranking = with_authors_spread(context, ranking, most, request.depth, is_whole=is_whole)
        return ranking if ranking.trial == NONE else with_trial(ranking, settings.trial_place)

    def items(self, post_filter: PostFilter, ranking: Scored) -> list[Item]:
        """Give each post its reason, in the ids that users know."""
        network, (posts, scores, reasons_for, *_) = self.context.network, ranking
        reasons = reasons_for(posts) if reasons_for else self.model.reasons(post_filter, posts, self.settings)
        rows, name = (
            zip(network.posts.named(posts), scores.tolist(), reasons, strict=True),
            network.users.__getitem__,
        )
        return [
            {"post": post, "score": score, "source": source, "because": list(map(name, accounts))}
            for post, score, (source, accounts) in rows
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
