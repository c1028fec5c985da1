"""Every act on a post that counts in the feed without being a share, read from either end."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simgraph.network.arrays import Edges, Floats, Numbers, joined
from simgraph.network.events import ENGAGEMENTS
from simgraph.network.network import NOBODY, Network
from simgraph.network.responses import Responses


class Acts(NamedTuple):
    """Parallel arrays, sorted by post and user. Each pair has its strongest act, and of those the first."""

    posts: Numbers
    users: Numbers
    times: Floats
    weights: Floats


class Engagements:
    """A network's replies, quotes, and links that are engagements.

    The `weights` that its methods take go by the kind's name: `reply`, `quote` or a link's event.
    """

    def __init__(self, network: Network) -> None:
        self._network = network
        self.responses = {"reply": Responses(network, "parent"), "quote": Responses(network, "quoted")}

    def has_any(self, user: int) -> bool:
        links = self._network.links
        return any(kind.by.size(user) for kind in self.responses.values()) or any(
            links[link].size(user) for link in ENGAGEMENTS
        )

    def posts_of(self, users: Numbers) -> Numbers:
        """List the posts that these users have engaged with, perhaps repeatedly."""
        return joined(acts for _, acts in self._by(users))[0]

    def by(self, user: int, weights: object) -> Acts:
        """List one user's engagements with other people's posts."""
        return self._strongest(self._by(np.array([user], np.int32)), weights)

    def with_posts(self, posts: Numbers, weights: object) -> Acts:
        """List the engagements with these posts, but for those by their authors and by the suspended."""
        return self._strongest(self._with(posts), weights)

    def _by(self, users: Numbers) -> Iterator[tuple[str, Edges]]:
        for name, kind in self.responses.items():
            actors, responses, times = kind.by.entries(users)
            yield name, (kind.subjects[responses], actors, times)
        for link in ENGAGEMENTS:
            actors, posts, times = self._network.links[link].entries(users)
            yield link.event, (posts, actors, times)

    def _with(self, posts: Numbers) -> Iterator[tuple[str, Edges]]:
        for name, kind in self.responses.items():
            subjects, responses, times = kind.to.entries(posts)
            yield name, (subjects, self._network.author[responses], times)
        for link in ENGAGEMENTS:
            yield link.event, self._network.reversed[link].entries(posts)

    def _strongest(self, kinds: Iterator[tuple[str, Edges]], weights: object) -> Acts:
        if not (found := {name: acts for name, acts in kinds if len(acts[0])}):
            return Acts(*joined([]), np.empty(0))
        network, (posts, users, times) = self._network, joined(found.values())
        sizes = [len(acts[0]) for acts in found.values()]
        strengths = np.repeat([float(getattr(weights, name)) for name in found], sizes)
        counts = (users != NOBODY) & (users != network.author[posts]) & ~network.suspended[users]
        order = np.lexsort((times, -strengths, users, posts))
        order = order[(counts & (strengths > 0))[order]]
        first = order[np.diff(posts[order].astype(np.int64) << 32 | users[order], prepend=-1) != 0]
        return Acts(posts[first], users[first], times[first], strengths[first])
