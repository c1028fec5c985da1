"""Decides what is kept of the stream. A limit drops additions, and never a deletion or an opt-out."""

from collections.abc import Iterator

from simgraph.connectors.bluesky import stream_store as stream
from simgraph.connectors.bluesky.records import Records
from simgraph.files.platforms.entries import Entry, Keyed, Standing, mention
from simgraph.files.platforms.jetstream import Translator
from simgraph.network.events import Event
from simgraph.store.database import Database

_REMEMBERED_REPLIES = 500_000  # and as many before them: 60 MB, and some ten hours of the network


class Admission:
    def __init__(self, translator: Translator, accounts: frozenset[str]) -> None:
        self.translator, self.accounts = translator, accounts
        self._replies: tuple[set[int], set[int]] = set(), set()

    def changes(self, database: Database, messages: list[list[Entry]], before: int) -> stream.Changes:
        """What the entries of these messages amount to. The retention period starts at `before`."""
        batch = _Batch(self, database, [entries for entries in messages if entries], before)
        return batch.changes()

    def lists(self, user: str | None) -> bool:
        return not self.accounts or user in self.accounts

    def remember_reply(self, post: str) -> None:
        if len(self._replies[0]) >= _REMEMBERED_REPLIES:
            self._replies = set(), self._replies[0]
        self._replies[0].add(hash(post))

    def is_reply(self, post: str) -> bool:
        return any(hash(post) in replies for replies in self._replies)


class _Batch:
    """A message's last entry says what happened. One before it hides that post, or dates the post shared."""

    def __init__(
        self, limits: Admission, database: Database, messages: list[list[Entry]], before: int
    ) -> None:
        self._limits, self._messages, self._before = limits, messages, before
        self._by_language = bool(limits.translator.languages)
        happenings = [entries[-1] for entries in messages]
        events = [entry.event if isinstance(entry, Keyed) else entry for entry in happenings]
        posts = {event.post for event in events if isinstance(event, Event) and event.post}
        users = {user for event in events for user in self._asked_about(event) if user}
        self._posts, self._users = stream.known(database, posts, users)
        self._records = Records(database, [entry for entry in happenings if isinstance(entry, Keyed)])
        self._changes = stream.Changes()

    def changes(self) -> stream.Changes:
        for *before, entry in self._messages:
            self._changes.events += self._events(entry, [one for one in before if isinstance(one, Event)])
        self._changes.records = self._records.rows()
        return self._changes

    def _asked_about(self, event: Event | Standing) -> tuple[str | None, ...]:
        if isinstance(event, Standing) or event.type == "user":
            return (event.user,)
        return (event.user, event.target) if self._by_language and event.target else ()

    def _events(self, entry: Entry, before: list[Event]) -> Iterator[Event]:
        if isinstance(entry, Standing):
            yield from self._standing(entry)
        elif isinstance(entry, Keyed):
            yield from self._keyed(entry, before)
        elif entry.type == "post":
            yield from self._post(entry, before)
        elif entry.type != "user" or self._takes_part(entry.user):
            if entry.post and entry.post not in self._posts:
                self._changes.passing.append(entry.post)
            yield entry

    def _standing(self, standing: Standing) -> Iterator[Event]:
        if standing.holds or standing.reason in self._users.get(standing.user, ()):
            reasons = self._changes.reasons[standing.user] = self._users.setdefault(standing.user, set())
            yield from standing.applied_to(reasons)

    def _post(self, event: Event, hiding: list[Event]) -> Iterator[Event]:
        post, limits = event.post or "", self._limits
        if post in self._posts or (limits.lists(event.user) and limits.translator.wants(event.lang)):
            self._users.setdefault(event.user or "", set())
            kept = event if event.time >= self._before else mention(post, event.user, event.time)
        elif not hiding or self._by_language:
            return
        # A listed account may yet share this outsider's post, which must then stay out of feeds.
        elif event.reply_to:
            limits.remember_reply(post)
            return
        else:
            kept = mention(post, None, event.time)
        self._posts.add(post)
        yield from (*hiding, kept)

    def _keyed(self, keyed: Keyed, dating: list[Event]) -> Iterator[Event]:
        event, post = keyed.event, keyed.event.post
        if event.kind.action == "unlink":
            if undoing := self._records.undo(keyed):
                yield from undoing.with_implied()
        elif self._keeps_link(event):
            if post and post not in self._posts:
                self._posts.add(post)
                if self._limits.is_reply(post):
                    yield Event("hide", event.time, post=post)
                yield from dating
            self._users.setdefault(event.user or "", set())
            self._records.make(keyed)
            yield event

    def _keeps_link(self, event: Event) -> bool:
        if event.post:  # the language of a post that is not held is unknown, or unwanted
            return self._limits.lists(event.user) and (event.post in self._posts or not self._by_language)
        if not self._limits.accounts and not self._by_language:
            return True
        return self._takes_part(event.user) or (event.type == "block" and self._takes_part(event.target))

    def _takes_part(self, user: str | None) -> bool:
        return user in (self._limits.accounts or self._users)
