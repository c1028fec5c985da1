"""One network: its settings and its database."""

import time
from contextlib import closing
from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Self

from simgraph import progress
from simgraph.config.connecting import answers, has_halted, local_database
from simgraph.config.settings import Settings
from simgraph.errors import InvalidInputError
from simgraph.localdb.options import LocalOptions, default_cache_dir
from simgraph.localdb.server import LocalServer
from simgraph.machine import machine_memory_mb

if TYPE_CHECKING:
    from simgraph.store.database import Database

# On a small machine, a Bluesky feed's server and stream need the memory more than Neo4j does.
BESIDE_A_STREAM, _SMALL_MACHINE_MB = {"heap_mb": 640, "page_cache_mb": 256}, 6_000


class Home:
    """One network's settings and database, which every use case takes.

    Nothing is started or connected to before it is needed.
    """

    def __init__(self, settings: Settings, *, is_temporary: bool = False, is_brief: bool = False) -> None:
        self.settings, self.is_temporary, self._is_brief = settings, is_temporary, is_brief
        self.migrated: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.disconnect()

    @property
    def is_local(self) -> bool:
        """Whether SimGraph runs the database itself."""
        return self.settings.neo4j_uri is None

    @cached_property
    def server(self) -> LocalServer:
        """The home's own Neo4j. Asking for it is an error when NEO4J_URI names another."""
        settings = self.settings
        if not self.is_local:
            raise InvalidInputError(
                f"NEO4J_URI names {settings.neo4j_uri}, which SimGraph does not manage. "
                "Use that server's own tools, or unset NEO4J_URI."
            )
        leaner = (
            BESIDE_A_STREAM if settings.bluesky_hostname and machine_memory_mb() < _SMALL_MACHINE_MB else {}
        )
        options = LocalOptions(
            cache_dir=settings.cache_dir or default_cache_dir(),
            mirror=settings.mirror.get_secret_value() if settings.mirror else None,
            heap_mb=settings.heap_mb or leaner.get("heap_mb"),
            page_cache_mb=settings.page_cache_mb or leaner.get("page_cache_mb"),
            bolt_port=settings.bolt_port,
            http_port=settings.http_port,
            is_temporary=self.is_temporary,
            is_brief=self._is_brief,
        )
        return LocalServer(settings.home, options, answers, has_halted)

    @cached_property
    def database(self) -> Database:
        """The connection to the migrated database. The home's own server is started first."""
        database = self.connect(start=True)
        try:
            self.migrated = self._migrate(database)
        except BaseException:
            database.close()
            raise
        self.expire_backups()
        return database

    def expire_backups(self) -> None:
        """Delete the old backups that the home's own server took before upgrades."""
        for file in self.server.expire_backups() if self.is_local else ():
            progress.note(f"Deleted {file}, a backup from before an upgrade, since it has expired.")

    def connect(self, *, start: bool) -> Database:
        """Open a new connection without migrating. With `start`, start the home's own server first."""
        from simgraph.store.database import Address, Database

        settings = self.settings
        if settings.neo4j_uri is None:
            return local_database(self.server.start() if start else self.server.credentials())
        password = settings.neo4j_password.get_secret_value()
        return Database(
            Address(settings.neo4j_uri, settings.neo4j_username, password, settings.neo4j_database)
        )

    def attach(self) -> None:
        """Use the database as it is, for a process whose parent has started and migrated it."""
        self.__dict__["database"] = self.connect(start=False)

    def reconnect(self) -> None:
        """Check the database after an outage, and connect anew if its address has changed.

        It may be back on another port, or emptied and in need of migration. No server is started.
        """
        with closing(self.connect(start=False)) as probe:
            self._migrate(probe)
        if probe.address != self.database.address:
            self.attach()

    def disconnect(self) -> None:
        if database := self.__dict__.pop("database", None):
            database.close()

    def now(self) -> float:
        """Read the network's clock, in Unix seconds."""
        from simgraph.store.state import read_state

        return read_state(self.database).now(time.time())

    def _migrate(self, database: Database) -> list[str]:
        """Apply the pending migrations, after a backup if they would change the home's own data."""
        from simgraph.store import migrations

        if not (self.is_local and migrations.are_pending(database)):
            return migrations.migrate(database)
        with self.server.exclusive():  # another command may be backing up, importing or restoring it
            if migrations.would_change_data(database):
                from simgraph.config.backups import back_up_before_migrating

                back_up_before_migrating(self.server, database)
            return migrations.migrate(database)
