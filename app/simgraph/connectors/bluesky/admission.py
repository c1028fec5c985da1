"""What a batch of messages changes in the database. No limit drops a deletion or an opt-out."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from simgraph.connectors.bluesky import stream_store as stream
from simgraph.connectors.bluesky.circle import Circle
from simgraph.connectors.bluesky.deletions import Deletions
from simgraph.files.platforms.entries import Entry, Withholding, mention
from simgraph.files.platforms.jetstream import Translator
from simgraph.network.events import Event, Keyed
from simgraph.store.database import Database
from simgraph.store.records import Records

# A post that comes from the AppView has been vetted.
Source = Literal["stream", "repository", "appview"]


class Limits(NamedTuple):
    """A stream's limits. With a `circle`, which has sifted the messages, outsiders' posts await vetting."""

    translator: Translator
    circle: Circle | None
    enrols: bool
    deletions: Deletions


class Translated(NamedTuple):
    """A message's time and entries. The last says what happened. One before it hides or dates its post."""

    micros: int
    entries: list[Entry]


class Admission:
    """The admission of one batch of messages. The retention period starts at `before`."""

    def __init__(
        self, database: Database, limits: Limits, messages: list[Translated], source: Source, before: int
    ) -> None:
        self._limits, self._messages, self._source, self._before = limits, messages, source, before
        self._by_language = bool(limits.translator.languages) and not limits.circle
        happenings = [message.entries[-1] for message in messages]
        events = [entry.event if isinstance(entry, Keyed) else entry for entry in happenings]
        posts = {event.post for event in events if isinstance(event, Event) and event.post}
        users = {user for event in events for user in self._asked_about(event) if user}
        self._awaited, self._users = stream.known(database, posts, users)
        self._erased = stream.erased(database, [one.user for one in events if _is_deletion(one) and one.user])
        self._records = Records(database, [entry for entry in happenings if isinstance(entry, Keyed)])
        self._changes = stream.StreamChanges()

    def changes(self) -> stream.StreamChanges:
        for micros, (*before, entry) in self._messages:
            self._changes.events += self._events(
                micros, entry, [one for one in before if isinstance(one, Event)]
            )
        self._changes.records = self._records.rows()
        return self._changes

    def _asked_about(self, event: Event | Withholding) -> tuple[str | None, ...]:
        if isinstance(event, Withholding) or event.type == "user":
            return (event.user,)
        return (event.user, event.target) if self._by_language and event.target else ()

    def _events(self, micros: int, entry: Entry, before: list[Event]) -> Iterator[Event]:
        if isinstance(entry, Withholding):
            yield from self._withholding(entry)
        elif isinstance(entry, Keyed):
            yield from self._keyed(micros, entry, before)
        elif entry.type == "post":
            yield from () if self._is_cancelled(entry.post, micros) else self._post(entry, before)
        elif entry.type == "delete_post":
            yield from self._post_deletion(micros, entry)
        elif entry.type == "delete_user":
            yield from self._account_deletion(micros, entry)
        elif entry.user in self._users or (
            self._limits.circle and self._limits.circle.is_own(entry.user or "")
        ):
            yield entry

    def _is_cancelled(self, record: object, micros: int) -> bool:
        return self._limits.deletions.cancels(record, micros if self._source == "stream" else 0)

    def _withholding(self, change: Withholding) -> Iterator[Event]:
        # Thousands of accounts go every day. Should a post of one be shared, vetting will not find it.
        if self._limits.enrols and change.user not in self._users and change.starts != "declared":
            return
        if change.starts or not set(change.ends).isdisjoint(self._users.get(change.user, ())):
            reasons = self._changes.reasons[change.user] = self._users.setdefault(change.user, set())
            yield from change.applied_to(reasons)

    def _account_deletion(self, micros: int, event: Event) -> Iterator[Event]:
        """Erase an account, but not twice, which would make it final."""
        user = event.user or ""
        if user not in self._erased:
            self._erased[user] = self._changes.deleted[user] = micros
            yield event

    def _post_deletion(self, micros: int, event: Event) -> Iterator[Event]:
        post, is_held = event.other, event.other in self._awaited
        self._limits.deletions.note(post, micros, was_held=is_held)
        if is_held or not self._limits.enrols:  # or else vetting will find it gone
            self._changes.passing += () if is_held else (post,)
            yield event

    def _post(self, event: Event, hiding: list[Event]) -> Iterator[Event]:
        post, author, (translator, circle, *_) = event.other, event.user or "", self._limits
        if not translator.wants(event.lang):
            if post not in self._awaited:
                return
            if self._awaited[post]:
                hiding = [Event("hide", event.time, post=post)]
        self._users.setdefault(author, set())
        is_outsiders = circle is not None and author not in circle.members and self._source != "appview"
        kept = event if event.time >= self._before else mention(post, author, event.time)
        yield from hiding
        yield self._held(kept._replace(sensitive=event.sensitive), awaits=is_outsiders and not hiding)

    def _held(self, event: Event, *, awaits: bool) -> Event:
        """Note a post as held. One that has been vetted is not awaited again."""
        awaits = self._awaited[event.other] = awaits and self._awaited.get(event.other, True)
        self._changes.awaited += (event.other,) if awaits else ()
        return event._replace(awaits_post=awaits)

    def _keyed(self, micros: int, keyed: Keyed, dating: list[Event]) -> Iterator[Event]:
        event, record = keyed.event, (keyed.event.user, keyed.event.kind.link, keyed.record)
        if event.kind.action == "unlink":
            self._limits.deletions.note(record, micros, was_held=self._records.holds(keyed))
            if undoing := self._records.undo(keyed):
                yield undoing
        elif self._keeps_link(event) and not self._is_cancelled(record, micros):
            if event.post and event.post not in self._awaited:
                yield from (self._held(one, awaits=self._limits.circle is not None) for one in dating)
            self._users.setdefault(event.user or "", set())
            self._records.make(keyed)
            yield event

    def _keeps_link(self, event: Event) -> bool:
        if not self._by_language:
            return True
        if event.post:  # the language of a post that is not held is unknown, or unwanted
            return event.post in self._awaited
        return event.user in self._users or (event.type == "block" and event.target in self._users)


def _is_deletion(event: Event | Withholding) -> bool:
    return isinstance(event, Event) and event.type == "delete_user"
