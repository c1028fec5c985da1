"""The newcomers' chance: a post without backing is tried on a small sample of readers."""

import hashlib

import numpy as np

from simgraph.models.feed.retrieval import Query
from simgraph.models.feed.trend import BACKING
from simgraph.models.posts import Context
from simgraph.network.network import NOBODY, NONE
from simgraph.units import DAY


def trial_for(context: Context, query: Query) -> int:
    """Choose the post that a reader is tried on, or NONE.

    The readers are drawn anew each day, by a hash, so every server draws the same. Each author takes part
    with their newest post alone, and all share the one place: neither more posts nor more accounts widen it.
    """
    post_filter, settings, trend, *_ = query
    network, window, user = context.network, context.window, post_filter.user
    if user == NOBODY:
        return NONE
    draw = f"{window.now // DAY:.0f} {network.users[user]}"
    digest = hashlib.blake2b(draw.encode(), digest_size=16).digest()
    if int.from_bytes(digest[:8]) >= settings.trial_share * 2**64:
        return NONE
    posts = window.live_posts()
    posts = posts[trend.rows[:, BACKING][posts] < settings.least_backing]
    posts = posts[(network.author[posts] != NOBODY) & (network.parent[posts] == NONE)]
    posts = posts[window.now - network.at[posts] < DAY]
    posts = posts[trend.standings.lowered[network.author[posts]] == 0]
    posts = posts[np.lexsort((window.fingerprints[posts], -network.at[posts]))]
    posts = posts[np.unique(network.author[posts], return_index=True)[1]]
    posts = posts[post_filter.may_see(posts)]
    if not len(posts):
        return NONE
    lots = window.fingerprints[posts] * np.uint64(int.from_bytes(digest[8:]) | 1)
    chance = settings.trial_readers / (settings.trial_share * (len(network.users) - network.erased.sum()))
    return int(posts[lots.argmin()]) if lots.min() < chance * 2**64 else NONE
