"""Locks for work that must run alone, released by the death of their holder."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from simgraph.errors import BusyError
from simgraph.store.database import Database
from simgraph.store.queries import query


@contextmanager
def running_alone(database: Database, name: str) -> Iterator[Callable[[], object]]:
    """Yields a check that raises once the lock is lost.

    The lock is an open transaction. While one is open Neo4j reuses no deleted node's or relationship's
    internal id, so ids that the holder reads stay true.
    """
    claim = {"simgraph_lock": name, "token": uuid.uuid4().hex, "database": database.address.database or ""}
    with database.transaction(timeout=0, metadata=claim) as run:
        claims = database.run(query("state/claims"), name=name)
        oldest = next(other for other in claims if other["database"] == claim["database"])
        if oldest["token"] != claim["token"]:
            raise BusyError(f"Another {name} is running on this database. Try again when it has ended.")
        database.run(query("state/make_lock"), name=name)
        run(query("state/hold_lock"), name=name)
        yield lambda: run(query("state/ping"))
