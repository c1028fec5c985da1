"""The stored readers and members, and the visits by which servers tell the stream of new ones."""

import time
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from simgraph.config.home import Home
from simgraph.connectors.bluesky.circle import FEWEST_FOLLOWS
from simgraph.connectors.bluesky.stream_store import QUERIES, log_undoings
from simgraph.network.events import Event
from simgraph.store.database import Database, Run
from simgraph.store.events import Submission, commit
from simgraph.store.queries import query
from simgraph.store.state import locked
from simgraph.units import DAY

_MOST_VISITS = 2_000
_REGULAR_DAYS = 7


class Reader(NamedTuple):
    """An account that is enrolled, as a reader or as a member. Times are in Unix seconds."""

    did: str
    seen: int  # the latest visit or, of a member, the latest time on the list
    days: int  # on how many it has visited
    fetched: int  # when its history was last fetched whole, or 0
    listed_as: str | None  # the handle by which a list of members has named it

    def weight(self, now: float) -> float:
        """Give the reader's say in whom to follow. It grows with visits, so newcomers have little."""
        presence: float = 0.5 ** (max(now - self.seen, 0) / (_REGULAR_DAYS * DAY))
        return min(max(self.days, 1), _REGULAR_DAYS) / _REGULAR_DAYS * presence


def set_enrols(database: Database, *, enrols: bool) -> None:
    """Say whether servers should queue new readers."""
    database.run(query(QUERIES / "set_enrols"), enrols=enrols)


def note_visits(home: Home, readers: Collection[str]) -> None:
    """Date the visits of enrolled readers, and queue the others if the stream enrols and has room."""
    with locked(home.database) as (run, _):
        run(query(QUERIES / "note_visits"), readers=list(readers), now=int(time.time()), most=_MOST_VISITS)


def take_visits(database: Database, count: int) -> list[str]:
    """Take those who have waited longest off the queue."""
    return list(database.one(QUERIES / "take_visits", limit=count)["readers"])


def enrolled(database: Database) -> list[Reader]:
    return [Reader(*row) for row in database.run(query(QUERIES / "readers"))]


def enrol(database: Database, handles: Mapping[str, str | None], *, as_members: bool) -> list[str]:
    """Enrol accounts, each with the handle that listed it, and return those of them that are not erased.

    A reader's history can be backdated, so a reader counts as having joined when first met here.
    """
    now, done = int(time.time()), list[str]()
    unaged = (
        {} if as_members else dict(database.one(QUERIES / "first_met", users=list(handles), now=now)["users"])
    )

    def mark(run: Run) -> None:
        rows = [(did, handle, unaged.get(did)) for did, handle in handles.items()]
        done[:] = run(query(QUERIES / "enrol"), rows=rows, now=now)[0]["users"]

    commit(database, [Submission([Event("user", now, did, joined=unaged.get(did)) for did in handles])], mark)
    return done


def drop(database: Database, reader: str) -> None:
    """End an enrolment, and delete the reader's follows. Blocks and opt-outs stay, and shares age out."""
    with locked(database) as (run, _):
        log_undoings(run, run(query(QUERIES / "drop_reader"), id=reader))


def votes(database: Database, weights: Mapping[str, float], limit: int) -> dict[str, float]:
    """Share each reader's weight among their follows, and sum it for the accounts that get most."""
    asked = {"rows": list(weights.items()), "fewest": FEWEST_FOLLOWS, "limit": limit}
    return dict(database.one(QUERIES / "votes", **asked)["votes"])


def shares(database: Database, readers: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each post that readers have shared, with all its sharers, oldest first."""
    return (
        (post, users) for post, users in database.stream(query(QUERIES / "shares"), readers=list(readers))
    )
