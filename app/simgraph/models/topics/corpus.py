"""The texts of a network's posts."""

import sys
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from simgraph import progress
from simgraph.models.topics.interests import Topics
from simgraph.models.topics.learning import Learned, learn_topics
from simgraph.models.topics.model import name_from
from simgraph.models.topics.stories import Stories, clues_in
from simgraph.network.arrays import Longs, Numbers
from simgraph.network.network import NOBODY, NONE, Network
from simgraph.network.terms import prose_of, terms_of


class Corpus:
    """The `posts` that have a text, oldest first and ties by id, with their `texts` beside them."""

    def __init__(self, network: Network, texts: Sequence[str | None]) -> None:
        self.network = network
        posts = np.array([post for post, text in enumerate(texts) if text], np.int32)
        self.posts: Numbers = posts[np.lexsort((network.posts.ranks()[posts], network.at[posts]))]
        self.texts = [texts[post] or "" for post in self.posts.tolist()]

    @cached_property
    def terms(self) -> list[tuple[str, ...]]:
        return [tuple(map(sys.intern, terms_of(prose_of(text)))) for text in self.texts]

    def learn(self, count: int | None = None, seed: int = 0, before: float = np.inf) -> Learned:
        """Learn topics from the posts before a time that anyone may read, and that are not sensitive."""
        network, posts = self.network, self.posts
        public = network.is_public(posts) & ~network.sensitive[posts] & ~(network.at[posts] >= before)
        with progress.task("Learning topics"):
            texts = [self.terms[place] for place in np.flatnonzero(public).tolist()]
            return learn_topics(texts, network.author[posts[public]], count, seed)

    def stories(self) -> Longs:
        """Find the story of each of `posts`. No post's story depends on a later one."""
        network, stories, found = self.network, Stories(), np.empty(len(self.posts), np.int64)
        at, authors = np.nan_to_num(network.at[self.posts]).tolist(), network.author[self.posts].tolist()
        with progress.task("Finding stories", len(self.posts)) as advance:
            for place, (post, text) in enumerate(
                zip(network.posts.named(self.posts), self.texts, strict=True)
            ):
                author = None if authors[place] == NOBODY else network.users[authors[place]]
                clues = clues_in(text, prose_of(text), self.terms[place])
                found[place] = stories.place(post, at[place], author, clues)
                advance(1)
        return found

    def topics(self, learned: Learned) -> Topics:
        """Give every post its topic under a model whose topics are still numbered from 0."""
        of_post = np.full(len(self.network.posts), NONE, np.int32)
        of_post[self.posts] = learned.model.topics_of(self.terms)
        return Topics([name_from(terms) for terms in learned.key_terms], learned.model.ids, of_post)
