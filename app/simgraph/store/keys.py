"""The REST API's keys, and the console's log-in codes that buy one, as hashes."""

from typing import Any

from simgraph.store import log
from simgraph.store.database import Database
from simgraph.store.queries import query


def stored(database: Database) -> list[dict[str, Any]]:
    return [record.data() for record in database.run(query("keys/list"))]


def add(database: Database, name: str, scope: str, digest: str, *, only_first: bool) -> bool:
    """Add a key unless its name is taken or, with `only_first`, there is one. Tell whether it was added."""
    return _change(database, "keys/add", name=name, scope=scope, digest=digest, only_first=only_first)


def revoke(database: Database, name: str) -> bool:
    """Revoke the key of this name, and tell whether there was one."""
    return _change(database, "keys/revoke", name=name)


def remove_all(database: Database) -> None:
    """Delete every key, session and log-in code, and the signing secret, in a database that no one serves."""
    database.run(query("keys/remove_all"))


def replace_all(database: Database, keys: list[dict[str, Any]]) -> None:
    """Make these the only keys and sessions, in a database that no one serves."""
    database.run(query("keys/replace_all"), keys=keys)


def _change(database: Database, statement: str, **parameters: Any) -> bool:
    with database.transaction() as run:
        log.append(run, "keys")
        return bool(run(query(statement), **parameters))


def offer(database: Database, code: str, seconds: int) -> None:
    """Store the hash of a log-in code, valid for so many seconds."""
    database.run(query("logins/offer"), digest=code, seconds=seconds)


def redeem(database: Database, code: str, name: str, digest: str, seconds: int) -> int | None:
    """Exchange a log-in code for a key, and return when that key expires.

    Return None if the code is unknown, spent or too old.
    """
    if not database.one("logins/valid", digest=code)["is_valid"]:
        return None
    with database.transaction() as run:
        log.append(run, "keys")  # takes the write lock, so that only one of two rivals finds the code
        rows = run(query("logins/redeem"), code=code, name=name, digest=digest, seconds=seconds)
    return rows[0]["expires"] if rows else None


def ended(database: Database, digests: list[str]) -> list[str]:
    """List the names of the log-in keys that have expired, or whose hash is in `digests`."""
    return [name for (name,) in database.run(query("logins/ended"), digests=digests)]
