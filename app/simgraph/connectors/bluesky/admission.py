"""The choice of what is kept of the stream. A limit drops additions, never a deletion or an opt-out."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from simgraph.connectors.bluesky import stream_store as stream
from simgraph.files.platforms.entries import Entry, Keyed, Withholding, mention
from simgraph.files.platforms.jetstream import Translator
from simgraph.network.events import Event, Link
from simgraph.store.database import Database

_REMEMBERED_REPLIES = 500_000  # and as many before them: 60 MB, and some ten hours of the network


class Admission:
    """The stream's limits on accounts and languages, and its memory of recent replies."""

    def __init__(self, translator: Translator, accounts: frozenset[str]) -> None:
        self.translator, self.accounts = translator, accounts
        self._replies: tuple[set[int], set[int]] = set(), set()

    def changes(self, database: Database, messages: list[list[Entry]], before: int) -> stream.StreamChanges:
        """Turn these messages' entries into changes to store. The retention period starts at `before`."""
        batch = _Batch(self, database, [entries for entries in messages if entries], before)
        return batch.changes()

    def lists(self, user: str | None) -> bool:
        """Say whether a user is a listed account. Without a list, everyone is."""
        return not self.accounts or user in self.accounts

    def remember_reply(self, post: str) -> None:
        if len(self._replies[0]) >= _REMEMBERED_REPLIES:
            self._replies = set(), self._replies[0]
        self._replies[0].add(hash(post))

    def is_reply(self, post: str) -> bool:
        return any(hash(post) in replies for replies in self._replies)


class _Batch:
    """The admission of one batch of messages.

    A message's last entry says what happened. One before it hides that post, or dates the post shared.
    """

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
        self._changes = stream.StreamChanges()

    def changes(self) -> stream.StreamChanges:
        for *before, entry in self._messages:
            self._changes.events += self._events(entry, [one for one in before if isinstance(one, Event)])
        self._changes.records = self._records.rows()
        return self._changes

    def _asked_about(self, event: Event | Withholding) -> tuple[str | None, ...]:
        if isinstance(event, Withholding) or event.type == "user":
            return (event.user,)
        return (event.user, event.target) if self._by_language and event.target else ()

    def _events(self, entry: Entry, before: list[Event]) -> Iterator[Event]:
        if isinstance(entry, Withholding):
            yield from self._withholding(entry)
        elif isinstance(entry, Keyed):
            yield from self._keyed(entry, before)
        elif entry.type == "post":
            yield from self._post(entry, before)
        elif entry.type != "user" or self._takes_part(entry.user):
            if entry.post and entry.post not in self._posts:
                self._changes.passing.append(entry.post)
            yield entry

    def _withholding(self, change: Withholding) -> Iterator[Event]:
        if change.starts or not set(change.ends).isdisjoint(self._users.get(change.user, ())):
            reasons = self._changes.reasons[change.user] = self._users.setdefault(change.user, set())
            yield from change.applied_to(reasons)

    def _post(self, event: Event, hiding: list[Event]) -> Iterator[Event]:
        post, limits = event.post or "", self._limits
        if post in self._posts or (limits.lists(event.user) and limits.translator.wants(event.lang)):
            self._users.setdefault(event.user or "", set())
            kept = event if event.time >= self._before else mention(post, event.user, event.time)
        elif not (hiding or event.sensitive) or self._by_language:
            return
        # A listed account may yet share this outsider's post, which must then be hidden or flagged.
        elif hiding:
            limits.remember_reply(post)
            return
        else:
            kept = mention(post, None, event.time)
        self._posts.add(post)
        yield from (*hiding, kept._replace(sensitive=event.sensitive))

    def _keyed(self, keyed: Keyed, dating: list[Event]) -> Iterator[Event]:
        event, post = keyed.event, keyed.event.post
        if event.kind.action == "unlink":
            if undoing := self._records.undo(keyed):
                yield undoing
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


_Linked = tuple[Link, str, str]  # with its user and its target


class Records:
    """The records behind the links that one batch touches.

    An account can make the same link twice, and the link stands until its last record goes.
    """

    def __init__(self, database: Database, batch: list[Keyed]) -> None:
        self._held: defaultdict[_Linked, set[int]] = defaultdict(set)
        self._targets: dict[tuple[Link, str, int], str] = {}
        self._removed: dict[_Linked, list[int]] = {}  # has every link that changed
        for link, rows in _to_look_up(batch).items():
            for user, target, numbers in stream.recorded(database, link, rows):
                self._hold(link, user, target, numbers)

    def make(self, keyed: Keyed) -> None:
        event = keyed.event
        linked = _link_of(event), event.user or "", event.other
        self._hold(*linked, [_number_of(keyed.key)])
        self._removed.setdefault(linked, [])

    def undo(self, keyed: Keyed) -> Event | None:
        """Remove a record, and return the event that undoes its link if it was the last."""
        link, user, number = _link_of(keyed.event), keyed.event.user or "", _number_of(keyed.key)
        if (target := self._targets.pop((link, user, number), None)) is None:
            return None
        self._held[link, user, target].discard(number)
        self._removed.setdefault((link, user, target), []).append(number)
        if self._held[link, user, target]:
            return None
        return keyed.event._replace(target=target) if link.to == "user" else keyed.event._replace(post=target)

    def rows(self) -> dict[Link, list[Any]]:
        """List the changed links that still stand, as (user, target, held records, removed records)."""
        rows = defaultdict(list)
        for (link, user, target), removed in self._removed.items():
            if held := self._held[link, user, target]:
                rows[link].append((user, target, list(held), removed))
        return rows

    def _hold(self, link: Link, user: str, target: str, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._held[link, user, target].add(number)
            self._targets[link, user, number] = target


def _to_look_up(batch: list[Keyed]) -> dict[Link, list[Any]]:
    """List, for each user who deletes, those records and the targets of their links in this batch."""
    asked: defaultdict[Link, dict[str | None, Any]] = defaultdict(dict)
    for event, key in batch:
        if event.kind.action == "unlink":
            asked[_link_of(event)].setdefault(event.user, (event.user, [], []))[1].append(_number_of(key))
    for event, _ in batch:
        if event.kind.action == "link" and (row := asked.get(_link_of(event), {}).get(event.user)):
            row[2].append(event.other)
    return {link: list(rows.values()) for link, rows in asked.items()}


def _link_of(event: Event) -> Link:
    assert event.kind.link
    return event.kind.link


def _number_of(key: str) -> int:
    """Hash a record's key to a 64-bit number.

    Neo4j keeps a list of one number beside the link's time, but a list of texts in a block of its own.
    """
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)
