"""The records behind links. A deletion names only a record, so each link keeps the numbers of its own."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from simgraph.network.events import Event, Keyed, Link
from simgraph.store.database import Database, Run
from simgraph.store.events import Submission, commit
from simgraph.store.queries import query
from simgraph.store.state import locked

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
            for user, target, numbers in database.run(query("records/of_links", link), rows=rows)[0][0]:
                self._hold(link, user, target, numbers)

    def make(self, keyed: Keyed) -> None:
        event = keyed.event
        linked = _link_of(event), event.user or "", event.other
        self._hold(*linked, [keyed.record])
        self._removed.setdefault(linked, [])

    def holds(self, keyed: Keyed) -> bool:
        return (_link_of(keyed.event), keyed.event.user or "", keyed.record) in self._targets

    def undo(self, keyed: Keyed) -> Event | None:
        """Remove a record, and return the event that undoes its link if it was the last."""
        link, user, number = _link_of(keyed.event), keyed.event.user or "", keyed.record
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


def change(run: Run, rows: dict[Link, list[Any]], *, is_import: bool = False) -> None:
    """Add and remove links' records, which come as `Records.rows` lists them."""
    for link, own in rows.items():
        run(query("records/change", link), rows=own, imported=is_import or None)


def add_imported(database: Database, link: Link, rows: list[tuple[str, str, list[int]]]) -> None:
    """Give stored links the records that an import has for them, each as (user, target, records)."""
    with locked(database) as (run, _):
        change(run, {link: [(*row, []) for row in rows]}, is_import=True)


def undo(database: Database, deleted: list[Keyed]) -> None:
    """Remove these records, and undo each stored link that loses its last."""
    held = Records(database, deleted)
    undoings = [event for keyed in deleted if (event := held.undo(keyed))]
    if undoings or held.rows():
        commit(database, [Submission(undoings)], partial(change, rows=held.rows()))


def _to_look_up(batch: list[Keyed]) -> dict[Link, list[Any]]:
    """List, for each user who deletes, those records and the targets of their links in this batch."""
    asked: defaultdict[Link, dict[str | None, Any]] = defaultdict(dict)
    for event, record in batch:
        if event.kind.action == "unlink":
            asked[_link_of(event)].setdefault(event.user, (event.user, [], []))[1].append(record)
    for event, _ in batch:
        if event.kind.action == "link" and (row := asked.get(_link_of(event), {}).get(event.user)):
            row[2].append(event.other)
    return {link: list(rows.values()) for link, rows in asked.items()}


def _link_of(event: Event) -> Link:
    assert event.kind.link
    return event.kind.link
