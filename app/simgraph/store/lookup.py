"""Handles and texts, which the engine does not hold."""

from collections.abc import Iterable

from simgraph.store.database import Database
from simgraph.store.queries import query


def names(database: Database, users: Iterable[str]) -> dict[str, str]:
    """The handle, or else the id, of each of these users that exists."""
    return {user: name or user for user, name in database.run(query("lookup/names"), ids=list(users))}


def posts(database: Database, ids: Iterable[str]) -> dict[str, dict[str, str | None]]:
    """The text and the author's name of each of these posts that exists."""
    return {
        row["id"]: row.data("text", "author") for row in database.run(query("lookup/posts"), ids=list(ids))
    }


def has_shared(database: Database, user: str) -> bool:
    return bool(database.one("lookup/has_shared", id=user)["has_shared"])
