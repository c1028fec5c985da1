"""The page rules that move or drop posts, and so need the whole ranking."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.posts import Context, Scored
from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import Flags, Longs, Numbers
from simgraph.network.network import NO_STORY, NOBODY, NONE
from simgraph.network.rows import END, START


def one_per_story(context: Context, ranking: Scored) -> Scored:
    """Keep only the best post of each story."""
    stories = context.network.story.take(ranking.posts)
    if not stories.any():
        return ranking
    kept = stories == NO_STORY
    kept[np.unique(stories, return_index=True)[1]] = True
    return ranking.part(kept)


def exploring(context: Context, user: int, ranking: Scored, explore: float, settings: FeedSettings) -> Scored:
    """Raise each post from another bubble by a multiple of its own score."""
    if (own := context.network.bubble[user]) == NONE:
        return ranking
    post_bubbles = bubbles_of(context, ranking.posts)
    is_outside = (post_bubbles != own) & (post_bubbles != NONE) & (ranking.scores > ranking.floor)
    if not is_outside.any():
        return ranking
    # Measured against this reader's own gap, one value of `explore` does much the same for everyone.
    gap = min(ranking.scores[0] / ranking.scores[is_outside][0], settings.explore_gap)
    scores = ranking.scores * np.where(is_outside, (settings.explore_lead * gap) ** explore, 1)
    return ranking._replace(scores=scores).part(np.argsort(-scores.astype(np.float32), kind="stable"))


def with_authors_spread(
    context: Context,
    user: int,
    ranking: Scored,
    most: int,
    share: float | None,
    depth: int,
    *,
    is_whole: bool,
) -> Scored:
    """Fill `depth` places so that no author has over `most` of any ten, while others are available.

    With a `share`, so many of the places go to authors whom the user follows, while both kinds are available.
    Unless the ranking `is_whole`, it ends where others could only come from beyond it. A post that was moved
    down takes the score of the one before it.
    """
    earned, authors = (
        int(np.count_nonzero(ranking.scores > ranking.floor)),
        context.network.author.take(ranking.posts),
    )
    is_followed = np.zeros(0, np.bool_) if share is None else context.network.follows.has(user, authors)
    spread = ranking.part(_spread(authors, earned, most, depth, is_whole, is_followed, float(share or 0)))
    np.minimum.accumulate(spread.scores, out=spread.scores)
    return spread


@kernel
def _spread(
    authors: Numbers, earned: int, most: int, depth: int, is_whole: bool, is_followed: Flags, share: float
) -> Longs:
    """Choose up to `depth` places of a (posts,) array of authors. Those from `earned` on stay behind.

    `is_followed` is parallel to `authors`, or empty if there is no `share` to keep.
    """
    order, followed = np.arange(len(authors)), 0
    for place in range(min(depth, len(authors))):
        end = earned if place < earned else len(authors)
        chosen = first = _next_under_cap(authors, order, place, place, end, most)
        if first == len(authors) and not is_whole:
            return order[:place]
        if len(is_followed):
            wants_followed = followed + 0.5 <= share * (place + 1)
            while chosen < end and (
                is_followed[order[chosen]] != wants_followed
                or _next_under_cap(authors, order, place, chosen, chosen + 1, most) > chosen
            ):
                chosen += 1
        for i in range(chosen if chosen < end else first if first < end else place, place, -1):
            order[i], order[i - 1] = order[i - 1], order[i]
        followed += len(is_followed) > 0 and is_followed[order[place]]
    return order[:depth]


@kernel
def _next_under_cap(authors: Numbers, order: Longs, place: int, start: int, end: int, most: int) -> int:
    """Find the first of `order[start:end]` whose author may have `place`, or give `end`."""
    refused = NOBODY
    for chosen in range(start, end):
        author = authors[order[chosen]]
        if author == NOBODY:
            return chosen
        if author != refused:
            if is_under_cap(authors, order, place, author, most):
                return chosen
            refused = author
    return end


@kernel
def is_under_cap(authors: Numbers, order: Longs, place: int, author: int, most: int) -> bool:
    """Tell whether the author has fewer than `most` of the nine places of `order` that precede `place`."""
    before = 0
    for i in range(max(place - 9, 0), place):
        before += authors[order[i]] == author
    return before < most


def with_trial(ranking: Scored, place: int) -> Scored:
    """Put the post on trial after `place` others, unless the page is so short that it is shown anyway."""
    others = ranking.part(ranking.posts != ranking.trial)
    if len(others.posts) < place or ranking.trial in ranking.posts[:place]:
        return ranking
    return others.with_inserted(
        place, np.array([ranking.trial], np.int32), others.scores[place - 1], is_filler=True
    )


def pinned_now(context: Context, settings: FeedSettings) -> Numbers:
    """List the known posts whose pins have not ended, in the feed's order."""
    posts = dict.fromkeys(pin.post for pin in settings.pinned if pin.ends > context.window.now)
    return context.network.known_posts(posts)


def with_pinned(ranking: Scored, pinned: Numbers) -> Scored:
    """Put these posts first, with the score of the best."""
    others = ranking.part(~np.isin(ranking.posts, pinned))
    return others.with_inserted(0, pinned, ranking.scores[0] if len(ranking.posts) else 1, is_filler=False)


def bubbles_of(context: Context, posts: Numbers) -> Numbers:
    """Give each live post's bubble: its author's or, without one, that of most of its sharers."""
    network, (spans, sharers, _) = context.network, context.window.sharers.arrays
    return _post_bubbles(posts, network.author, network.bubble, spans, sharers)


def inside_share(post_bubbles: Numbers, own: int) -> float | None:
    """Give the fraction of posts from the bubble `own`, among those that have a bubble."""
    known = post_bubbles[post_bubbles != NONE]
    return float(np.mean(known == own)) if len(known) and own != NONE else None


@kernel
def _post_bubbles(
    posts: Numbers, authors: Numbers, bubbles: Numbers, spans: Longs, sharers: Numbers
) -> Numbers:
    """Give each post's bubble, or NONE, as a (posts,) array.

    `authors` is indexed by post and `bubbles` by user. `spans` (all posts, 3) and `sharers` are the rows post
    → users.
    """
    post_bubbles = np.full(len(posts), NONE, np.int32)
    for i, post in enumerate(posts):
        if authors[post] != NOBODY:
            post_bubbles[i] = bubbles[authors[post]]
        if post_bubbles[i] == NONE:
            theirs = bubbles[sharers[spans[post, START] : spans[post, END]]]
            theirs = np.sort(theirs[theirs != NONE])  # ids only grow, so a count for each id would too
            if len(theirs):
                votes = np.searchsorted(theirs, theirs, side="right") - np.arange(len(theirs))
                post_bubbles[i] = theirs[votes.argmax()]
    return post_bubbles
