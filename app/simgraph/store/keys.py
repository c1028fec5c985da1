"""The REST API's keys, and the console's log-in codes that buy one, as hashes."""

from typing import Any

from simgraph.store import log
from simgraph.store.database import Database
from simgraph.store.queries import query


def stored(database: Database) -> list[dict[str, Any]]:
    return [record.data() for record in database.run(query("keys/list"))]


def add(database: Database, name: str, scope: str, digest: str, *, only_first: bool) -> bool:
    return _change(database, "keys/add", name=name, scope=scope, digest=digest, only_first=only_first)


def revoke(database: Database, name: str) -> bool:
    return _change(database, "keys/revoke", name=name)


def _change(database: Database, statement: str, **parameters: Any) -> bool:
    with database.transaction() as run:
        log.append(run, "keys")
        return bool(run(query(statement), **parameters))


def offer(database: Database, code: str, seconds: int) -> None:
    database.run(query("logins/offer"), digest=code, seconds=seconds)


def redeem(database: Database, code: str, name: str, digest: str, seconds: int) -> int | None:
    """When the new key ends, or None if the code is unknown, spent or too old."""
    if not database.one("logins/valid", digest=code)["is_valid"]:
        return None
    with database.transaction() as run:
        log.append(run, "keys")  # takes the write lock, so that only one of two rivals finds the code
        rows = run(query("logins/redeem"), code=code, name=name, digest=digest, seconds=seconds)
    return rows[0]["expires"] if rows else None


def ended(database: Database, digests: list[str]) -> list[str]:
    return [name for (name,) in database.run(query("logins/ended"), digests=digests)]
