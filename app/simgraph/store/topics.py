"""Topics and stories in the graph."""

import numpy as np

from simgraph.network.network import NONE, Network
from simgraph.store.database import Database
from simgraph.store.loading import in_chunks
from simgraph.store.queries import query
from simgraph.topics.interests import Topics


def texts_of(database: Database, network: Network) -> list[str | None]:
    """By the network's post numbers."""
    texts: list[str | None] = [None] * len(network.posts)
    nodes = database.one("load/post_nodes")["nodes"]
    for ids, some in in_chunks(database, query("topics/texts"), nodes, "texts"):
        for id_, text in zip(ids, some, strict=True):
            if (post := network.posts.find(id_)) is not None:
                texts[post] = text
    return texts


def stored_topics(database: Database, network: Network) -> Topics:
    names: dict[int, str] = {}
    of_post = np.full(len(network.posts), NONE, np.int32)
    for topic, name, ids in database.stream(query("topics/members")):
        names[topic] = name
        of_post[[post for id_ in ids if (post := network.posts.find(id_)) is not None]] = topic
    return Topics([names.get(topic, "") for topic in range(max(names, default=-1) + 1)], of_post)
