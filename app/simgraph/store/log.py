"""The short-lived log through which servers see what anyone wrote."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import orjson

from simgraph.errors import UnavailableError
from simgraph.store.database import Database, Run
from simgraph.store.queries import query
from simgraph.store.state import StoredState, locked, read_state

# events: those in `body`. similar: new edges for the users in `body`, or for all. reload: anything.
# refresh: as reload, but nothing that a server shows has been withdrawn, so it may serve on meanwhile.
# keys: a key was added or revoked. prob: `propagate` wrote PROB edges. ranker: another one is live.
Kind = Literal["events", "similar", "reload", "refresh", "keys", "prob", "ranker"]

LOG_SECONDS = 60
RECEIPT_SECONDS = 24 * 3600

_BATCH = 2_000
_QUIET_BATCH = 20_000
_QUIET_SECONDS = 5
_RECEIPTS_A_TRIM = 500_000


class Change(NamedTuple):
    seq: int
    kind: Kind
    body: Any


def entry(kind: Kind, body: Any = None, **given: Any) -> dict[str, Any]:
    """The parameters of log/append."""
    defaults = {"newest": None, "unsettles": False, "traits": (), "tombstones": (), "receipts": ()}
    return {"kind": kind, "body": orjson.dumps(body).decode(), **defaults, **given}


def append(run: Run, kind: Kind, body: Any = None, *, unsettles: bool = False) -> None:
    """Takes the write lock, so it comes first in its transaction."""
    run(query("log/append"), **entry(kind, body, unsettles=unsettles))


def announce(database: Database, kind: Kind, body: Any = None, **state: Any) -> None:
    """Record a change that is already written, together with new values for the state node."""
    with database.transaction() as run:
        append(run, kind, body, unsettles="clock" in state)
        run(query("state/set"), values=state)


def changes_since(database: Database, seq: int, limit: int = 200) -> tuple[StoredState, list[Change]]:
    found = database.run(query("log/since"), seq=seq, limit=limit)
    if found and limit and found[0]["state"]["seq"] > seq and not found[0]["changes"]:
        # A commit's number shows a moment before its change does. Under the lock, none is under way.
        with locked(database) as (run, _):
            found = run(query("log/since"), seq=seq, limit=limit)
    if not found:
        raise UnavailableError(f"The database at {database.address.uri} has been emptied.")
    state, rows = found[0]
    return StoredState(**state), [Change(number, kind, orjson.loads(body)) for number, kind, body in rows]


def trim(database: Database, seconds: float = LOG_SECONDS) -> None:
    delete_in_batches(database, query("log/trim"), seconds=seconds)


def trim_receipts(database: Database) -> None:
    """The search passes over a day's receipts, so it is made without the lock that events wait for."""
    old = database.one("log/old_receipts", seconds=RECEIPT_SECONDS, limit=_RECEIPTS_A_TRIM)["ids"]
    for start in range(0, len(old), _BATCH):
        with locked(database) as (run, _):
            run(query("log/trim_receipts"), ids=old[start : start + _BATCH])
    if len(old) == _RECEIPTS_A_TRIM:
        trim_receipts(database)


def delete_in_batches(database: Database, text: str, *, unsettles: bool = False, **parameters: Any) -> int:
    """Repeat a statement that deletes up to $limit things until it finds fewer."""
    total = 0
    while True:
        with locked(database, unsettles=unsettles) as (run, _):
            deleted: int = run(text, limit=_BATCH, **parameters)[0]["deleted"]
        total += deleted
        if deleted < _BATCH:
            return total


class Pace:
    """Sizes the batches of long work: large while the log is quiet, small while events wait behind them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._seq: int | None = None
        self._quiet_from = 0.0
        self.batches = 0

    @property
    def size(self) -> int:
        return _QUIET_BATCH if self.batches > 1 and time.monotonic() > self._quiet_from else _BATCH

    @contextmanager
    def batch(self, *, bulk: bool = False, unsettles: bool = False) -> Iterator[Run]:
        with locked(self._database, bulk=bulk, unsettles=unsettles) as (run, seq):
            if self._seq not in (None, seq):
                self._quiet_from = time.monotonic() + _QUIET_SECONDS
            self._seq, self.batches = seq, self.batches + 1
            yield run


@contextmanager
def bulk_work(database: Database, kind: Kind, body: Any = None) -> Iterator[None]:
    """Around writes that mark the state instead of listing their rows: records their end, if there were any.

    After a kill the mark stays, and the next bulk work or a running server records it.
    """
    end_bulk(database)
    yield
    end_bulk(database, kind, body)


def end_bulk(database: Database, kind: Kind = "reload", body: Any = None) -> None:
    """Clears the mark of bulk writes. If it also stands for another client's, anything may have changed."""
    if read_state(database).bulk_at is None:
        return
    with locked(database) as (run, _):
        stored = StoredState(**run(query("state/read"))[0]["state"])
        if stored.bulk_at is not None:
            append(run, *((kind, body) if stored.bulk_by in (None, database.client) else ("reload", None)))
            run(query("state/set"), values={"bulk_at": None, "bulk_by": None})
