"""The commit of events: many callers' batches in one transaction, each applied once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from neo4j import Record

from simgraph.network.events import Event
from simgraph.network.terms import compact_terms
from simgraph.network.text import tombstone_of
from simgraph.store import log
from simgraph.store.database import Database, Run, retrying
from simgraph.store.queries import query
from simgraph.store.writes import Statements, Writes, bundled, write

_Mention = tuple[Literal["user", "post"], str]
_Also = Callable[[Run], None] | None


class Submission(NamedTuple):
    """One caller's batch. `receipt` is its idempotency key, and `digest` tells its content from another's."""

    events: list[Event]
    receipt: str | None = None
    digest: str = ""


class Commit(NamedTuple):
    """The result of a commit: its entry in the log, and the digests of its receipts."""

    epoch: str
    change: log.Change
    digests: dict[str, str]  # for each receipt, the digest of the batch that first came with it


def commit(database: Database, submissions: Sequence[Submission], also: _Also = None) -> Commit:
    """Write the submissions' events and those that they imply, in one transaction.

    It leaves out repeated batches and what has been erased.
    Tombstones and receipts are seldom met, so it writes as if there were none, and starts over if there are.

    `also` writes last in the same transaction, as a stream does with its cursor.
    """
    erased: set[_Mention] = set()
    known: dict[str, str] = {}
    while True:
        if done := _attempt(database, submissions, erased, known, also):
            return done


def _attempt(
    database: Database,
    submissions: Sequence[Submission],
    erased: set[_Mention],
    known: dict[str, str],
    also: _Also,
) -> Commit | None:
    """Try to commit once.

    On meeting a tombstone or a receipt that is not yet in `erased` or `known`, add it there, write nothing
    and return None.
    """
    digests, offered = dict(known), list[Event]()
    for events, receipt, digest in submissions:
        if receipt not in digests:
            offered += (event for given in events for event in _with_terms(given).with_implied())
        if receipt is not None:
            digests.setdefault(receipt, digest)
    receipts = {receipt: digest for receipt, digest in digests.items() if receipt not in known}
    events = list(_without_erased(database, offered, set(erased)))
    writes = Writes()
    for event in events:
        writes.add_event(event)
    for event in offered if erased else ():
        if event.kind.action == "erase" and event.user and event.subject in erased:
            writes.confirm_erasure(event.user)
    mentions = {
        tombstone_of(*mention): mention for mention in {m for event in events for m in _mentions(event)}
    }
    writes.receipts = receipts
    entry = log.entry(
        "events",
        log.record_of(events),
        newest=writes.newest,
        invalidates_prob=writes.invalidates_prob,
        traits=list(writes.traits),
        tombstones=list(mentions),
        receipts=list(receipts),
    )
    found = _write(database, entry, writes.statements(), also)
    if found["erased"] or found["repeated"]:
        erased.update(mentions[tombstone] for tombstone in found["erased"])
        known.update(found["repeated"])
        return None
    return Commit(found["epoch"], log.Change(found["seq"], "events", events), digests)


def _with_terms(event: Event) -> Event:
    return event._replace(terms=compact_terms(event.text).hex()) if event.text else event


def _write(database: Database, entry: dict[str, Any], statements: Statements, also: _Also) -> Record:
    if also is None and (bundle := bundled(statements)):
        return database.run(bundle[0], **entry, **bundle[1])[0]

    def in_steps() -> Record:
        with database.transaction() as run:
            found = run(query("log/append"), **entry)[0]
            if not (found["erased"] or found["repeated"]):
                write(run, statements)
                if also:
                    also(run)
            return found

    return retrying(in_steps)


def _without_erased(database: Database, events: list[Event], erased: set[_Mention]) -> Iterator[Event]:
    """Yield the events that bring nothing erased back, counting erasures among them from their place on."""
    for event in events:
        if erased:
            if ("post", event.reply_to) in erased:
                event = event._replace(reply_to=None)
            if ("post", event.quote_of) in erased:
                event = event._replace(quote_of=None)
            if _is_late_post(database, event, erased):
                event = Event("delete_post", event.time, post=event.post)
            elif not erased.isdisjoint(_mentions(event)):
                continue
        if event.kind.action == "erase":
            erased.update(_mentions(event))
        yield event


def _is_late_post(database: Database, event: Event, erased: set[_Mention]) -> bool:
    """Tell whether an event names an erased user's post, which a share without an author could bring in."""
    author = event.user if event.kind.action == "publish" else event.author
    if ("user", author) not in erased or ("post", event.post) in erased:
        return False
    return not database.one("lookup/has_author", id=event.post)["has_author"]


def _mentions(event: Event) -> Iterator[_Mention]:
    for user in (event.user, event.target, event.author):
        if user:
            yield "user", user
    for post in (event.post, event.reply_to, event.quote_of):
        if post:
            yield "post", post
