"""The texts of a network's posts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from simgraph import progress
from simgraph.network.arrays import Numbers
from simgraph.network.network import NONE, Network
from simgraph.topics.interests import Topics
from simgraph.topics.learning import Learned, learn_topics
from simgraph.topics.model import name_from
from simgraph.topics.terms import prose_of, terms_of


class Corpus:
    """`posts` has those with a text, oldest first and ties by id, and `texts` runs beside it."""

    def __init__(self, network: Network, texts: Sequence[str | None]) -> None:
        self.network = network
        posts = np.array([post for post, text in enumerate(texts) if text], np.int32)
        self.posts: Numbers = posts[np.lexsort((network.posts.ranks()[posts], network.at[posts]))]
        self.texts = [texts[post] or "" for post in self.posts.tolist()]

    @cached_property
    def terms(self) -> list[set[str]]:
        return [terms_of(prose_of(text)) for text in self.texts]

    def learn(self, count: int | None = None, seed: int = 0, before: float = np.inf) -> Learned:
        """From the posts that anyone may read."""
        network, posts = self.network, self.posts
        public = (network.group[posts] == NONE) & ~network.hidden[posts] & ~(network.at[posts] >= before)
        with progress.task("Learning topics"):
            texts = [self.terms[place] for place in np.flatnonzero(public).tolist()]
            return learn_topics(texts, network.author[posts[public]], count, seed)

    def topics(self, learned: Learned) -> Topics:
        of_post = np.full(len(self.network.posts), NONE, np.int32)
        of_post[self.posts] = learned.model.topics_of(self.terms)
        return Topics([name_from(terms) for terms in learned.key_terms], of_post)
