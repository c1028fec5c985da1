"""Failures that a user can act on. Each message names the value and the next step."""


class SimGraphError(Exception):
    """A failure whose message is shown to the user as it is, with no traceback."""


class InvalidInputError(SimGraphError):
    """A fault in a file, an event or a setting. Nothing was written."""


class NotFoundError(SimGraphError):
    """An id that no user, post or job has."""

    @classmethod
    def of(cls, kind: str, id_: str) -> NotFoundError:
        return cls(f"There is no {kind} {id_!r}. Give its id exactly as it was imported or sent.")


class BusyError(SimGraphError):
    """A refusal because other work stands in the way. The same call can succeed later."""


class ConflictError(SimGraphError):
    """A request that contradicts an earlier one, or the state of the database."""


class UnavailableError(SimGraphError):
    """A failure to get an answer from Neo4j."""


class NoRoomError(SimGraphError):
    """A refusal of work that would need more memory than is free."""
