"""The learning of topics, which gives every post that has a text its topic and its story."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simgraph import progress
from simgraph.config.home import Home
from simgraph.config.settings import validated
from simgraph.jobs.topics.interests import corpus_in
from simgraph.jobs.topics.runs import Run, running
from simgraph.models.topics.bubbles import favoured_topics
from simgraph.models.topics.corpus import Corpus
from simgraph.models.topics.labels import Label, Labeller, Text
from simgraph.models.topics.learning import Learned, TopicSettings
from simgraph.models.topics.matching import as_ids
from simgraph.models.topics.stories import SPAN
from simgraph.network.events import SHARES
from simgraph.store import bubbles, erasure, log, topic_names
from simgraph.store import topics as stored
from simgraph.store.database import Database
from simgraph.store.loading import loading
from simgraph.store.state import read_state

_POSTS_A_BATCH = 2_000


def learn(
    home: Home,
    count: int | None = None,
    seed: int = 0,
    *,
    keep_settings: bool = False,
    wait_for_lock: bool = False,
) -> dict[str, Any]:
    """Learn the topics and stories, store them in place of the old ones, and report them.

    If no topic is found, those that are stored stay. `keep_settings` repeats the last run's count and seed.
    """
    database, began = home.database, time.monotonic()
    asked = validated(TopicSettings, {"count": count, "seed": seed})
    with running(database, "topics", asked, keep_settings=keep_settings, wait_for_lock=wait_for_lock) as run:
        erasure.purge(database)
        with loading(database) as loader:  # shares count only for the bubbles' topics
            corpus = corpus_in(home, loader.network(links=SHARES if read_state(database).bubbles else ()))
        learned = corpus.learn(**run.settings)
        counts = (
            _replace(database, run, corpus, learned)
            if learned.key_terms or not stored.listed(database)
            else {}
        )
        topic_names.forget_unused_terms(database)  # of what was erased or hidden meanwhile
        run.finish(home, corpus.network)
    result = {
        "items": stored.listed(database),
        "posts": len(corpus.posts),
        **counts,
        "seconds": time.monotonic() - began,
    }
    return result if learned.key_terms else result | {"hint": _why_none(len(corpus.posts))}


def _replace(database: Database, run: Run, corpus: Corpus, learned: Learned) -> dict[str, int]:
    """Store what was learned under lasting ids, link the bubbles to it, and count what was labelled."""
    network, topics, stories = corpus.network, corpus.topics(learned), corpus.stories()
    old = stored.stored_topics(database, network)
    ids = run.take_ids(as_ids(old.of_post, old.ids), topics.of_post, len(topics.ids))
    of_text = as_ids(topics.of_post[corpus.posts], ids)
    labels = map(
        Label,
        network.posts.named(corpus.posts),
        corpus.texts,
        of_text.tolist(),
        stories.tolist(),
        strict=True,
    )
    with log.bulk_work(database, "topics"):
        stored.save(database, learned._replace(model=replace(learned.model, ids=ids)), list(labels))
        bubbles.link_to_topics(database, favoured_topics(network.bubble, topics.profiles(network), ids))
        stored.drop_others(database, ids.tolist())
        label_new_posts(database)
    sizes = np.unique(stories, return_counts=True)[1]
    return {
        "with_topic": int(np.count_nonzero(of_text >= 0)),
        "stories": int(np.count_nonzero(sizes > 1)),
        "in_stories": int(sizes[sizes > 1].sum()),
    }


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
