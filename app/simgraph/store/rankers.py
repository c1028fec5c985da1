"""The trained rankers: text and a list of features, never a pickle."""

from typing import Literal, NamedTuple

from simgraph.errors import InvalidInputError
from simgraph.store import log
from simgraph.store.database import Database
from simgraph.store.queries import query
from simgraph.store.state import set_state

# Each has its own versions: "ranker" is the feed's, and "blend" who-to-follow's.
Slot = Literal["ranker", "blend"]

_KEPT = 10


class StoredRanker(NamedTuple):
    text: str
    features: list[str]
    weights: str | None = None  # the feed's, as JSON


class LiveRanker(NamedTuple):
    version: int
    stored: StoredRanker


def live(database: Database, slot: Slot = "ranker") -> LiveRanker | None:
    """Return the ranker that serves in this slot, or None if no trained one does."""
    rows = database.run(query("rankers/live"), slot=slot)
    return next((LiveRanker(version, StoredRanker(*rest)) for version, *rest in rows), None)


def save(database: Database, ranker: StoredRanker, report: str, slot: Slot = "ranker") -> int:
    """Make this the live ranker, tell the servers, and return its version."""
    with database.transaction() as run:
        log.append(run, "ranker")
        values = ranker._asdict() | {"report": report}
        return int(run(query("rankers/save"), values=values, keep=_KEPT, slot=slot)[0]["version"])


def roll_back(database: Database, slot: Slot = "ranker") -> tuple[int, int | None]:
    """Withdraw the live ranker, and return its version and the one that serves in its place.

    The second is None for the untrained model.
    """
    with database.transaction() as run:
        log.append(run, "ranker")
        if not (rows := run(query("rankers/roll_back"), slot=slot)):
            raise InvalidInputError(
                f"There is nothing to roll back: no trained {slot} is live. `simadmin train` fits one."
            )
        return rows[0]["withdrawn"], rows[0]["version"]


def is_rolled_back(database: Database, slot: Slot) -> bool:
    """Tell whether the operator has rolled this slot back, and has not asked for training since."""
    return f"{slot}_rolled_back" in database.one("state/read")["state"]


def forget_rollback(database: Database, slot: Slot) -> None:
    set_state(database, **{f"{slot}_rolled_back": None})
