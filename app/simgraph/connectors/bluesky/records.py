"""The records behind links. A deletion names only a record's key, so each link keeps those of its own."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

from simgraph.connectors.bluesky import stream_store as stream
from simgraph.files.platforms.entries import Keyed
from simgraph.network.events import Event, Link
from simgraph.store.database import Database

_REMEMBERED_DELETIONS = 100_000  # and as many before them: 20 MB, and some hours of the network


class Deletions:
    """The latest deletions, for a creation that comes after its own: overtaken, or fetched before it."""

    def __init__(self) -> None:
        self._times: tuple[dict[int, float], dict[int, float]] = {}, {}

    def note(self, record: Hashable, micros: int, *, was_held: bool) -> None:
        """Note a deletion. If its record was not held, that is yet to come, whatever time it will have."""
        if len(self._times[0]) >= _REMEMBERED_DELETIONS:
            self._times = {}, self._times[0]
        self._times[0][hash(record)] = micros if was_held else self._time_of(record) or math.inf

    def cancels(self, record: Hashable, micros: int) -> bool:
        """Tell whether a creation at this time has been deleted already."""
        return micros < self._time_of(record)

    def _time_of(self, record: Hashable) -> float:
        return self._times[0].get(key := hash(record)) or self._times[1].get(key, 0)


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

    def holds(self, keyed: Keyed) -> bool:
        return (_link_of(keyed.event), keyed.event.user or "", _number_of(keyed.key)) in self._targets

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
