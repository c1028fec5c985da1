"""The loading of the graph into arrays."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from neo4j import Record

from simgraph import progress
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Flags, Floats, Longs, Numbers, edges_where, joined
from simgraph.network.events import (
    FLAGS,
    FLAGS_ON,
    FOLLOWS,
    LINKS,
    SEEN,
    SHOW_LESS,
    SUSPENDED,
    Flag,
    Link,
    Subject,
)
from simgraph.network.ids import Ids
from simgraph.network.network import UNDATED, Network
from simgraph.network.rows import Pattern, Rows
from simgraph.store.database import Database
from simgraph.store.queries import query
from simgraph.store.state import read_state
from simgraph.store.views import UNDATED_VIEW
from simgraph.units import DAY

# Each chunk's lists are built on the server's heap.
_NODES_A_CHUNK = 2_000
_READERS = 3
# A view may come before its post does.
_EARLY_SECONDS = DAY


class Nodes:
    """Users or posts, numbered from 0, with the internal ids by which Neo4j finds them fastest."""

    def __init__(self, ids: list[str], internal: Sequence[int]) -> None:
        self.ids = Ids(ids)
        self.internal: Longs = np.array(internal, np.int64)
        self._numbers = np.full(self.internal.max(initial=-1) + 2, -1, np.int32)
        self._numbers[self.internal] = np.arange(len(ids))

    def number_as(self, ids: Ids) -> None:
        """Take the numbers of a running network. Those whom it lacks count as not loaded."""
        found = map(ids.find, self.ids)
        self._numbers[self.internal] = [-1 if number is None else number for number in found]
        self.ids = ids

    def numbers(self, internal: Sequence[int] | Longs) -> Numbers:
        """Map internal ids to numbers, with -1 for a node that was not loaded."""
        return self._numbers.take(np.asarray(internal, np.int64), mode="clip")


class Edges(NamedTuple):
    """Parallel arrays. A target that was not loaded is -1; a column that was not read is empty."""

    sources: Numbers
    targets: Numbers
    values: Floats
    internal: Longs

    @classmethod
    def joined(cls, parts: Sequence[Edges]) -> Edges:
        none = cls(NO_NUMBERS, NO_NUMBERS, NO_FLOATS, np.empty(0, np.int64))
        return cls._make(np.concatenate([part[column] for part in (none, *parts)]) for column in range(4))

    def known(self) -> Edges:
        """Drop the edges to nodes that are newer than the load, which are left to the replay of the log."""
        return self if self.targets.min(initial=0) >= 0 else self._part(self.targets >= 0)

    def out_of(self, users: Numbers) -> Edges:
        """Keep the edges whose source is one of these users."""
        return self._part(np.isin(self.sources, users))

    def as_rows(self, count: int) -> Rows:
        """Build `count` rows from the edges that have a loaded target and a positive value."""
        usable = (self.targets >= 0) & (self.values > 0)
        return Rows.of(count, self.sources[usable], self.targets[usable], self.values[usable])

    def _part(self, chosen: Flags) -> Edges:
        return Edges._make(column[chosen] if len(column) else column for column in self)


class Loader:
    """A reader that loads the users at once, and the rest on request. Use it through `loading`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        nodes = database.one("load/user_nodes")["nodes"]
        self._user_facts = self.columns(query("load/users"), nodes, "users", flags=flag_names("user"))
        self.users = Nodes(self._user_facts["ids"], self._user_facts["nodes"])
        self.posts, self._has_all_posts = Nodes([], []), False

    def network(
        self,
        *,
        since: float | None = None,
        horizon: float = -math.inf,
        also: Sequence[str] = (),
        links: Sequence[Link] = LINKS,
        views_since: float = -math.inf,
    ) -> Network:
        """Load the posts and these links as a network. Views are loaded for the posts after `views_since`.

        With `since`, load only the posts after that time, and follows only if a post or an account is for
        followers alone. With `horizon`, load what a server holds, but for its past. `also` names more posts.
        """
        nodes = self._post_nodes(since, horizon, also)
        facts = self.columns(query("load/posts"), nodes, "posts", flags=flag_names("post"))
        self.posts = Nodes(facts["ids"], facts["nodes"])
        self._has_all_posts = since is None and horizon == -math.inf
        network = Network(self.users.ids, self.posts.ids)
        self._describe(network, facts)
        recent = self.posts.internal[~(network.at[: len(self.posts.internal)] <= horizon)]
        if since is None:
            self._add_responses(network, recent)
        needs_follows = since is None or network.for_followers.any() or network.undiscoverable.any()
        for link in links:
            if needs_follows or link is not FOLLOWS:
                posts = self.posts.internal if link is SHOW_LESS else recent
                network.use_links(link, self._links(link.relationship, link.to, link.table, posts))
        if SEEN in links:
            views = self._views(network, views_since if since is None else since)
            network.set_links(SEEN, *joined([network.links[SEEN].entries(), *views]))
            times = network.links[SEEN].arrays[2]
            times[times == np.inf] = UNDATED  # only now, so that a time has won over none
        return network

    def add_texts(self, network: Network, posts: Numbers) -> None:
        """Load the terms and the topics of some posts of the latest `network`."""
        nodes = self.posts.internal[posts]
        for record in in_chunks(self._database, query("load/texts"), nodes, "texts") if len(nodes) else ():
            numbers = self.posts.numbers([row[0] for row in record["rows"]]).tolist()
            for post, (_, text, hashtags, topic) in zip(numbers, record["rows"], strict=True):
                network.texts.read(post, text, hashtags)
                network.topic[post] = topic

    def pattern(self, links: Sequence[Link]) -> Pattern:
        """Load who has any of these links to what, with no times and no share by a suspended account.

        Posts are not loaded, and go by their internal ids.
        """
        nodes = self.users.internal
        if links[0].is_share:
            nodes = np.setdiff1d(nodes, _flagged(self._user_facts, SUSPENDED), assume_unique=True)
        numbers = self.users.numbers if links[0].to == "user" else lambda ids: ids.astype(np.int32)
        edges = Edges.joined(
            [self._edges("load/ends_from", link.relationship, nodes, numbers, link.table) for link in links]
        )
        return Pattern.of(len(self.users.internal), *edges.known()[:2])

    def similar(self, users: Numbers | None = None) -> Edges:
        """Load the SIMILAR edges from these users, or from everyone."""
        nodes = self.users.internal if users is None else self.users.internal[users]
        return self._edges("load/scores_from", "SIMILAR", nodes, self.users.numbers, "SIMILAR edges")

    def similar_rows(self) -> Rows:
        """Load all SIMILAR edges with a positive score, in a third of the memory that `similar` takes."""
        text = query("load/links_from", "SIMILAR", value="score")
        blocks = self._blocks(text, "SIMILAR", self.users.internal, self.users.numbers, "SIMILAR edges")
        usable = (edges_where(block[:3], (block.targets >= 0) & (block.values > 0)) for block in blocks)
        return Rows.of_blocks(len(self.users.ids) + 1, count_links(self._database, "SIMILAR"), usable)

    def prob(self) -> Edges:
        """Load every PROB edge, with its post numbered as in the latest `network`."""
        return self._edges("load/scores_from", "PROB", self.users.internal, self.posts.numbers, "PROB edges")

    def listeners(self, users: Numbers) -> Numbers:
        """Find the users with a SIMILAR edge to one of these."""
        found = self.columns(query("load/listeners"), self.users.internal[users].tolist(), "SIMILAR edges")
        numbers = self.users.numbers(found["nodes"])
        return np.unique(numbers[numbers >= 0])

    def columns(self, text: str, nodes: list[int], what: str, **parameters: Any) -> dict[str, list[Any]]:
        """Run a query over the nodes in chunks, and join the lists that it returns, by column."""
        columns: dict[str, list[Any]] = defaultdict(list)
        for record in in_chunks(self._database, text, nodes, what, **parameters):
            for key, values in dict(record).items():
                columns[key] += values
        return columns

    def _describe(self, network: Network, facts: dict[str, list[Any]]) -> None:
        count = len(self.posts.internal)
        for flag in FLAGS:
            nodes, rows = (self.users, self._user_facts) if flag.on == "user" else (self.posts, facts)
            network.flags[flag][nodes.numbers(_flagged(rows, flag))] = True
        users, of_users = len(self.users.internal), self._user_facts
        network.bubble[:users], network.joined[:users] = of_users["bubbles"], of_users["joined"]
        network.trusted[:users] = of_users["trusted"]
        network.undiscoverable[self.users.numbers(of_users["undiscoverable"])] = True
        network.handles = {user: handle for user, handle in enumerate(of_users["handles"]) if handle}
        for node, interests in of_users["interests"]:
            network.set_interests(int(self.users.numbers([node])[0]), interests)
        network.sensitive[self.posts.numbers(facts["sensitive"])] = True
        network.for_followers[self.posts.numbers(facts["for_followers"])] = True
        network.story[:count] = facts["stories"]
        network.at[:count], network.is_published[:count] = facts["at"], facts["published"]
        network.awaited[:count] = facts["awaited"]
        network.traits = read_state(self._database).traits
        for post, (language, group) in enumerate(zip(facts["languages"], facts["groups"], strict=True)):
            if language or group:
                network.describe(post, language, group)
        authors, posts, _ = self._links("POSTED", "post", "authors", self.posts.internal).entries()
        network.author[posts] = authors

    def _post_nodes(self, since: float | None, horizon: float, also: Sequence[str]) -> list[int]:
        if since is not None:
            return list(self._database.one("load/live_post_nodes", since=since, also=also)["nodes"])
        if horizon == -math.inf:
            return posts_after(self._database, horizon)
        recent = self._database.one("load/held_post_nodes", horizon=horizon)["nodes"]
        has_responses = any(count_links(self._database, kind) for kind in ("REPLY_TO", "QUOTES"))
        subjects = self.columns(
            query("load/subjects"), recent if has_responses else [], "replies and quotes"
        )["nodes"]
        return sorted({*recent, *subjects, *self._database.one("load/named_post_nodes", also=also)["nodes"]})

    def _add_responses(self, network: Network, posts: Longs) -> None:
        for relationship, subjects in ("REPLY_TO", network.parent), ("QUOTES", network.quoted):
            ends = posts, self.posts.numbers, "replies and quotes", self.posts
            sources, targets, *_ = self._edges("load/ends_from", relationship, *ends).known()
            subjects[sources] = targets

    def _views(self, network: Network, since: float) -> Iterator[tuple[Numbers, Numbers, Floats]]:
        """Yield the views of the posts after a time. Where a post has no time, that of its view counts."""
        if not (lists := self._database.one("views/lists_since", since=since - _EARLY_SECONDS)["nodes"]):
            return
        wanted = self.posts.internal[~(network.at[: len(self.posts.internal)] <= since)]
        found = self.columns(query("views/serials"), wanted.tolist(), "posts")
        order = np.argsort(found["serials"]).tolist()
        serials = np.array([*found["serials"], 2**62], np.int64)[[*order, -1]]
        numbers = self.posts.numbers(found["nodes"])[order]
        for record in in_chunks(self._database, query("views/lists"), lists, "views"):
            users = np.repeat(self.users.numbers(record["users"]), list(map(len, record["posts"])))
            seen, times = (np.fromiter(chain(*record[key]), np.int64) for key in ("posts", "times"))
            places = serials.searchsorted(seen)
            is_known = (serials[places] == seen) & (users >= 0)
            users, posts, times = users[is_known], numbers[places[is_known]], times[is_known]
            at = np.where(times == UNDATED_VIEW, np.inf, times)
            yield edges_where((users, posts, at), ~np.isnan(network.at[posts]) | (at > since))

    def _links(self, relationship: str, to: str, what: str, posts: Longs) -> Rows:
        """Load the links of one kind to users, or to the posts with these internal ids."""
        targets, count = self.users if to == "user" else self.posts, len(self.users.ids) + 1
        # A user's relationships lie together on disk, and are read five times as fast as a post's.
        if to == "user" or self._has_all_posts:
            text = query("load/links_from", relationship)
            blocks = self._blocks(text, relationship, self.users.internal, targets.numbers, what)
            return Rows.of_blocks(count, count_links(self._database, relationship), map(_dated, blocks))
        return Rows.of(
            count, *_dated(self._edges("load/links_into", relationship, posts, targets.numbers, what))
        )

    def _edges(
        self,
        name: str,
        relationship: str,
        nodes: Longs,
        numbers: Callable[[Longs], Numbers],
        what: str,
        out_of: Nodes | None = None,
    ) -> Edges:
        text = query(name, relationship)
        return Edges.joined(list(self._blocks(text, relationship, nodes, numbers, what, out_of)))

    def _blocks(
        self,
        text: str,
        relationship: str,
        nodes: Longs,
        numbers: Callable[[Longs], Numbers],
        what: str,
        out_of: Nodes | None = None,
    ) -> Iterator[Edges]:
        for sources, targets, record in edges_in_chunks(self._database, text, relationship, nodes, what):
            edges = Edges(
                (out_of or self.users).numbers(sources),
                numbers(targets),
                np.array(record.get("values", ()), np.float64),
                np.array(record.get("edges", ()), np.int64),
            )
            edges.targets[edges.sources < 0] = -1
            yield edges


def _dated(edges: Edges) -> tuple[Numbers, Numbers, Floats]:
    sources, targets, times, _ = edges.known()
    return sources, targets, np.fmax(times, UNDATED)


def posts_after(database: Database, time: float) -> list[int]:
    """List the internal ids of the posts after a time or, after −∞, of all, even those without one."""
    if time == -math.inf:
        return list(database.one("load/post_nodes")["nodes"])
    return list(database.one("load/live_post_nodes", since=time, also=[])["nodes"])


def count_links(database: Database, relationship: str) -> int:
    return int(database.run(query("load/link_count", relationship))[0]["count"])


def edges_in_chunks(
    database: Database, text: str, relationship: str, nodes: Longs, what: str, **parameters: Any
) -> Iterator[tuple[Longs, Longs, Record]]:
    """Yield the internal ids of both ends of the edges that a query finds, with each chunk's record."""
    if len(nodes) and count_links(database, relationship):
        for record in in_chunks(database, text, nodes, what, **parameters):
            ends = np.fromiter(record["ends"], np.int64, len(record["ends"]))
            yield ends >> 32, ends & 0xFFFF_FFFF, record


def _flagged(facts: dict[str, list[Any]], flag: Flag) -> list[int]:
    return [node for node, name in facts["flags"] if name == flag.name]


def flag_names(subject: Subject) -> list[str]:
    return [flag.name for flag in FLAGS_ON[subject]]


@contextmanager
def loading(database: Database, numbering: Ids | None = None) -> Iterator[Loader]:
    """Yield a loader whose internal ids stay valid throughout the block.

    With a running network's `numbering` of users, it can load only what has users at both ends.
    """
    with ids_held(database):
        loader = Loader(database)
        if numbering is not None:
            loader.users.number_as(numbering)
        yield loader


@contextmanager
def ids_held(database: Database) -> Iterator[None]:
    """Keep internal ids from being reused during the block.

    While a transaction is open, Neo4j gives no deleted node's internal id to a new one.
    """
    with database.transaction(timeout=0) as run:
        run(query("state/ping"))
        yield


def in_chunks(
    database: Database, text: str, nodes: Sequence[int] | Longs, what: str, **parameters: Any
) -> Iterator[Record]:
    """Yield the one record that a query gives for each chunk of $nodes, in order, reading a few ahead."""
    starts = range(0, max(len(nodes), 1), _NODES_A_CHUNK)
    with progress.task(f"Reading {what}", len(starts)) as advance, ThreadPoolExecutor(_READERS) as pool:
        reads = (
            pool.submit(
                database.run,
                text,
                nodes=np.asarray(nodes[start : start + _NODES_A_CHUNK]).tolist(),
                **parameters,
            )
            for start in starts
        )
        ahead = deque(islice(reads, _READERS))
        while ahead:
            record = ahead.popleft().result()[0]
            ahead += islice(reads, 1)
            yield record
            advance(1)
