"""The console's log-in codes and the keys that they buy, as hashes."""

from simgraph.store import log
from simgraph.store.database import Database
from simgraph.store.queries import query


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
