"""A home's own Neo4j."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from simgraph import progress
from simgraph.errors import InvalidInputError, UnavailableError
from simgraph.localdb import backups, health, process, staging
from simgraph.localdb.admin import Admin, CsvGroups
from simgraph.localdb.health import Check, Status
from simgraph.localdb.jars import Distribution, pinned_jars
from simgraph.localdb.layout import Layout, explaining_file_errors, locked, require_room
from simgraph.localdb.options import Credentials, LocalOptions, plan_memory
from simgraph.localdb.run import saved_credentials
from simgraph.localdb.snapshot import snapshot_bytes, take_snapshot
from simgraph.localdb.staging import PreparedDatabase
from simgraph.localdb.startup import Probe, Startup
from simgraph.machine import machine_memory_mb
from simgraph.units import DAY

__all__ = ["Check", "Credentials", "LocalOptions", "LocalServer", "PreparedDatabase", "Status"]

_SCRATCH_HEAP_MB, _SCRATCH_PAGE_CACHE_MB = 512, 256
_BRIEF_COPY_MB = 100
# No erasure reaches a backup, so one that SimGraph took unasked must not stay for ever.
UPGRADE_BACKUP_DAYS = 14


class LocalServer:
    """A home's own Neo4j. All its state is under `home/neo4j`, so any number of processes may manage it.

    `answers` says whether the database runs `RETURN 1` for those credentials, and `has_halted` whether it
    refuses to until it is restarted.
    """

    def __init__(
        self, home: Path, options: LocalOptions, answers: Probe, has_halted: Probe = lambda _: False
    ) -> None:
        self._layout = Layout(home.expanduser().resolve() / "neo4j")
        self._options = options
        self._answers, self._has_halted = answers, has_halted

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other processes and threads from starting, stopping or replacing the database. Re-entrant."""
        with ExitStack() as held:
            with explaining_file_errors(self._layout.root):
                self._create_root()
                held.enter_context(locked(self._layout.root / "lock", "another command is working on Neo4j"))
            yield

    def start(self) -> Credentials:
        """Start the server if need be, and return once the database answers. It outlives this process."""
        with self._changing():
            self._ensure_running()
            self._layout.should_run.touch()
            return self.credentials()

    def stop(self) -> bool:
        """Stop the server, and tell whether there was one to stop."""
        if not (self._layout.root.is_dir() or self.running()):
            return False
        with self._changing():
            self._layout.should_run.unlink(missing_ok=True)
            return self._end()

    def revive(self) -> bool:
        """Start a server that has died or halted, unless it was stopped, and tell whether that was done."""
        with self._changing():
            is_due = self._layout.should_run.exists() and (
                not self.running() or self._has_halted(self.credentials())
            )
            if is_due:
                self._ensure_running()
            return is_due

    def running(self) -> bool:
        return process.find(self._layout) is not None

    def has_data(self) -> bool:
        """Tell whether a database has been created, even an empty one."""
        return any(layout.database_folders()[0].exists() for layout in (self._layout.incoming, self._layout))

    def credentials(self) -> Credentials:
        """Return the credentials of the current or the latest run."""
        return saved_credentials(self._layout)

    def status(self) -> Status:
        return health.status(self._layout, self._distribution)

    def checks(self) -> list[Check]:
        return health.checks(self._layout, self._options, self._distribution)

    def reset(self) -> None:
        """Stop the server and delete its data. The password and the ports stay."""
        with self._changing():
            self.stop()
            staging.settle(self._layout)
            staging.discard(self._layout, self._layout.data)

    def expire_backups(self) -> list[Path]:
        """Delete the backups that preceded migrations once they are old, and list them."""
        oldest = time.time() - UPGRADE_BACKUP_DAYS * DAY
        expired = [
            file for file in self._layout.backups.glob("format-*.dump") if file.stat().st_mtime < oldest
        ]
        for file in expired:
            file.unlink(missing_ok=True)
        return expired

    def backup_folder(self) -> Path:
        """Create and return the folder for the backups that precede migrations."""
        with self._changing():
            self._layout.backups.mkdir(exist_ok=True)
        return self._layout.backups

    @contextmanager
    def snapshot(self) -> Iterator[tuple[ScratchServer, Path]]:
        """Yield a stopped server with a copy of the database, and an empty folder. Nothing is paused."""
        if not self.has_data():
            raise InvalidInputError(
                f"There is no database in {self._layout.root} yet. Import some data first."
            )
        with explaining_file_errors(self._layout.root), ExitStack() as held:
            with self.exclusive():
                if not self.running():
                    staging.settle(self._layout)
                staging.sweep(self._layout)
                size_mb = snapshot_bytes(self._layout) >> 20
                require_room(self._layout.root, 3 * size_mb)  # the copy, its indexes, and its rows as files
                side = held.enter_context(staging.side_folder(self._layout))
                scratch = ScratchServer(side.root, self._scratch_options(size_mb), self._answers)
                take_snapshot(self._layout, scratch._layout)
            held.callback(scratch.stop)
            (folder := side.root / "rows").mkdir()
            yield scratch, folder

    @contextmanager
    def loaded_backup(self, file: Path) -> Iterator[ScratchServer]:
        """Load a backup beside the live database, and yield a stopped server that has it."""
        if not file.is_file():
            raise InvalidInputError(f"{file} is not a file. Give one that `simadmin db backup` wrote.")
        with explaining_file_errors(self._layout.root), self._admin() as admin:
            with progress.task("Loading the backup"):
                backups.load(file, admin)
            # Its home lies beside the side folder, under the same lock, and so is swept away with it.
            options = self._scratch_options(snapshot_bytes(admin.side) >> 20)
            scratch = ScratchServer(admin.side.root.parent, options, self._answers)
            scratch.adopt(PreparedDatabase(admin.side))
            try:
                yield scratch
            finally:
                scratch.stop()

    def take_over(self, scratch: ScratchServer) -> None:
        """Replace the database by a scratch server's, and restart this server if it was running."""
        scratch.stop()
        with self._changing(), self._paused():
            staging.swap_in(self._layout, PreparedDatabase(scratch._layout))

    @contextmanager
    def prepare_import(self, nodes: CsvGroups, relationships: CsvGroups) -> Iterator[PreparedDatabase]:
        """Build a database from CSV files with the offline importer, and leave the live one alone.

        Ids in `:ID(space)`, `:START_ID(space)` and `:END_ID(space)` are integers. Fields may span
        lines. The result has no constraints: Community's importer cannot create them.
        """
        with ExitStack() as held:
            with explaining_file_errors(self._layout.root), progress.task("Building the database"):
                admin = held.enter_context(self._admin())
                admin.import_csv(nodes, relationships)
            yield PreparedDatabase(admin.side)

    def adopt(self, prepared: PreparedDatabase) -> None:
        """Stop the server and replace its database. It stays stopped."""
        with self._changing():
            self.stop()
            staging.swap_in(self._layout, prepared)

    @cached_property
    def _distribution(self) -> Distribution:
        return Distribution(self._options.cache_dir, pinned_jars())

    def _scratch_options(self, size_mb: int) -> LocalOptions:
        memory = plan_memory(self._options, machine_memory_mb())
        return replace(
            self._options,
            heap_mb=max(min(memory.heap_mb, _SCRATCH_HEAP_MB), memory.heap_mb // 4),
            page_cache_mb=min(memory.page_cache_mb, _SCRATCH_PAGE_CACHE_MB),
            bolt_port=0,
            http_port=0,
            is_brief=size_mb < _BRIEF_COPY_MB,
            is_scratch=True,
        )

    def _create_root(self) -> None:
        self._layout.root.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _ensure_running(self) -> None:
        Startup(
            self._layout, self._options, self._distribution, self._answers, self._has_halted
        ).ensure_running()

    def _end(self) -> bool:
        if server := process.find(self._layout):
            process.end(server)
        return server is not None

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.exclusive(), explaining_file_errors(self._layout.root):
            yield

    @contextmanager
    def _paused(self) -> Iterator[None]:
        if was_running := self.running():
            progress.note("Pausing Neo4j.")
            self._end()  # not `stop`, so that a `serve` starts it again if this process is killed
        try:
            staging.settle(self._layout)
            yield
        finally:
            if was_running:
                self.start()

    @contextmanager
    def _admin(self) -> Iterator[Admin]:
        memory = plan_memory(self._options, machine_memory_mb())
        self._distribution.install(self._options.mirror)
        self._create_root()
        with staging.side_folder(self._layout) as side:
            yield Admin(self._distribution, memory, side, self._options.is_brief)


class ScratchServer(LocalServer):
    """A temporary server of a snapshot or a loaded backup, for one command."""

    def start(self) -> Credentials:
        try:
            return super().start()
        except UnavailableError as error:
            cause = str(error).partition("\n")[0]  # the rest is advice for a home's own database
            raise UnavailableError(
                f"The backup's copy failed. {cause}\nThe database was not changed. "
                "Run `simadmin doctor`, and try again."
            ) from error

    def rebuild(self, nodes: Path, relationships: Sequence[Path]) -> None:
        """Stop the server, and replace its database by one that the importer makes from these tables."""
        self.stop()
        staging.discard(self._layout, *self._layout.database_folders())
        with self._admin() as admin, progress.task("Building a new store"):
            admin.import_with_ids(nodes, relationships)
            self.adopt(PreparedDatabase(admin.side))

    def dump(self, folder: Path) -> None:
        """Stop the server, and write its database to the folder."""
        self.stop()
        with self._admin() as admin, progress.task("Writing the backup"):
            admin.dump(self._layout, folder)
