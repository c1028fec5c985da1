"""Reads the graph into arrays."""

import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from neo4j import Record

from simgraph import progress
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Floats, Longs, Numbers
from simgraph.network.ids import Ids
from simgraph.network.links import FOLLOWS, LINKS, Link
from simgraph.network.network import Network
from simgraph.network.rows import Rows
from simgraph.store.database import Database
from simgraph.store.queries import query

# Each chunk's lists are built on the server's heap.
_NODES_A_CHUNK = 2_000
_READERS = 3


class Nodes:
    """Users or posts, numbered from 0, with the internal ids by which Neo4j finds them fastest."""

    def __init__(self, ids: list[str], internal: Sequence[int]) -> None:
        self.ids = Ids(ids)
        self.internal: Longs = np.array(internal, np.int64)
        self._numbers = np.full(self.internal.max(initial=-1) + 2, -1, np.int32)
        self._numbers[self.internal] = np.arange(len(ids))

    def numbers(self, internal: Sequence[int]) -> Numbers:
        """-1 for a node that was not loaded."""
        return self._numbers.take(np.fromiter(internal, np.int64, len(internal)), mode="clip")


class Edges(NamedTuple):
    """Parallel arrays. A target that was not loaded is -1; `internal` is empty for links."""

    sources: Numbers
    targets: Numbers
    values: Floats
    internal: Longs

    @classmethod
    def joined(cls, parts: Sequence["Edges"]) -> "Edges":
        none = cls(NO_NUMBERS, NO_NUMBERS, NO_FLOATS, np.empty(0, np.int64))
        return cls._make(np.concatenate([part[column] for part in (none, *parts)]) for column in range(4))

    def out_of(self, users: Numbers) -> "Edges":
        chosen = np.isin(self.sources, users)
        return Edges._make(column[chosen] for column in self)

    def as_rows(self, count: int) -> Rows:
        usable = (self.targets >= 0) & (self.values > 0)
        return Rows.of(count, self.sources[usable], self.targets[usable], self.values[usable])


class Loader:
    """Loads the users at once, and the rest on request. Use it through `loading`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._user_facts = self.columns(
            query("load/users"), database.one("load/user_nodes")["nodes"], "users"
        )
        self.users = Nodes(self._user_facts["ids"], self._user_facts["nodes"])
        self.posts = Nodes([], [])

    def network(
        self, *, since: float | None = None, also: Sequence[str] = (), links: Sequence[Link] = LINKS
    ) -> Network:
        """With `since`, only the posts after that time and those named in `also`, and no follows."""
        if since is None:
            nodes = self._database.one("load/post_nodes")["nodes"]
        else:
            nodes = self._database.one("load/live_post_nodes", since=since, also=also)["nodes"]
        facts = self.columns(query("load/posts"), nodes, "posts")
        self.posts = Nodes(facts["ids"], facts["nodes"])
        network = Network(self.users.ids, self.posts.ids)
        self._describe(network, facts)
        for link in links:
            if since is None or link is not FOLLOWS:
                network.set_links(link, *self._links(link.relationship, link.to, link.table))
        return network

    def similar(self, users: Numbers | None = None) -> Edges:
        nodes = self.users.internal if users is None else self.users.internal[users]
        return self._edges("load/scores_from", "SIMILAR", nodes, self.users, "SIMILAR edges")

    def prob(self) -> Edges:
        return self._edges("load/scores_from", "PROB", self.users.internal, self.posts, "PROB edges")

    def listeners(self, users: Numbers) -> Numbers:
        """The users with a SIMILAR edge to one of these."""
        found = self.columns(query("load/listeners"), self.users.internal[users].tolist(), "SIMILAR edges")
        numbers = self.users.numbers(found["nodes"])
        return np.unique(numbers[numbers >= 0])

    def columns(self, text: str, nodes: list[int], what: str) -> dict[str, list[Any]]:
        records = list(in_chunks(self._database, text, nodes, what))
        return {key: list(itertools.chain(*(record[key] for record in records))) for key in records[0].keys()}  # noqa: SIM118

    def _describe(self, network: Network, facts: dict[str, list[Any]]) -> None:
        count = len(self.posts.internal)
        network.opted_out[: len(self.users.internal)] = self._user_facts["opted_out"]
        network.bubble[: len(self.users.internal)] = self._user_facts["bubbles"]
        network.story[:count] = facts["stories"]
        network.at[:count], network.is_published[:count] = facts["at"], facts["published"]
        network.hidden[:count] = facts["hidden"]
        for post, (language, group) in enumerate(zip(facts["languages"], facts["groups"], strict=True)):
            if language or group:
                network.describe(post, language, group)
        authors, posts, _ = self._links("POSTED", "post", "authors")
        network.author[posts] = authors

    def _links(self, relationship: str, to: str, what: str) -> tuple[Numbers, Numbers, Floats]:
        if to == "user":
            edges = self._edges("load/links_from", relationship, self.users.internal, self.users, what)
        else:
            edges = self._edges("load/links_into", relationship, self.posts.internal, self.posts, what)
        # A node that is newer than the load is left to the replay of the log.
        known = edges.targets >= 0
        return edges.sources[known], edges.targets[known], edges.values[known]

    def _edges(self, name: str, relationship: str, nodes: Longs, targets: Nodes, what: str) -> Edges:
        text = query(name, relationship)
        exist = len(nodes) and self._database.run(query("load/link_count", relationship))[0]["count"]
        edges = Edges.joined(
            [
                Edges(
                    self.users.numbers(record["sources"]),
                    targets.numbers(record["targets"]),
                    np.array(record["values"], np.float64),
                    np.array(record.get("edges", ()), np.int64),
                )
                for record in (in_chunks(self._database, text, nodes.tolist(), what) if exist else ())
            ]
        )
        edges.targets[edges.sources < 0] = -1
        return edges


@contextmanager
def loading(database: Database) -> Iterator[Loader]:
    with ids_held(database):
        yield Loader(database)


@contextmanager
def ids_held(database: Database) -> Iterator[None]:
    """While a transaction is open, Neo4j gives no deleted node's internal id to a new one."""
    with database.transaction(timeout=0) as run:
        run(query("state/ping"))
        yield


def in_chunks(database: Database, text: str, nodes: list[int], what: str) -> Iterator[Record]:
    """The one record that a query gives for each chunk of $nodes, in order, reading a few chunks ahead."""
    chunks = [nodes[start : start + _NODES_A_CHUNK] for start in range(0, len(nodes), _NODES_A_CHUNK)] or [[]]
    with progress.task(f"Reading {what}", len(chunks)) as advance, ThreadPoolExecutor(_READERS) as pool:
        ahead = [pool.submit(database.run, text, nodes=chunk) for chunk in chunks[:_READERS]]
        for place in range(len(chunks)):
            record = ahead.pop(0).result()[0]
            ahead += [
                pool.submit(database.run, text, nodes=chunk) for chunk in chunks[place + _READERS :][:1]
            ]
            yield record
            advance(1)
