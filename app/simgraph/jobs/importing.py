"""Tables into the database, and out again."""

import csv
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from simgraph import progress
from simgraph.config import sizing
from simgraph.config.home import Home
from simgraph.files.hints import Columns, Hints
from simgraph.files.reading import Inputs
from simgraph.files.spool import scratch_in
from simgraph.files.staging import Staged, stage
from simgraph.files.writing import Format, write_tables
from simgraph.jobs.rejects import scrub_rejects
from simgraph.jobs.topics.learning import label_new_posts
from simgraph.network.events import KEYED, LINKS
from simgraph.network.tables import SCHEMAS
from simgraph.network.text import LIST_SEPARATOR
from simgraph.store import erasure, events, log, records, state, tables
from simgraph.store.database import Database
from simgraph.store.foreign import ForeignDatabase
from simgraph.store.loading import ids_held
from simgraph.store.restating import Part

# Below this many rows, starting Neo4j's offline importer costs more than it saves.
OFFLINE_ROWS = 50_000
_ROWS_A_BATCH = 20_000
# A server's own events wait while it takes an import in place.
_MOST_ROWS_IN_PLACE = 10_000
_LINKS_A_COMMIT = 2_000


def import_tables(
    home: Home,
    inputs: Inputs,
    *,
    kind: str | None = None,
    columns: Columns | None = None,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Import files or frames, and report what was read.

    Everything is read before anything is written, and writing it again changes nothing.
    """
    began = time.monotonic()
    with _staged(home, inputs, kind, columns) as staged:
        if not dry_run:
            _write(home, staged)
            scrub_rejects(home)
        summary, undiscoverable = staged.summary, staged.undiscoverable
    if undiscoverable:
        progress.note(
            f"Accounts that are not discoverable, and reach only their followers: {undiscoverable:,}."
        )
    return {
        **summary.rows,
        "undiscoverable": undiscoverable,
        "rejected": summary.rejected,
        "rejects": str(summary.rejects) if summary.rejects else None,
        "files": [asdict(file) for file in summary.files],
        "skipped": summary.skipped,
        "seconds": time.monotonic() - began,
    }


def import_graph(
    home: Home, uri: str, password: str, queries: Mapping[str, str], *, dry_run: bool = False
) -> dict[str, Any]:
    """Import from someone's own Neo4j, with a query for each kind of table."""
    for kind in queries:
        Hints.of(kind, None)
    with closing(ForeignDatabase(uri, password)) as foreign:
        return import_tables(
            home, {kind: foreign.rows(text) for kind, text in queries.items()}, dry_run=dry_run
        )


def export_tables(home: Home, folder: Path, format: Format = "csv") -> dict[str, int]:
    """Write tables that import back to the same graph, without what was erased."""
    erasure.purge(home.database)
    return write_tables(tables.read_batches(home.database), folder, format)


@contextmanager
def _staged(home: Home, inputs: Inputs, kind: str | None, columns: Columns | None) -> Iterator[Staged]:
    folder, now = home.settings.home, int(time.time())
    rejects = folder / "rejects" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.csv"
    with stage(
        inputs, now=now, workdir=folder / "scratch", rejects=rejects, kind=kind, columns=columns
    ) as staged:
        yield staged


def _write(home: Home, staged: Staged) -> None:
    if home.is_local:
        _require_disk(home, staged)
    newest = staged.newest
    is_old = newest is not None and time.time() - newest >= home.settings.lifetime
    clock = {"clock": "archive", "newest": newest} if is_old else {"newest": newest}
    was_empty = _write_offline(home, staged, clock)
    if not was_empty:
        was_empty = _write_online(home.database, staged, clock)
    if was_empty and newest is not None and is_old:
        progress.note(
            f"This data ended on {datetime.fromtimestamp(newest, UTC):%Y-%m-%d}, so the database is now an "
            "archive: its clock stands at its newest post or share. `simadmin clock live` changes that."
        )


def _require_disk(home: Home, staged: Staged) -> None:
    """Raise if the disk has no room for the import.

    Rows that the database may hold already are not counted.
    """
    needed = sizing.disk_mb(sizing.Size.of({table: staged.count(table) for table in SCHEMAS}))
    held = sizing.disk_mb(sizing.stored_size(home.database, home.settings)) if home.server.has_data() else 0
    sizing.require_disk(home.settings.home, "import", needed - held)


def _write_offline(home: Home, staged: Staged, clock: dict[str, Any]) -> bool:
    """Replace an empty local database by one that Neo4j's importer builds, if that applies."""
    if not home.is_local or sum(map(staged.count, SCHEMAS)) < OFFLINE_ROWS:
        return False
    server = home.server
    with _held_empty(home) as kept:
        if kept is None:
            return False
    with scratch_in(home.settings.home / "scratch") as folder:
        nodes, relationships = staged.write_neo4j_csv(folder)
        traits = LIST_SEPARATOR.join(staged.traits)
        nodes["SimGraphState"] = [
            _state_file(
                folder, kept | clock | {"traits": traits, "has_weights": str(staged.has_weights).lower()}
            )
        ]
        staged.release()  # on a large network they take over half as much disk as the database will
        with (
            server.prepare_import(nodes, relationships) as prepared,
            server.exclusive(),
            _held_empty(home) as kept,
        ):
            if kept is not None:
                server.adopt(prepared)
    if kept is None:  # someone has written to the database meanwhile
        staged.merge()
        return False
    home.disconnect()
    with progress.task("Indexing"):
        return bool(home.database)


@contextmanager
def _held_empty(home: Home) -> Iterator[dict[str, Any] | None]:
    """Keep an empty database empty, and yield its settings to carry over, or None if it holds anything."""
    if not home.server.has_data():
        yield {}
        return
    with state.held_empty(home.database) as stored:
        yield stored.model_dump(include={"clock", "similarity"}) if stored else None


def _state_file(folder: Path, values: dict[str, Any]) -> Path:
    """Write the state node's CSV, which marks the new database as SimGraph's own from the start."""
    values = {"id": 0, **values}
    types = {"id": "long", "newest": "long", "traits": "string[]", "has_weights": "boolean"}
    header = [f"{name}:{types.get(name, 'string')}" for name in values]
    with (folder / "state.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([[":ID(State)", *header], [0, *values.values()]])
    return folder / "state.csv"


def _write_online(database: Database, staged: Staged, clock: dict[str, Any]) -> bool:
    """Write into a running database, and return whether it held no post or share before."""
    if was_empty := state.read_state(database).newest is None:
        log.announce(database, "refresh", **clock)
    if erasure.has_tombstones(database) and (
        left_out := staged.drop_erased(lambda ids: erasure.erased_among(database, ids))
    ):
        progress.note(f"Left out {left_out:,} users and posts that were erased.")
    tombstones = staged.numbered("tombstones").to_pylist()
    erasure.erase_named(database, {row["tombstone"] for row in tombstones if not row["pruned"]})
    for undoings in staged.undoings(_LINKS_A_COMMIT):  # a link that is still staged came after them
        events.commit(database, [events.Submission(undoings)])
    for deleted in staged.deleted_records(_LINKS_A_COMMIT):
        records.undo(database, deleted)
    state.add_traits(database, staged.traits)
    if staged.has_weights:
        state.set_state(database, has_weights=True)
    writer = tables.TableWriter(database)
    with (
        log.bulk_work(database, *_change_for(staged)),
        ids_held(database),
        progress.task("Writing", sum(map(staged.count, SCHEMAS))) as advance,
    ):
        for table in SCHEMAS:
            for rows in staged.batches(table, _ROWS_A_BATCH, numbered=table not in ("users", "posts")):
                writer.write(table, rows)
                advance(len(rows))
        for link in KEYED:
            for recorded in staged.records(link, _LINKS_A_COMMIT):
                records.add_imported(database, link, recorded)
        label_new_posts(database)
    return was_empty


def _change_for(staged: Staged) -> tuple[log.Kind, Any]:
    """Choose what servers are told at the end: a small import's ids, or else to load everything."""
    if sum(map(staged.count, SCHEMAS)) > _MOST_ROWS_IN_PLACE:
        return "reload" if staged.restricts else "refresh", None
    users, posts = (staged.numbered(f"{kind}s")[kind].to_pylist() for kind in ("user", "post"))
    links = {
        link.table: [
            (row["source"], row["target"], row["time"])
            for rows in staged.batches(link.table, _ROWS_A_BATCH)
            for row in rows.to_pylist()
        ]
        for link in LINKS
        if staged.count(link.table)
    }
    return "imported", Part(users, posts, links)._asdict()
