"""The state node, which has the database's clock, settings and counters, and the locks."""

import secrets
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pydantic import BaseModel, Json

from simgraph import progress
from simgraph.choices import ClockMode
from simgraph.errors import BusyError
from simgraph.network.events import Trait
from simgraph.store.database import Database, QueryError, Run, TransientError
from simgraph.store.queries import query


class LastRun(BaseModel):
    """The record of the latest run of topics, or of bubbles."""

    settings: dict[str, Any] = {}
    began: float | None = None
    inputs: list[int] = []  # a summary of what it read; empty unless it ran to its end
    next_id: int = 0  # this id and those above it were never used


class StoredState(BaseModel):
    """The properties of the state node."""

    epoch: str  # changes when the whole database is replaced
    seq: int  # the number of the last change in the log
    basis: int  # rises when PROB may differ for a reason other than a post's own shares
    clock: ClockMode
    newest: int | None = None  # the time of the newest post or share
    bulk_at: int | None = None  # milliseconds; set from a bulk write until its end is in the log
    bulk_by: str | None = None  # the client that made those writes, or "several"
    migrations: list[str] = []
    similarity: str = "{}"  # the settings of the last rebuild, as JSON
    rebuilt_at: float | None = None
    rebuilt_seq: int = -1  # the last change that the rebuild of everyone had in view
    prob_lag: float = 0  # seconds, as the server that writes PROB last reported
    trained_at: float | None = None  # when training last began
    ranker: int | None = None  # the version of the feed's live ranker
    topics: Json[LastRun] | None = None  # None until the operator has asked for them
    bubbles: Json[LastRun] | None = None
    pruned_at: float | None = None
    steady_time: float = 0  # the time as servers have counted it, which no jump of the wall clock moves
    traits: set[Trait] = set()
    has_weights: bool = False  # an import has given a follow a weight
    stream_replies: bool = False  # the last stream was told to let replies into feeds
    stream_adult: bool = False  # and sensitive posts
    bluesky_feeds: list[str] = []  # the URIs that `bluesky publish` has made
    bluesky_feed_names: list[str] = []  # the named feed of each; the default one where the list is shorter
    simulated: bool = False  # its readers are the demo's

    def now(self, wall_clock: float) -> float:
        """Return the network's time: the wall clock or, in an archive, that of the newest post or share."""
        return (self.newest or 0) if self.clock == "archive" else wall_clock

    def surely_expired(self, now: float, lifetime: float) -> float:
        """Return the time up to which posts have expired even if the clock has jumped ahead."""
        return min(now, self.steady_time) - lifetime


def read_state(database: Database) -> StoredState:
    return StoredState(**database.one("state/read")["state"])


def set_state(database: Database, **values: Any) -> None:
    database.run(query("state/set"), values=values)


def add_traits(database: Database, traits: Collection[Trait]) -> None:
    database.run(query("state/add_traits"), traits=list(traits))


def invalidate_prob(run: Run) -> None:
    """Make the next `propagate` solve every live post, for a change that their stamps would miss."""
    run(query("state/invalidate_prob"))


def count_time(database: Database, wall_clock: float, elapsed: float, patience: float) -> None:
    """Move the steady time on. It joins a clock that has jumped only after `patience` seconds of running."""
    database.run(query("state/count_time"), now=wall_clock, elapsed=elapsed, patience=patience)


def totals(database: Database) -> dict[str, int]:
    """Count the nodes and relationships of each kind."""
    return database.one("state/totals").data()


def signing_secret(database: Database) -> bytes:
    """Return the database's signing secret, which the first call creates."""
    return bytes.fromhex(database.one("state/secret", secret=secrets.token_hex(32))["secret"])


def lead(database: Database, server: str, seconds: float) -> bool:
    """Try to take or renew the leader's lease for so many seconds, and tell whether this server holds it."""
    return bool(database.run(query("state/lead"), server=server, seconds=seconds))


@contextmanager
def frozen(database: Database) -> Iterator[None]:
    """Hold the write lock, so that nothing commits during the block, which may stop Neo4j."""
    with suppress(_Released), database.transaction(timeout=0) as run:
        run(query("state/lock"), bulk=None)
        yield
        raise _Released


@contextmanager
def held_empty(database: Database) -> Iterator[StoredState | None]:
    """Freeze the database, and yield its state if there is nothing else to lose, or else None."""
    with frozen(database):
        yield None if database.one("state/contents")["is_in_use"] else read_state(database)


class _Released(Exception):  # noqa: N818
    """A signal that ends a transaction by rolling it back, which also works when the server has gone."""


def has_stream(database: Database) -> bool:
    return bool(database.one("lookup/has_stream")["has_stream"])


def has_gds(database: Database) -> bool:
    """Tell whether Graph Data Science is installed, and can project a graph."""
    if not database.one("state/has_gds")["present"]:
        return False
    try:
        database.one("state/can_project", projection=f"simgraph-trial-{secrets.token_hex(8)}")
    except TransientError:
        raise
    except QueryError:
        return False
    return True


def server_version(database: Database) -> str:
    return " ".join(database.one("state/server").values())


def web_settings(database: Database) -> dict[str, str]:
    """Return Neo4j's settings for its web address, or none if it keeps them from this user."""
    try:
        return {row["name"]: row["value"] for row in database.run(query("state/web_address"))}
    except QueryError:
        return {}


@contextmanager
def locked(database: Database, *, bulk: bool = False) -> Iterator[tuple[Run, int]]:
    """Open a write transaction that no other runs beside, and give the number of the change before it."""
    with database.transaction() as run:
        yield run, run(query("state/lock"), bulk=database.client if bulk else None)[0]["seq"]


@contextmanager
def running_alone(
    database: Database, name: str, *, wait_for_lock: bool = False
) -> Iterator[Callable[[], object]]:
    """Hold the lock of this name during the block, and yield a check that raises once it is lost.

    A second command is refused. A server's jobs wait for the lock, and are waited for.
    The lock is an open transaction. While one is open Neo4j reuses no deleted node's or relationship's
    internal id, so ids that the holder reads stay true.
    """
    place = database.address.database or ""
    claim = {"simgraph_lock": name, "token": uuid.uuid4().hex, "database": place, "waits": wait_for_lock}
    with database.transaction(timeout=0, metadata=claim) as run:
        claims = [row["claim"] for row in database.run(query("state/claims"), name=name)]
        ahead = [other for other in claims[: claims.index(claim)] if other["database"] == place]
        if not wait_for_lock and not all(other.get("waits") for other in ahead):
            raise BusyError(f"Another {name} is running on this database. Try again when it has ended.")
        if ahead:
            progress.note(f"Waiting for another {name} to end.")
        database.run(query("state/make_lock"), name=name)
        run(query("state/hold_lock"), name=name)
        yield lambda: run(query("state/ping"))
