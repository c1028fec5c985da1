"""The REST API's keys, as hashes."""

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
