"""The one way by which messages reach the database, from the socket or fetched."""

import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from threading import RLock

from simgraph.config.home import Home
from simgraph.connectors.bluesky import stream_store as stream
from simgraph.connectors.bluesky.admission import Admission, Limits, Source, Translated
from simgraph.files.platforms.entries import MALFORMED, Withholding
from simgraph.files.platforms.jetstream import MICROS, Message
from simgraph.network.events import Event
from simgraph.units import DAY

DEFAULT_RETENTION_DAYS = 7

Notes = Mapping[str, Mapping[str, int]]  # properties to set, by account


@dataclass
class Counts:
    messages: int = 0
    events: int = 0
    malformed: int = 0
    reconnections: int = 0


class Intake:
    """The committer of messages, for any thread. Its `lock` also guards the circle."""

    def __init__(self, home: Home, limits: Limits) -> None:
        self._home, self.limits, self._owner = home, limits, uuid.uuid4().hex
        days = home.settings.retention_days or max(DEFAULT_RETENTION_DAYS, home.settings.lifetime_hours / 24)
        self.retention, self.counts, self.lock = int(days * DAY), Counts(), RLock()
        self.kept_seconds = self.retention  # a budget may afford less
        self.awaited: list[str] = []  # the posts that vetting has yet to hear of
        stream.claim(home.database, self._owner)
        self.stored, self._returns = stream.read_stream(home.database), stream.returns(home.database)

    @property
    def now(self) -> float:
        """The stream's time, which is the wall clock's until it has stored a message."""
        return self.stored.micros / MICROS if self.stored.micros else time.time()

    @property
    def whole_since(self) -> int:
        """The time since which the stream has missed nothing. What was fetched before may have changed."""
        return self.stored.last_gap[1] if self.stored.last_gap else 1

    def take(self, messages: list[Message], reached: stream.StoredStream) -> None:
        """Store messages of the stream, and last its new position."""
        with self.lock:
            before, start = messages[0].micros // MICROS - self.retention, 0
            messages = list(self._sifted(messages))
            for place in self._turning_points(messages):
                self._commit(self._changes(messages[start:place], "stream", before))
                self._turn(messages[place], reached.floor or before)
                start = place
            self._commit(self._changes(messages[start:], "stream", before), reached)

    def take_fetched(
        self, messages: list[Message], source: Source, notes: Notes, events: Collection[Event] = ()
    ) -> None:
        """Store fetched messages, with notes on accounts and with further events."""
        with self.lock:
            changes = self._changes(messages, source, int(self.now) - self.retention)
            changes.events += events
            changes.noted = {account: dict(noted) for account, noted in notes.items()}
            self._commit(changes)

    def _sifted(self, messages: list[Message]) -> Iterator[Message]:
        """Yield the messages to store. A replay must not bring back what an account had before its return."""
        circle = self.limits.circle
        for message in messages:
            try:
                is_current = message.micros >= self._returns.get(message.did, 0)
                if is_current and (circle is None or circle.keeps(message)):
                    yield message
            except MALFORMED:
                self.counts.malformed += 1

    def _changes(self, messages: list[Message], source: Source, before: int) -> stream.StreamChanges:
        translated = []
        for message in messages:
            try:
                if entries := list(self.limits.translator.entries(message)):
                    translated.append(Translated(message.micros, entries))
                elif message.kind == "sync":
                    ending = Withholding(message.did, message.micros // MICROS, ("declared",), None)
                    translated.append(Translated(message.micros, [ending]))
            except MALFORMED:
                self.counts.malformed += 1
        return Admission(self._home.database, self.limits, translated, source, before).changes()

    def _commit(self, changes: stream.StreamChanges, reached: stream.StoredStream | None = None) -> None:
        now = reached.micros / MICROS if reached and reached.micros else self.now
        stream.store(self._home.database, self._owner, changes, reached, now)
        self.stored = reached or self.stored
        self.awaited += changes.awaited
        self.counts.events += len(changes.events)

    def _turning_points(self, messages: list[Message]) -> Iterator[int]:
        """Yield the places at which a deleted account may return, or a held one starts its records anew."""
        accounts = {one.did for one in messages if one.kind != "commit" and isinstance(one.did, str)}
        if not accounts:
            return
        database = self._home.database
        deleted = {account for account, micros in stream.erased(database, accounts).items() if micros}
        held = set(stream.known(database, (), accounts).reasons)
        for place, message in enumerate(messages):
            with suppress(*MALFORMED):
                if message.did not in accounts:
                    continue
                if message.kind == "commit":
                    held.add(message.did)
                elif message.kind == "account" and message.body.get("status") == "deleted":
                    deleted.add(message.did)
                elif message.did in (
                    held if message.kind == "sync" else deleted if _is_active(message) else ()
                ):
                    yield place

    def _turn(self, message: Message, floor: int) -> None:
        database, account = self._home.database, message.did
        if message.kind == "sync":
            stream.drop_records(database, account, floor)
        else:
            stream.lift_tombstone(database, account, message.micros)
            notes = {account: {"bluesky_returned": message.micros}}
            self.take_fetched([], "stream", notes, [Event("user", message.micros // MICROS, account)])
            self._returns[account] = message.micros


def _is_active(message: Message) -> bool:
    return message.kind == "account" and message.body["active"] is True
