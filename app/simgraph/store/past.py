"""The reading of what lies beyond a server's horizon."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from simgraph.network.arrays import Edges, Longs, Numbers, edges_where, grown, joined
from simgraph.network.events import SHARES
from simgraph.network.ids import Ids
from simgraph.network.network import NOBODY, UNDATED, Network
from simgraph.network.past import OldActs, OldShares, Past, horizon_at
from simgraph.network.rows import Rows
from simgraph.store.database import Database
from simgraph.store.loading import Nodes, edges_in_chunks, ids_held, in_chunks
from simgraph.store.queries import query


class LookedUp(NamedTuple):
    """The answer of cypher/past/look_up."""

    standing: list[str]
    older: list[str]
    users: list[str]


def read_horizon(database: Database, expired: float, least_posts: int) -> float:
    """Find the horizon for posts that may leave memory up to the time `expired`."""
    found = database.run(query("load/horizon"), count=least_posts)
    return horizon_at(expired, found[0]["at"] if found else -np.inf)


def count_posts_after(database: Database, time: float) -> int:
    return int(database.one("past/count_recent", since=time)["posts"])


def look_up(database: Database, posts: Collection[str], horizon: float) -> LookedUp:
    return LookedUp(*database.one("past/look_up", ids=list(posts), horizon=horizon))


def read_past(database: Database, users: Nodes, horizon: float) -> Past:
    """Read everyone's past. It takes time for all history, and memory only for four bytes a node."""
    past, authors = Past(len(users.ids) + 1, horizon), _Authors()
    for writers, posts, times in _acts(database, "POSTED", users, horizon):
        past.add_posts(writers, times)
        authors.add(posts, writers)
    for link in SHARES:
        for sharers, posts, times in _acts(database, link.relationship, users, horizon):
            past.add_shares(
                sharers, authors.of(posts), np.fmax(times, UNDATED), is_public=not link.is_private
            )
    return past


def read_old_shares(database: Database, users: Nodes, network: Network, horizon: float) -> OldShares:
    """Read every share of the posts up to the horizon, but for those of absent users."""
    authors = _Authors()
    for writers, posts, _ in _acts(database, "POSTED", users, horizon):
        authors.add(posts, writers)
    shares = joined(
        edges_where(acts, ~network.is_absent(acts[0]))
        for link in SHARES
        for acts in _acts(database, link.relationship, users, horizon)
    )
    posts, places = np.unique(shares[1], return_inverse=True)
    return OldShares.of(Rows.of(len(users.ids) + 1, shares[0], places, shares[2]), authors.of(posts))


def read_acts(database: Database, numbers: Numbers, numbering: Ids, horizon: float) -> OldActs:
    """Read the acts from which a few users' past is made, at a cost that follows their own history."""
    with ids_held(database):
        nodes = database.run(query("load/internal_ids", label="User"), ids=numbering.named(numbers))[0][
            "nodes"
        ]
        users = _FewUsers(
            {node: user for node, user in zip(nodes, numbers.tolist(), strict=True) if node >= 0}
        )
        writers, _, written_at = joined(_acts(database, "POSTED", users, horizon))
        shares = [joined(_acts(database, link.relationship, users, horizon)) for link in SHARES]
        authors = {
            post: numbering.find(author)
            for record in in_chunks(database, query("past/authors"), np.unique(joined(shares)[1]), "authors")
            for post, author in zip(*record, strict=True)
        }
    known = {post: author for post, author in authors.items() if author is not None}
    return OldActs(
        [
            (
                sharers,
                np.array([known.get(post, NOBODY) for post in posts.tolist()], np.int32),
                np.fmax(times, UNDATED),
            )
            for sharers, posts, times in shares
        ],
        (writers, written_at),
    )


class _FewUsers:
    """What `Nodes` is for all users, without an array as long as the database."""

    def __init__(self, numbers: dict[int, int]) -> None:
        self._numbers, self.internal = numbers, np.array(list(numbers), np.int64)

    def numbers(self, internal: Longs) -> Numbers:
        return np.array([self._numbers[node] for node in internal.tolist()], np.int32)


class _Authors:
    """The author of each post, by the post's internal id."""

    def __init__(self) -> None:
        self._authors: Numbers = np.full(1, NOBODY, np.int32)

    def add(self, posts: Numbers, authors: Numbers) -> None:
        # The last place stays free, for the posts beyond it.
        self._authors = grown(self._authors, int(posts.max(initial=0)) + 2, NOBODY)
        self._authors[posts] = authors

    def of(self, posts: Numbers) -> Numbers:
        return self._authors.take(posts, mode="clip")


def _acts(database: Database, relationship: str, users: Nodes | _FewUsers, horizon: float) -> Iterator[Edges]:
    """Yield users, the internal ids of their old posts or shares, and times."""
    text = query("past/posts" if relationship == "POSTED" else "past/shares", relationship)
    chunks = edges_in_chunks(database, text, relationship, users.internal, "the past", horizon=horizon)
    for sources, posts, record in chunks:
        acts = users.numbers(sources), posts.astype(np.int32), np.array(record["values"], np.float64)
        yield edges_where(acts, acts[0] >= 0)
