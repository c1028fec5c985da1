"""Backups of a home's own database, taken while it is in use and free of anything that was erased."""

import shutil
from contextlib import closing
from pathlib import Path

from simgraph import progress
from simgraph.config.connecting import local_database
from simgraph.errors import SimGraphError
from simgraph.localdb import backups
from simgraph.localdb.server import UPGRADE_BACKUP_DAYS, LocalServer
from simgraph.store import copying, erasure, jobs, state
from simgraph.store.database import Database


def back_up(server: LocalServer, file: Path) -> None:
    """Write the database, as it stood after one commit, to a new file.

    Deleted records stay as bytes in a store's files, so it dumps a new store with a copy of what stands.
    """
    with backups.writing(file) as destination, server.snapshot() as (scratch, folder):
        with closing(local_database(scratch.start())) as database:
            copying.await_indexes(database)
            erasure.purge(database)
            jobs.drop_lists(database)
            contents = copying.read_contents(database, folder)
        scratch.rebuild(contents.node_table, list(contents.link_tables.values()))
        with closing(local_database(scratch.start())) as database:
            copying.complete(database, contents)
        shutil.rmtree(folder)  # makes room for the dump
        scratch.dump(destination)


def back_up_before_migrating(server: LocalServer, database: Database) -> None:
    """Back up the database in the format that the former release reads, and say where the file is."""
    stored = state.read_state(database)
    # By this name, a migration that is tried again keeps the backup from before its first attempt.
    name = f"format-{len(stored.migrations)}-{stored.epoch[:8]}-{stored.seq}.dump"
    try:
        if not (file := server.backup_folder() / name).exists():
            progress.note("This release changes the database's format, so it takes a backup first.")
            back_up(server, file)
    except SimGraphError as error:
        raise SimGraphError(f"Nothing was migrated, since the backup before it failed. {error}") from error
    progress.note(
        f"The database from before this upgrade is in {file}. Later erasures do not reach that file, so it "
        f"is deleted after {UPGRADE_BACKUP_DAYS} days. Move it elsewhere to keep it."
    )
