"""PROB: each user's best live posts by the paper's model, for whichever sink stores them."""

from collections.abc import Iterable

import numpy as np

from simgraph.engine.filter import Filter
from simgraph.engine.pipeline import best_allowed
from simgraph.engine.state import State
from simgraph.models.posts import Scored
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Flags, Numbers
from simgraph.network.events import Event
from simgraph.network.network import Network

NO_POSTS = Scored(NO_NUMBERS, NO_FLOATS)


def best_posts(
    state: State,
    user: int,
    length: int,
    *,
    among: Flags | None = None,
    beside: Scored = NO_POSTS,
    filtered_by: Network | None = None,
) -> Scored:
    """Rank the user's best posts that pass the filter. What is for followers alone stays out, as groups do.

    A job that solves a few posts at a time passes those as `among`, and the best so far as `beside`.
    A replay knows nothing of moderation, so it passes the whole network as `filtered_by`.
    """
    if not (length and (state.scores.graph.influencers.size(user) or len(beside.posts))):
        return NO_POSTS
    scored = Scored(*state.scores.of_user(user))
    if among is not None:
        posts, scores, *_ = scored.part(among[scored.posts])
        scored = Scored(np.append(beside.posts, posts), np.append(beside.scores, scores))
    post_filter = Filter(filtered_by or state.network, state.window, user, for_prob=True)
    return best_allowed(state.context, post_filter, scored, length)


class ProbChanges:
    """The users of a live state whose best posts may have changed, kept as a flag for each."""

    def __init__(self, state: State) -> None:
        self.state, self._traits = state, len(state.network.traits)
        self._filtered: set[int] = set()  # users whose own filter has changed
        state.scores.touched[:] = True

    def __bool__(self) -> bool:
        return bool(self._filtered or self.state.scores.touched.any())

    def note(self, events: Iterable[Event]) -> None:
        """Mark the users for whom applied events bar or unbar a post. Scores mark their own holders."""
        network, scores = self.state.network, self.state.scores
        if self._traits != len(network.traits):  # a new trait may bar any awaited post
            self._traits, scores.touched[:] = len(network.traits), True
        for event in events:
            restricts, posts = event.restricts, []
            if restricts == "post" and (post := network.find_post(event.post or "")) is not None:
                posts = [post]
            elif restricts == "account" and (user := network.find_user(event.user or "")) is not None:
                posts = self.state.window.written.keys(user).tolist()
            elif restricts == "reader":
                users = (network.find_user(id_) for id_ in (event.user, event.target) if id_)
                self._filtered.update(user for user in users if user is not None)
            for post in posts:
                scores.touched[scores.holders(post)] = True

    def take(self) -> Numbers:
        """Give the users whose lists are due, and forget them."""
        scores = self.state.scores
        touched = np.flatnonzero(scores.touched[: len(self.state.network.users)])
        due = np.union1d(scores.graph.readers_of(touched), np.fromiter(self._filtered, np.int32))
        scores.touched[:] = False
        self._filtered.clear()
        return due
