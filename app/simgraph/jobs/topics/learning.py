"""The learning of topics, which gives every post that has a text its topic and its story."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from simgraph import progress
from simgraph.config.home import Home
from simgraph.errors import InvalidInputError
from simgraph.jobs.topics.interests import corpus_in
from simgraph.models.topics.labels import Label, Labeller, Text
from simgraph.models.topics.learning import MOST_TOPICS
from simgraph.models.topics.stories import SPAN
from simgraph.store import erasure, log, topic_names
from simgraph.store import topics as stored
from simgraph.store.database import Database
from simgraph.store.loading import loading
from simgraph.store.state import running_alone

_POSTS_A_BATCH = 2_000


def learn(
    home: Home, count: int | None = None, seed: int = 0, *, wait_for_lock: bool = False
) -> dict[str, Any]:
    """Learn the topics and stories, store them in place of the old ones, and report them."""
    if count is not None and not 1 <= count <= MOST_TOPICS:
        raise InvalidInputError(f"There cannot be {count} topics. Ask for 1 to {MOST_TOPICS}.")
    database, began = home.database, time.monotonic()
    with running_alone(database, "topics job", wait_for_lock=wait_for_lock):
        erasure.purge(database)
        with loading(database) as loader:
            corpus = corpus_in(home, loader.network(links=()))
        learned = corpus.learn(count, seed)
        topics, stories = learned.model.topics_of(corpus.terms), corpus.stories()
        ids = corpus.network.posts.named(corpus.posts)
        with log.bulk_work(database, "refresh"):
            stored.replace(
                database, learned, list(map(Label, ids, corpus.texts, topics.tolist(), stories.tolist()))
            )
            label_new_posts(database)
        topic_names.forget_unused_terms(database)  # of what was erased meanwhile
    sizes = np.unique(stories, return_counts=True)[1]
    result = {
        "items": stored.listed(database),
        "posts": len(ids),
        "with_topic": int(np.count_nonzero(topics >= 0)),
        "stories": int(np.count_nonzero(sizes > 1)),
        "in_stories": int(sizes[sizes > 1].sum()),
        "seconds": time.monotonic() - began,
    }
    return result if result["items"] else result | {"hint": _why_none(len(ids))}


def label_new_posts(database: Database) -> None:
    """Give unlabelled posts their topic and story, as part of bulk work.

    This does nothing until the topics have been learned.
    """
    if not (labeller := stored.labeller(database)):
        return
    posts, recall = stored.unlabelled(database), Recall(database)
    with progress.task("Finding topics and stories", len(posts)) as advance:
        for start in range(0, len(posts), _POSTS_A_BATCH):
            texts = stored.new_texts(database, posts[start : start + _POSTS_A_BATCH])
            _label(database, labeller, recall.around(texts), texts)
            advance(_POSTS_A_BATCH)


class Recall:
    """A source of the labelled posts whose stories new ones may join. It reads each stretch of time once."""

    def __init__(self, database: Database) -> None:
        self._database, self._until = database, -np.inf

    def around(self, texts: Sequence[Text]) -> list[Text]:
        """Read the labelled posts near `texts` in time that were not read yet.

        `texts` are in order of time.
        """
        if not texts or texts[-1].at <= self._until - SPAN:
            return []
        since, until = max(texts[0].at - SPAN, self._until), texts[-1].at + SPAN
        known, self._until = stored.known_texts(self._database, since, until), until
        return known


def _label(database: Database, labeller: Labeller, known: list[Text], texts: list[Text]) -> None:
    for text in known:
        labeller.label(text)
    stored.write_labels(database, labeller.version, list(map(labeller.label, texts)), bulk=True)


def _why_none(texts: int) -> str:
    if not texts:
        return "No post has a text, so there are no topics. Everything else works without them."
    return "The public posts have too few words in common for topics. Run this again when there are more."
