"""The feed's trained rankers: LightGBM's text and a list of features, never a pickle."""

from collections.abc import Sequence
from typing import NamedTuple

from simgraph.errors import InvalidInputError
from simgraph.store import log
from simgraph.store.database import Database
from simgraph.store.queries import query

_KEPT = 10


class StoredRanker(NamedTuple):
    version: int
    text: str
    features: list[str]


def live(database: Database) -> StoredRanker | None:
    return next((StoredRanker(*row) for row in database.run(query("rankers/live"))), None)


def save(database: Database, text: str, features: Sequence[str], report: str) -> int:
    """Make this the live ranker, tell the servers, and return its version."""
    with database.transaction() as run:
        log.append(run, "ranker")
        values = {"text": text, "features": list(features), "report": report}
        return int(run(query("rankers/save"), values=values, keep=_KEPT)[0]["version"])


def roll_back(database: Database) -> tuple[int, int | None]:
    """The version withdrawn, and the one that serves in its place: None for the blend."""
    with database.transaction() as run:
        log.append(run, "ranker")
        if not (rows := run(query("rankers/roll_back"))):
            raise InvalidInputError(
                "There is nothing to roll back: the feed is the fixed blend. `simadmin train` fits a ranker."
            )
        return rows[0]["withdrawn"], rows[0]["version"]
