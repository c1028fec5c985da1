"""Topics and stories in the graph."""

from collections.abc import Iterator
from itertools import count, starmap
from typing import Any

import numpy as np

from simgraph import progress
from simgraph.models.topics.interests import Topics
from simgraph.models.topics.labels import Label, Labeller, Text
from simgraph.models.topics.learning import Learned
from simgraph.models.topics.model import TopicModel
from simgraph.models.topics.stories import MOST_POSTS
from simgraph.network.network import NONE, Network
from simgraph.store import log
from simgraph.store.database import Database, Run
from simgraph.store.loading import in_chunks, posts_after
from simgraph.store.queries import query
from simgraph.store.state import locked
from simgraph.store.topic_names import properties_of

_LABELS_A_BATCH = 2_000
_TOPICS_OF_A_USER = 5


def texts_of(database: Database, network: Network) -> list[str | None]:
    """Read the posts' texts, indexed by the network's post numbers."""
    texts: list[str | None] = [None] * len(network.posts)
    nodes = database.one("load/post_nodes")["nodes"]
    for ids, some in in_chunks(database, query("topics/texts"), nodes, "texts"):
        for id_, text in zip(ids, some, strict=True):
            if (post := network.posts.find(id_)) is not None:
                texts[post] = text
    return texts


def stored_topics(database: Database, network: Network) -> Topics:
    """Read the topics' names and ids, and the topic of each of the network's posts."""
    names = dict(sorted((topic["id"], topic["name"]) for topic in database.run(query("topics/names"))))
    places, of_post = dict(zip(names, count(), strict=False)), np.full(len(network.posts), NONE, np.int32)
    for id_, _, topic in labels_since(database, network.past.horizon) if names else ():
        # A server's network grows meanwhile.
        if (post := network.posts.find(id_)) is not None and post < len(of_post):
            of_post[post] = places.get(topic, NONE)
    return Topics(list(names.values()), np.array(list(names), np.int32), of_post)


def labels_since(database: Database, since: float) -> Iterator[tuple[str, int, int]]:
    """Yield the posts after a time, each with its story and its topic."""
    for (rows,) in in_chunks(database, query("topics/of_posts"), posts_after(database, since), "topics"):
        yield from rows


def has_model(database: Database) -> bool:
    return bool(database.run(query("topics/version")))


def labeller(database: Database) -> Labeller | None:
    """Load the stored model as a labeller, or return None until the topics have been learned."""
    found = database.run(query("topics/model"))
    return Labeller(TopicModel.from_text(found[0]["text"]), found[0]["version"]) if found else None


def save(database: Database, learned: Learned, labels: list[Label]) -> None:
    """Store the topics, their model and the posts' labels over the old ones, as a part of bulk work.

    Every post has its old topic or its new one throughout, so the run after a kill can still match them.
    """
    pace = log.Pace(database)
    topics = list(map(properties_of, learned.model.ids.tolist(), learned.key_terms, strict=True))
    with pace.batch(bulk=True) as run:
        run(query("topics/save"), topics=topics)
        run(query("topics/save_model"), text=learned.model.to_text())
    with progress.task("Writing topics and stories", len(labels)) as advance:
        for start in range(0, len(labels), _LABELS_A_BATCH):
            with pace.batch(bulk=True) as run:
                _label(run, labels[start : start + _LABELS_A_BATCH], anew=True)
            advance(_LABELS_A_BATCH)
    with pace.batch(bulk=True) as run:
        # A purge meanwhile would have taken the terms of the posts yet to be labelled.
        run(query("topics/save"), topics=topics)


def drop_others(database: Database, kept: list[int]) -> None:
    """Delete the topics that have none of these ids, as a part of bulk work."""
    log.delete_in_batches(database, query("topics/unlink"), kept=kept)
    with locked(database, bulk=True) as (run, _):
        run(query("topics/drop"), kept=kept)


def write_labels(database: Database, version: str, labels: list[Label], *, bulk: bool = False) -> None:
    """Store posts' labels and, unless `bulk`, tell the servers.

    Nothing is written if that version of the model has been replaced.
    """
    with locked(database, bulk=bulk) as (run, _):
        if [version] != [row["version"] for row in run(query("topics/version"))]:
            return
        labelled = _label(run, labels, anew=False)
        if labelled and not bulk:
            log.append(run, "stories", labelled)


def _label(run: Run, labels: list[Label], *, anew: bool) -> list[tuple[str, int, int]]:
    return list(run(query("topics/label"), rows=list(map(tuple, labels)), anew=anew)[0]["labelled"])


def unlabelled(database: Database) -> list[str]:
    return list(database.one("topics/unlabelled")["posts"])


def new_texts(database: Database, posts: list[str]) -> list[Text]:
    return list(starmap(Text, database.one("topics/new_texts", ids=posts)["rows"]))


def known_texts(database: Database, since: float, until: float) -> list[Text]:
    rows = database.stream(query("topics/known_texts"), since=since, until=until, limit=MOST_POSTS)
    return list(starmap(Text, rows))


def listed(database: Database) -> list[dict[str, Any]]:
    return [row.data() for row in database.run(query("topics/list"))]


def of_user(database: Database, user: str) -> list[dict[str, Any]]:
    return [row.data() for row in database.run(query("topics/of_user"), id=user, limit=_TOPICS_OF_A_USER)]
