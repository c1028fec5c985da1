"""The first accounts to follow: those who write about what a user has named."""

import numpy as np

from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.sparse import Sparse
from simgraph.models.content import Content, interest_in
from simgraph.models.settings import ContentSettings
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Floats, Numbers
from simgraph.network.network import NOBODY

_SETTINGS = ContentSettings()


class InterestWriters:
    """The authors of the live, public posts that match one user's stated interests."""

    def __init__(self, graph: Graph, user: int) -> None:
        self._graph, self._user, network = graph, user, graph.network
        content = graph.fitted(_content)
        profile = content.profile(NO_NUMBERS, NO_FLOATS, network.interests.get(user, ()), _SETTINGS)
        posts, overlaps = content.overlaps(profile, _SETTINGS)
        is_open = network.is_public(posts) & ~network.sensitive[posts] & (network.author[posts] != NOBODY)
        self._posts: Numbers = posts[is_open]
        self._likeness: Floats = np.tanh(overlaps[is_open])

    def scored(self) -> Sparse:
        """Score each author by those posts, less for writing much else, and more for being followed."""
        authors, places = np.unique(self._graph.network.author[self._posts], return_inverse=True)
        sums = np.bincount(places, self._likeness**_SETTINGS.sharpness, len(authors))
        audiences = np.log(3 + self._graph.ties.columns.sizes(authors))
        return Sparse(authors, sums * audiences / np.sqrt(self._graph.window.written.sizes(authors) + 2))

    def interest_of(self, author: int) -> str | None:
        """Name an interest that the author writes about."""
        network = self._graph.network
        posts = self._posts[network.author[self._posts] == author].tolist()
        return next(filter(None, (interest_in(network, self._user, post) for post in posts)), None)


def _content(graph: Graph) -> Content:
    return Content(graph.network, graph.window)
