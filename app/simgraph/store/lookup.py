"""Handles and texts, which the engine does not hold."""

from collections.abc import Iterable

from simgraph.errors import UnavailableError
from simgraph.store.database import Database, QueryError
from simgraph.store.queries import query

_SEARCH_SECONDS = 5


def names(database: Database, users: Iterable[str]) -> dict[str, str]:
    """Return the handle, or else the id, of each of these users that exists."""
    return {user: name or user for user, name in database.run(query("lookup/names"), ids=list(users))}


def posts(database: Database, ids: Iterable[str]) -> dict[str, dict[str, str | None]]:
    """Return the text and the author's name of each of these posts that exists."""
    return {
        row["id"]: row.data("text", "author") for row in database.run(query("lookup/posts"), ids=list(ids))
    }


def search_users(database: Database, text: str, limit: int) -> dict[str, str]:
    """Search for users, and return their handles by id, best match first.

    It reads every user, so it has a time limit.
    """
    try:
        with database.transaction(timeout=_SEARCH_SECONDS) as run:
            handle = (text.removeprefix("@").strip() or text).lower()
            rows = run(
                query("lookup/search_users"), text=text, handle=handle, words=handle.split(), limit=limit
            )
    except QueryError as error:
        if "TimedOut" not in error.code:
            raise
        if found := names(database, [text]):
            return found
        raise UnavailableError(f"The search took over {_SEARCH_SECONDS} s. Use the user's id.") from error
    return {user: name or user for user, name in rows}


def retweeters(database: Database, post: str, limit: int) -> list[str]:
    return list(database.one("lookup/retweeters", id=post, limit=limit)["users"])


def trained_at(database: Database) -> int | None:
    """Return when the feed's live ranker was stored, or None if there is none."""
    at: int | None = database.one("lookup/trained_at")["at"]
    return at


def has_shared(database: Database, user: str) -> bool:
    return bool(database.one("lookup/has_shared", id=user)["has_shared"])
