"""What keeps a feed from being more of the same: one post of a story, and posts from other bubbles."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.engine.ranking import Ranking
from simgraph.models.posts import Context
from simgraph.network.arrays import Longs, Numbers
from simgraph.network.network import NO_STORY, NOBODY, NONE
from simgraph.network.rows import END, START

# How deep exploring looks: in a closed bubble, the first posts from outside come late.
EXPLORED = 1_000

# With `explore` at 1, the best post from outside leads the best from inside by this factor...
_LEAD = 20.0
# ...unless it suits the reader less by more than this one.
_WIDEST_GAP = 1_000.0


def one_of_each_story(context: Context, ranking: Ranking) -> Ranking:
    stories = context.network.story.take(ranking.posts)
    if not stories.any():
        return ranking
    kept = stories == NO_STORY
    kept[np.unique(stories, return_index=True)[1]] = True
    return ranking.part(kept)


def exploring(context: Context, user: int, ranking: Ranking, explore: float) -> Ranking:
    """Adds the complementary score: for a post from another bubble, a multiple of its own score."""
    own = context.network.bubble[user]
    if not explore or own == NONE:
        return ranking
    homes = bubbles_of(context, ranking.posts)
    is_outside = (homes != own) & (homes != NONE) & (ranking.scores > 0)
    if not is_outside.any():
        return ranking
    # Measured against this reader's own gap, one value of `explore` does much the same for everyone.
    gap = min(ranking.scores[0] / ranking.scores[is_outside][0], _WIDEST_GAP)
    scores = ranking.scores * np.where(is_outside, (_LEAD * gap) ** explore, 1)
    order = np.argsort(-scores.astype(np.float32), kind="stable")
    return Ranking(ranking.posts[order], scores[order])


def bubbles_of(context: Context, posts: Numbers) -> Numbers:
    """A live post comes from its author's bubble or, without one, from that of most of its sharers."""
    if context.network.bubble.max() == NONE:  # and so no kernel has been made ready
        return np.full(len(posts), NONE, np.int32)
    network, (spans, sharers, _) = context.network, context.window.sharers.arrays
    return _homes(posts, network.author, network.bubble, spans, sharers)


def inside_share(homes: Numbers, own: int) -> float | None:
    """Of the posts that come from a bubble at all."""
    known = homes[homes != NONE]
    return float(np.mean(known == own)) if len(known) and own != NONE else None


@kernel
def _homes(posts: Numbers, authors: Numbers, bubbles: Numbers, spans: Longs, sharers: Numbers) -> Numbers:
    homes = np.full(len(posts), NONE, np.int32)
    for i, post in enumerate(posts):
        if authors[post] != NOBODY:
            homes[i] = bubbles[authors[post]]
        if homes[i] == NONE:
            theirs = bubbles[sharers[spans[post, START] : spans[post, END]]]
            votes = np.bincount(theirs[theirs != NONE])
            if len(votes):
                homes[i] = votes.argmax()
    return homes
