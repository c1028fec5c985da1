"""Locks for work that must run alone, released by the death of their holder."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from simgraph import progress
from simgraph.errors import BusyError
from simgraph.store.database import Database
from simgraph.store.queries import query


@contextmanager
def running_alone(
    database: Database, name: str, *, wait_for_lock: bool = False
) -> Iterator[Callable[[], object]]:
    """Yields a check that raises once the lock is lost.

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
