"""Tells a person whose feed they got, since `feed` also serves an id that was mistyped."""

from contextlib import suppress

from simgraph.config.home import Home
from simgraph.errors import InvalidInputError, UnavailableError
from simgraph.store import lookup


def stranger_warning(home: Home, user: str) -> str | None:
    """None for the id of a user."""
    if lookup.names(home.database, [user]):
        return None
    warning = f"No user has the id {user!r}, so this is a new user's feed."
    owner = _owner_of_handle(home, user)
    return f"{warning} The id of {owner[1]} is {owner[0]}." if owner else warning


def refuse_handle(home: Home, user: str) -> None:
    """Raise for a text that is no one's id but someone's handle: a program would not see a warning."""
    if not lookup.names(home.database, [user]) and (owner := _owner_of_handle(home, user)):
        raise InvalidInputError(f"{user!r} is a handle. Pass that user's id, {owner[0]!r}.")


def _owner_of_handle(home: Home, text: str) -> tuple[str, str] | None:
    """The id and the handle."""
    with suppress(UnavailableError):  # on a very large network, the search is given up
        for id_, handle in lookup.search_users(home.database, text, 1).items():
            if handle.removeprefix("@").lower() == text.removeprefix("@").lower():
                return id_, handle
    return None
