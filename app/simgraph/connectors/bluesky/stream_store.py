"""What a stream keeps beside its events: its cursor, and what it takes to undo them."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from simgraph.errors import ConflictError
from simgraph.files.platforms.entries import FLAG_FOR
from simgraph.network.events import LINKS, Event, Link
from simgraph.network.text import tombstone_of
from simgraph.store import erasure, log, records
from simgraph.store.database import Database, Run
from simgraph.store.events import Submission, commit
from simgraph.store.queries import query
from simgraph.store.state import invalidate_prob, locked

QUERIES = Path(__file__).with_name("cypher")
_IDS_A_BATCH = 1_000
_LINK_FOR = {link.relationship: link for link in LINKS}


class StoredStream(BaseModel):
    """The stream's stored position, retention marks and gaps."""

    url: str | None = None
    seq: int | None = None  # of the last message stored; it means something only at that `url`
    micros: int | None = None  # the latest time of any message
    resume_seq: int | None = None  # of a message before which none is missing
    resume_micros: int | None = None
    floor: int | None = None  # the start of the earliest retention period; older posts were imported
    pruned_at: int | None = None  # by the stream's time
    gaps: int = 0
    last_gap: list[int] | None = None  # from and to, in seconds


@dataclass
class StreamChanges:
    """The changes that a batch of messages makes to the database."""

    events: list[Event] = field(default_factory=list)
    records: dict[Link, list[Any]] = field(default_factory=dict)  # as `records.change` takes them
    reasons: dict[str, set[str]] = field(default_factory=dict)  # why each account is now withheld
    passing: list[str] = field(default_factory=list)  # deleted posts that were never held
    awaited: list[str] = field(default_factory=list)  # posts to vet
    deleted: dict[str, int] = field(default_factory=dict)  # accounts, with their messages' times
    noted: dict[str, dict[str, int]] = field(default_factory=dict)  # properties to set on accounts


class Known(NamedTuple):
    awaited: dict[str, bool]  # has every post that is held
    reasons: dict[str, set[str]]  # has every user that is held, with the reasons to withhold them


class AwaitedPost(NamedTuple):
    post: str
    author: str
    at: int
    is_whole: bool  # its own record is held, and not just a share of it
    is_author_checked: bool  # any opt-out is known


def read_stream(database: Database) -> StoredStream:
    return StoredStream(**database.one(QUERIES / "read")["stream"])


def claim(database: Database, owner: str) -> None:
    """Make `owner` the only stream that may write to this database.

    `running_alone` would not do: its open transaction would keep Neo4j from reusing the space of pruned
    posts.
    """
    database.run(query(QUERIES / "claim"), owner=owner)


def known(database: Database, posts: Collection[str], users: Collection[str]) -> Known:
    """Find which of these posts and users are stored."""
    found = database.one(QUERIES / "known", posts=list(posts), users=list(users))
    return Known(dict(found["posts"]), {user: _reasons(*stored) for user, *stored in found["users"]})


def returns(database: Database) -> dict[str, int]:
    """Find the accounts that have come back after a deletion, with the times."""
    return dict(database.one(QUERIES / "returns")["users"])


def erased(database: Database, users: Collection[str]) -> dict[str, int | None]:
    """Find those of the users who are erased, each with the time if it was only Bluesky's doing."""
    rows = [(user, tombstone_of("user", user)) for user in users]
    return dict(database.one(QUERIES / "erased", rows=rows)["users"]) if rows else {}


def lift_tombstone(database: Database, user: str, micros: int) -> None:
    """Let an account count again, if Bluesky deleted it before this time and no operator has erased it."""
    erasure.purge(database)
    with locked(database) as (run, _):
        run(query(QUERIES / "lift_tombstone"), id=tombstone_of("user", user), micros=micros)


def drop_records(database: Database, user: str, floor: int) -> None:
    """Undo an account's streamed links, and have its streamed posts await their records again."""
    with locked(database) as (run, _):
        posts = run(query(QUERIES / "await_posts"), id=user, floor=floor)
        links = run(query(QUERIES / "drop_records"), id=user)
        awaited = [Event("post", at, user, post, dated=False, awaits_post=True) for post, at in posts]
        log_undoings(run, links, awaited)


def log_undoings(run: Run, links: Iterable[Sequence[str]], others: Sequence[Event] = ()) -> None:
    """Tell servers of links that a query has deleted, each as its user, its relationship and its target."""
    events, now = list(others), int(time.time())
    for user, relationship, other in links:
        link = _LINK_FOR[relationship]
        undoing = Event(link.undo_event or "", now, user)
        events.append(undoing._replace(target=other) if link.to == "user" else undoing._replace(post=other))
    if events:
        invalidate_prob(run)
        log.append(run, "events", log.record_of(events))


def awaited_posts(
    database: Database, posts: Collection[str] | None, since: float, checked_since: float
) -> list[AwaitedPost]:
    """Find those of the posts, or of all, that are from after a time and still awaited, oldest first."""
    if posts is None:
        posts = database.one(QUERIES / "all_awaited", since=since)["posts"]
    rows = database.run(query(QUERIES / "awaited"), posts=list(posts), since=since, checked=checked_since)
    return [AwaitedPost(*row) for row in rows]


def _reasons(words: str, is_opted_out: bool | None, is_suspended: bool | None) -> set[str]:
    """Reconcile the stored reasons with the flags, which the operator may have set or cleared since."""
    reasons = set()
    for is_set, operators in ((is_opted_out, "other"), (is_suspended, "moderator")):
        if is_set:
            own = {word for word in words.split() if FLAG_FOR.get(word) is FLAG_FOR[operators]}
            reasons |= own or {operators}
    return reasons


def store(
    database: Database, owner: str, changes: StreamChanges, reached: StoredStream | None, now: float
) -> None:
    """Commit the changes in one transaction, with the stream's new state if it has one."""
    values = reached.model_dump() if reached else {}
    if passing := {tombstone_of("post", post) for post in changes.passing}:
        passing -= erasure.erased_among(database, list(passing))  # an earlier erasure's stays for good

    def write(run: Run) -> None:
        if not run(query(QUERIES / "advance"), owner=owner, values=values):
            raise ConflictError("Another `simadmin stream` has taken over this database, so this one ends.")
        records.change(run, changes.records)
        if reasons := [(user, " ".join(sorted(own)) or None) for user, own in changes.reasons.items()]:
            run(query(QUERIES / "withhold"), rows=reasons)
        if passing:
            run(query(QUERIES / "date_tombstones"), rows=list(passing), at=int(now))
        if deleted := [(tombstone_of("user", user), micros) for user, micros in changes.deleted.items()]:
            run(query(QUERIES / "date_deletions"), rows=deleted)
        if changes.noted:
            run(query(QUERIES / "note_users"), rows=list(changes.noted.items()))

    commit(database, [Submission(changes.events)], write)


def prune(
    database: Database, floor: int, before: int, dates_itself: erasure.DatesItself, *, follows_too: bool
) -> None:
    """Remove what the stream brought before a time."""
    with log.bulk_work(database, "pruned", before):
        for posts in _batches(database, QUERIES / "old_posts", floor=floor, before=before):
            erasure.prune_posts(database, posts, before, dates_itself)
        erasure.forget_traces(database, before)
    for users in _batches(database, QUERIES / "idle_users"):
        with locked(database) as (run, _):
            if follows_too:
                log_undoings(run, run(query(QUERIES / "drop_follows"), rows=users, before=before))
            if dropped := run(query(QUERIES / "drop_users"), rows=users)[0]["users"]:
                invalidate_prob(run)
                log.append(run, "dropped", dropped)
    log.delete_in_batches(database, query(QUERIES / "trim_tombstones"), before=before)


def _batches(database: Database, name: Path, **parameters: Any) -> Iterator[list[str]]:
    """Yield the ids that a query finds, in batches. The search takes no lock, so events flow meanwhile."""
    ids = (record["id"] for record in database.stream(query(name), **parameters))
    while batch := list(islice(ids, _IDS_A_BATCH)):
        yield batch
