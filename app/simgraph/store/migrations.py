"""The numbered files in `migrations/`, which bring a database to this release's format."""

import hashlib
import re
import time
from pathlib import Path

from simgraph.errors import SimGraphError
from simgraph.resources import shipped_folder
from simgraph.store.database import Database, QueryError
from simgraph.store.queries import query

_OLDEST_NEO4J = (5, 26)
_ATTEMPTS = 20


def migration_files() -> list[Path]:
    return sorted(shipped_folder("migrations").glob("V*.cypher"))


def migrate(database: Database) -> list[str]:
    """Apply the pending migrations, and return their names.

    Each statement is safe to repeat, so a kill loses nothing.
    """
    files, checksums, applied = migration_files(), _checksums(), applied_migrations(database)
    for number in range(len(applied), len(files)):
        for statement in _statements(files[number]):
            _run_retrying_clashes(database, statement)
        database.run("CALL db.awaitIndexes(86400)")
        database.run(query("state/record_migration"), checksums=checksums[: number + 1])
    return [file.stem for file in files[len(applied) :]]


def are_pending(database: Database) -> bool:
    return len(applied_migrations(database)) < len(migration_files())


def would_change_data(database: Database) -> bool:
    """Tell whether an earlier release's data awaits a migration.

    A new or bulk-imported database has had no migration, and so does not count.
    """
    is_outdated = 0 < len(applied_migrations(database)) < len(migration_files())
    return is_outdated and bool(database.one("state/contents")["is_in_use"])


def applied_migrations(database: Database) -> list[str]:
    """Return the checksums of the applied migrations.

    Refuse a database that is someone else's, or from a newer release.
    """
    files, applied = migration_files(), _applied(database)
    if len(applied) > len(files):
        raise SimGraphError(
            f"This database has format {len(applied)}, from a newer SimGraph; this one knows {len(files)}. "
            "Upgrade SimGraph."
        )
    for file, known, found in zip(files, _checksums(), applied, strict=False):
        if known != found:
            raise SimGraphError(f"{file.name} is not the file that made this database. Reinstall SimGraph.")
    return applied


def _checksums() -> list[str]:
    texts = (file.read_text(encoding="utf-8") for file in migration_files())  # whatever the line endings
    return [hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts]


def _applied(database: Database) -> list[str]:
    if not database.run(query("state/read")):
        _check_release(database)
        # In this order, what another SimGraph has just begun to write is not taken for a stranger's.
        labels = database.one("state/foreign_labels")["labels"]
        if labels and not database.run(query("state/read")):
            raise SimGraphError(
                f"{database.address.uri} already holds someone else's :{' and :'.join(labels)} "
                "nodes, and was left alone. Name an empty one with NEO4J_URI or NEO4J_DATABASE."
            )
        return []
    return list(database.one("state/read")["state"].get("migrations", []))


def _check_release(database: Database) -> None:
    version = database.one("state/server")["version"]
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_NEO4J:
        raise SimGraphError(f"{database.address.uri} runs Neo4j {version}. Use 5.26 or later.")


def _statements(file: Path) -> list[str]:
    text = re.sub(r"(?m)^ *//.*$", "", file.read_text(encoding="utf-8"))
    return [statement for statement in re.split(r";\s*\n", text) if statement.strip()]


def _run_retrying_clashes(database: Database, statement: str) -> None:
    """Run a statement, and retry it if it clashes with another process's.

    Two first commands may create the same constraint at once, and Neo4j then fails one of them.
    """
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            database.run(statement)
            return
        except QueryError as error:
            if attempt == _ATTEMPTS or not re.search("Transient|Schema", error.code):
                raise
            time.sleep(0.25)
