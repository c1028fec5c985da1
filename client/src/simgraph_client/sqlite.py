"""An outbox in a site's own SQLite database."""

import json
import sqlite3
import time
from collections.abc import Sequence

from simgraph_client.sender import Row
from simgraph_client.shapes import Event

# Without AUTOINCREMENT, SQLite would use the ids of deleted rows again.
_TABLE = """
CREATE TABLE IF NOT EXISTS simgraph_outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    claimed INTEGER NOT NULL DEFAULT 0,
    refusal TEXT
)"""
_INDEX = "CREATE INDEX IF NOT EXISTS simgraph_outbox_claimed ON simgraph_outbox (id) WHERE claimed"
_ROWS = "SELECT id, CAST(body AS BLOB) FROM simgraph_outbox"


class SqliteOutbox:
    """The table `simgraph_outbox`: a site calls `create` and `add`, and a `Sender` calls the rest.

    The connection must use transactions, as it does by default, and not be in autocommit mode.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def create(self) -> None:
        """Make the table if it is missing."""
        self._db.execute(_TABLE)
        self._db.execute(_INDEX)

    def add(self, event: Event) -> None:
        """Add an event within the caller's transaction. Its `time` is by default now, not when it is sent."""
        body = json.dumps({"time": int(time.time()), **event})
        self._db.execute("INSERT INTO simgraph_outbox (body) VALUES (?)", [body])

    def oldest(self, limit: int) -> list[Row]:
        found = self._db.execute(f"{_ROWS} WHERE refusal IS NULL ORDER BY id LIMIT ?", [limit])
        return [Row(*row) for row in found]

    def claim(self, rows: Sequence[Row]) -> None:
        with self._db:
            self._db.execute("UPDATE simgraph_outbox SET claimed = 0 WHERE claimed")
            self._db.executemany("UPDATE simgraph_outbox SET claimed = 1 WHERE id = ?", _ids(rows))

    def claimed(self) -> list[Row]:
        return [Row(*row) for row in self._db.execute(f"{_ROWS} WHERE claimed ORDER BY id")]

    def remove(self, rows: Sequence[Row]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM simgraph_outbox WHERE id = ?", _ids(rows))

    def set_aside(self, row: Row, reason: str) -> None:
        with self._db:
            self._db.execute(
                "UPDATE simgraph_outbox SET claimed = 0, refusal = ? WHERE id = ?", [reason, row.id]
            )


def _ids(rows: Sequence[Row]) -> list[tuple[int]]:
    return [(row.id,) for row in rows]
