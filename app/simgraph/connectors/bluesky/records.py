"""A deletion names only a record's key. This finds the link that it undoes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from simgraph.connectors.bluesky import stream_store as stream
from simgraph.files.platforms.entries import Keyed
from simgraph.network.events import Event, Link
from simgraph.store.database import Database

_Linked = tuple[Link, str, str]  # with its user and its target


class Records:
    """For one batch. An account can make the same link twice; it stands until its last record goes."""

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
        link, user, number = _link_of(keyed.event), keyed.event.user or "", _number_of(keyed.key)
        if (target := self._targets.pop((link, user, number), None)) is None:
            return None
        self._held[link, user, target].discard(number)
        self._removed.setdefault((link, user, target), []).append(number)
        if self._held[link, user, target]:
            return None
        return keyed.event._replace(target=target) if link.to == "user" else keyed.event._replace(post=target)

    def rows(self) -> dict[Link, list[Any]]:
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
    """For each user who deletes: those records, and the targets of the links made in this same batch."""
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
    """Neo4j keeps a list of one number beside the link's time, but a list of texts in a block of its own."""
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)
