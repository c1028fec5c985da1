"""Someone else's Neo4j, which is only ever read."""

from collections.abc import Iterator, Sequence
from urllib.parse import unquote, urlsplit

import neo4j
from neo4j.exceptions import AuthError, DriverError, Neo4jError
from neo4j.graph import Entity, Path

from simgraph.errors import InvalidInputError
from simgraph.store.database import Address, open_driver

_FETCH_ROWS = 20_000


class ForeignDatabase:
    """A read-only connection to a Neo4j that is imported from."""

    def __init__(self, uri: str, password: str) -> None:
        """Make a driver for `uri`, which may name the user and the database: bolt://ann@host:7687/tweets."""
        try:
            parts = urlsplit(uri)
            if parts.password:
                raise ValueError("others can see a password in a command, so leave it out")
            self._uri = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
            self._user, self._database = unquote(parts.username or "neo4j"), parts.path.strip("/") or None
            self._driver = open_driver(Address(self._uri, self._user, password))
        except ValueError as error:
            raise InvalidInputError(
                f"--from-neo4j takes an address like bolt://localhost:7687: {error}"
            ) from None

    def close(self) -> None:
        self._driver.close()

    def rows(self, text: str) -> Iterator[Sequence[object]]:
        """Run a query, and yield the names of the columns and then the rows.

        The server refuses writes, and nothing is committed.
        """
        try:
            with self._driver.session(
                database=self._database, default_access_mode=neo4j.READ_ACCESS, fetch_size=_FETCH_ROWS
            ) as session:
                result = session.begin_transaction().run(text)
                yield (names := result.keys())
                _refuse_entities(names, result.peek() or ())
                yield from map(tuple, result)
        except (Neo4jError, DriverError, ValueError) as error:
            raise InvalidInputError(self._explained(error)) from None

    def _explained(self, error: Exception) -> str:
        if isinstance(error, AuthError):
            return f"{self._uri} refused the user {self._user!r}. Check it and SOURCE_NEO4J_PASSWORD."
        if not isinstance(error, Neo4jError):
            return f"{self._uri} does not answer. Check the address, and that it is running."
        if (error.code or "").endswith("AccessMode"):
            return "the query writes. Give one that only reads."
        return f"{self._uri} refused the query: {error.message}"


def _refuse_entities(names: Sequence[str], row: Sequence[object]) -> None:
    for name, value in zip(names, row, strict=False):
        if isinstance(value, Entity | Path):
            raise InvalidInputError(f"{name} is a whole node, relationship or path. Return a property of it.")
