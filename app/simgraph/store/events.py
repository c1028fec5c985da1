"""Commits events: many callers' batches in one transaction, each applied once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from simgraph.network.events import Event
from simgraph.network.text import tombstone_of
from simgraph.store import log
from simgraph.store.database import Database, Run
from simgraph.store.queries import query
from simgraph.store.writes import Writes

_Mention = tuple[Literal["user", "post"], str]
_Also = Callable[[Run], None] | None


class Submission(NamedTuple):
    """One caller's batch. `receipt` is its idempotency key, and `digest` tells its content from another's."""

    events: list[Event]
    receipt: str | None = None
    digest: str = ""


class Commit(NamedTuple):
    epoch: str
    change: log.Change
    digests: dict[str, str]  # for each receipt, the digest of the batch that first came with it


class _StaleError(Exception):
    """The transaction found a tombstone or a receipt that it had not reckoned with."""


def commit(database: Database, submissions: Sequence[Submission], also: _Also = None) -> Commit:
    """Tombstones and receipts are seldom met, so write as if there were none, and start over if there are.

    `also` writes last in the same transaction, as a stream does with its cursor.
    """
    erased: set[_Mention] = set()
    known: dict[str, str] = {}
    while True:
        try:
            return _attempt(database, submissions, erased, known, also)
        except _StaleError:
            continue


def logged_events(change: log.Change) -> list[Event]:
    return [event if isinstance(event, Event) else Event(*event) for event in change.body]


def _attempt(
    database: Database,
    submissions: Sequence[Submission],
    erased: set[_Mention],
    known: dict[str, str],
    also: _Also,
) -> Commit:
    digests, offered = dict(known), []
    for events, receipt, digest in submissions:
        if receipt not in digests:
            offered += events
        if receipt is not None:
            digests.setdefault(receipt, digest)
    receipts = {receipt: digest for receipt, digest in digests.items() if receipt not in known}
    events = list(_sparing(offered, set(erased)))
    writes = Writes()
    for event in events:
        writes.add_event(event)
    mentions = {
        tombstone_of(*mention): mention for mention in {m for event in events for m in _mentions(event)}
    }
    with database.transaction() as run:
        found = log.append(
            run,
            "events",
            [event[:-2] for event in events],  # no engine needs a text or a handle
            newest=writes.newest,
            unsettles=writes.unsettles,
            tombstones=list(mentions),
            receipts=list(receipts),
        )
        if found["erased"] or found["repeated"]:
            erased.update(mentions[tombstone] for tombstone in found["erased"])
            known.update(found["repeated"])
            raise _StaleError
        writes.run(run)
        if receipts:
            run(query("write/receipts"), rows=list(receipts.items()))
        if also:
            also(run)
    return Commit(found["epoch"], log.Change(found["seq"], "events", events), digests)


def _sparing(events: list[Event], erased: set[_Mention]) -> Iterator[Event]:
    """The events that bring nothing erased back, counting erasures among them from their place on."""
    for event in events:
        if erased:
            if ("post", event.reply_to) in erased:
                event = event._replace(reply_to=None)
            if not erased.isdisjoint(_mentions(event)):
                continue
        if event.type in ("delete_user", "delete_post"):
            erased.update(_mentions(event))
        yield event


def _mentions(event: Event) -> Iterator[_Mention]:
    for user in (event.user, event.target, event.author):
        if user:
            yield "user", user
    for post in (event.post, event.reply_to):
        if post:
            yield "post", post
