"""Failures that a user can act on. Each message names the value and the next step."""


class SimGraphError(Exception):
    """Shown to the user as it is, with no traceback."""


class InvalidInputError(SimGraphError):
    """A file, an event or a setting is wrong, and nothing was written."""


class NotFoundError(SimGraphError):
    """No user, post or job has this id."""

    @classmethod
    def of(cls, kind: str, id_: str) -> "NotFoundError":
        return cls(f"There is no {kind} {id_!r}. Give its id exactly as it was imported or sent.")


class BusyError(SimGraphError):
    """Other work stands in the way; the same call can succeed later."""


class ConflictError(SimGraphError):
    """The request contradicts an earlier one, or the state of the database."""


class UnavailableError(SimGraphError):
    """Neo4j does not answer."""
