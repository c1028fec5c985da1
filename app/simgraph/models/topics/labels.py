"""The topic and story of each arriving post."""

from typing import NamedTuple

from simgraph.models.topics.model import TopicModel
from simgraph.models.topics.stories import Stories, clues_in
from simgraph.network.terms import prose_of, terms_of


class Text(NamedTuple):
    post: str
    at: float
    author: str | None
    text: str
    story: int | None = None


class Label(NamedTuple):
    post: str
    text: str  # as it was read: after an edit, the label is no longer true
    topic: int
    story: int


class Labeller:
    """A topic model of some version, and the recent stories that new posts may join."""

    def __init__(self, model: TopicModel, version: str) -> None:
        self.model, self.version, self.stories = model, version, Stories()

    def label(self, post: Text) -> Label:
        """Give a post its topic and story.

        A post that has its story keeps it, and is remembered for later ones to join.
        """
        terms = terms_of(prose := prose_of(post.text))
        about = post.post, post.at, post.author, clues_in(post.text, prose, terms)
        if story := post.story:
            self.stories.remember(*about, story)
        return Label(post.post, post.text, self.model.topic_of(terms), story or self.stories.place(*about))
