"""The short-lived log through which servers see what anyone wrote."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import orjson

from simgraph.errors import UnavailableError
from simgraph.network.events import EVENT_TYPES, Event
from simgraph.store.database import Database, Run
from simgraph.store.queries import query
from simgraph.store.state import StoredState, invalidate_prob, locked, read_state
from simgraph.units import DAY

Kind = Literal[
    "events",  # the body lists them
    "stories",  # the body has [post, story, topic] for posts that were given theirs
    "topics",  # any post may have a new story or topic
    "bubbles",  # any user may have a new bubble
    "similar",  # new edges for the users in the body, or for all
    "pruned",  # the posts from before the time in the body are gone
    "dropped",  # the users in the body are gone, of whom nothing was left. They have no tombstones.
    "imported",  # the body is a small `Part` of the database, which has been written
    "reload",  # anything may have changed
    "refresh",  # the same, but nothing that a server shows has been withdrawn, so it may serve on meanwhile
    "keys",  # one was added or revoked
    "prob",  # `propagate` wrote PROB edges
    "feeds",  # a named feed has changed, or an experiment has started or stopped
    "ranker",  # another one is live
]

# The log's record of an event: what a server needs, and so a text's terms in place of the text. A change of
# these fields takes a new version, at which a server that knows only the old one reloads.
RECORD_VERSION = 5
_LINK_FIELDS = ("type", "time", "user", "post", "target", "author", "dated", "awaits_post", "request")
_RECORD_FIELDS = (
    *_LINK_FIELDS,
    *("terms", "lang", "hashtags", "reply_to", "quote_of", "sensitive", "visibility", "group", "ungroup"),
    *("handle", "joined", "trusted", "discoverable", "interests"),
)
_RECORD_OF = {
    name: attrgetter(*(_LINK_FIELDS if kind.link else _RECORD_FIELDS)) for name, kind in EVENT_TYPES.items()
}

LOG_SECONDS = 60
RECEIPT_SECONDS = DAY

_BATCH = 2_000
_QUIET_BATCH = 20_000
_QUIET_SECONDS = 5
_RECEIPTS_A_TRIM = 500_000


class Change(NamedTuple):
    """One entry of the log."""

    seq: int
    kind: Kind
    body: Any


def record_of(events: list[Event]) -> dict[str, Any]:
    """Give the body under which events are logged."""
    return {"version": RECORD_VERSION, "events": [_RECORD_OF[event.type](event) for event in events]}


def entry(kind: Kind, body: Any = None, **given: Any) -> dict[str, Any]:
    """Build the parameters of log/append."""
    defaults = {"newest": None, "invalidates_prob": False, "traits": (), "tombstones": (), "receipts": ()}
    return {"kind": kind, "body": orjson.dumps(body).decode(), **defaults, **given}


def append(run: Run, kind: Kind, body: Any = None) -> None:
    """Append a change to the log. This takes the write lock, so it comes first in its transaction."""
    run(query("log/append"), **entry(kind, body))


def announce(database: Database, kind: Kind, body: Any = None, **state: Any) -> None:
    """Record a change that is already written, together with new values for the state node."""
    with database.transaction() as run:
        append(run, kind, body)
        if "clock" in state:
            invalidate_prob(run)
        run(query("state/set"), values=state)


def changes_since(database: Database, seq: int, limit: int = 200) -> tuple[StoredState, list[Change]]:
    """Return the stored state, and up to `limit` changes after number `seq`."""
    found = database.run(query("log/since"), seq=seq, limit=limit)
    if found and limit and found[0]["state"]["seq"] > seq and not found[0]["changes"]:
        # A commit's number shows a moment before its change does. Under the lock, none is under way.
        with locked(database) as (run, _):
            found = run(query("log/since"), seq=seq, limit=limit)
    if not found:
        raise UnavailableError(f"The database at {database.address.uri} has been emptied.")
    state, rows = found[0]
    return StoredState(**state), [_decoded(number, kind, orjson.loads(body)) for number, kind, body in rows]


def _decoded(seq: int, kind: Kind, body: Any) -> Change:
    if kind != "events":
        return Change(seq, kind, body)
    if not isinstance(body, dict) or body["version"] != RECORD_VERSION:
        return Change(seq, "reload", None)
    return Change(
        seq, kind, [Event(**dict(zip(_RECORD_FIELDS, row, strict=False))) for row in body["events"]]
    )


def trim(database: Database, seconds: float = LOG_SECONDS) -> None:
    """Delete the changes that are older than so many seconds."""
    delete_in_batches(database, query("log/trim"), seconds=seconds)


def trim_receipts(database: Database) -> None:
    """Delete the receipts that have expired.

    The search passes over a day's receipts, so it is made without the lock that events wait for.
    """
    old = database.one("log/old_receipts", seconds=RECEIPT_SECONDS, limit=_RECEIPTS_A_TRIM)["ids"]
    for start in range(0, len(old), _BATCH):
        with locked(database) as (run, _):
            run(query("log/trim_receipts"), ids=old[start : start + _BATCH])
    if len(old) == _RECEIPTS_A_TRIM:
        trim_receipts(database)


def delete_in_batches(database: Database, text: str, **parameters: Any) -> int:
    """Repeat a statement that deletes up to $limit things until it finds fewer."""
    total = 0
    while True:
        with locked(database) as (run, _):
            deleted: int = run(text, limit=_BATCH, **parameters)[0]["deleted"]
        total += deleted
        if deleted < _BATCH:
            return total


class Pace:
    """The batch size of long work: large while the log is quiet, small while events wait behind it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._seq: int | None = None
        self._quiet_from = 0.0
        self.batches = 0

    @property
    def size(self) -> int:
        return _QUIET_BATCH if self.batches > 1 and time.monotonic() > self._quiet_from else _BATCH

    @contextmanager
    def batch(self, *, bulk: bool = False) -> Iterator[Run]:
        """Open one batch's transaction under the write lock, and note whether others wrote since the last."""
        with locked(self._database, bulk=bulk) as (run, seq):
            if self._seq not in (None, seq):
                self._quiet_from = time.monotonic() + _QUIET_SECONDS
            self._seq, self.batches = seq, self.batches + 1
            yield run


@contextmanager
def bulk_work(database: Database, kind: Kind, body: Any = None) -> Iterator[None]:
    """Wrap writes that mark the state instead of listing their rows, and log their end if there were any.

    After a kill the mark stays, and the next bulk work or a running server records it.
    """
    end_bulk(database)
    yield
    end_bulk(database, kind, body)


def end_bulk(database: Database, kind: Kind = "reload", body: Any = None) -> None:
    """Clear the mark of bulk writes, and log their end.

    If the mark also stands for another client's writes, anything may have changed, so a reload is logged.
    """
    if read_state(database).bulk_at is None:
        return
    with locked(database) as (run, _):
        stored = StoredState(**run(query("state/read"))[0]["state"])
        if stored.bulk_at is not None:
            append(run, *((kind, body) if stored.bulk_by in (None, database.client) else ("reload", None)))
            run(query("state/set"), values={"bulk_at": None, "bulk_by": None})
