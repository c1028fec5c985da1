"""What a restored backup takes over from the database that it replaces."""

import uuid
from collections.abc import Iterator
from typing import Any

from simgraph.store import erasure, keys, log
from simgraph.store.database import Database
from simgraph.store.queries import query

_TOMBSTONES_A_BATCH = 20_000


def succeed(restored: Database, replaced: Database | None, *, with_keys: bool) -> None:
    """Prepare a loaded backup, which no one serves yet, to take another database's place.

    If the two are states of one network, the backup gets the other's erasures and keys. A copy without keys
    counts as a new network, so what is erased in it does not outlast the next copy.
    """
    lineage = _lineage(restored)
    if replaced and lineage & (others := _lineage(replaced)):
        lineage |= others
        _repeat_erasures(restored, replaced)
        keys.replace_all(restored, keys.stored(replaced))
    if not with_keys:
        keys.remove_all(restored)
    # The backup's log has numbers that running servers have already seen.
    log.announce(
        restored, "reload", epoch=str(uuid.uuid4()), former_epochs=sorted(lineage) if with_keys else None
    )


def _lineage(database: Database) -> set[str]:
    """Collect the epochs that a database has had. Two states of one network have one in common."""
    return set(database.one("restore/lineage")["epochs"])


def _repeat_erasures(restored: Database, replaced: Database) -> None:
    later = [
        tombstone
        for some in _tombstones(replaced)
        for tombstone in restored.one("restore/differing", tombstones=some)["tombstones"]
    ]
    # This comes first, since an event about an id with a tombstone is dropped.
    erasure.erase_named(restored, {tombstone["id"] for tombstone in later})
    for start in range(0, len(later), _TOMBSTONES_A_BATCH):
        some = later[start : start + _TOMBSTONES_A_BATCH]
        restored.run(query("restore/set_tombstones"), tombstones=some)
        restored.run(query("write/erased_readers"), rows=[tombstone["id"] for tombstone in some])
    erasure.purge(restored)


def _tombstones(database: Database) -> Iterator[list[dict[str, Any]]]:
    after = ""
    while some := database.one("restore/tombstones", after=after, limit=_TOMBSTONES_A_BATCH)["tombstones"]:
        yield some
        after = some[-1]["id"]
