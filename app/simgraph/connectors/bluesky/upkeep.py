"""What keeps a streamed database from growing, whether or not a server runs beside it."""

import time
from concurrent.futures import Future
from threading import Thread

from simgraph import progress
from simgraph.config.home import Home
from simgraph.connectors.bluesky import stream_store as stream
from simgraph.connectors.bluesky.intake import Intake
from simgraph.files.platforms.jetstream import MICROS, is_dated_before
from simgraph.jobs.rejects import scrub_rejects
from simgraph.store import erasure, log

_TIDY_SECONDS = 10
_PRUNE_SECONDS = 3_600


class Upkeep:
    """The purging, trimming and pruning beside a stream.

    It works in a thread, one task at a time, and each task is safe to cut short.
    """

    def __init__(self, home: Home, intake: Intake) -> None:
        self._home, self._intake = home, intake
        self.pruned_at: int | None = None
        self._task: Future[None] | None = None
        self._tidied_at = time.monotonic()

    def step(self, stored: stream.StoredStream) -> None:
        """Start a task if one is due and none is running."""
        if self._task and not self._task.done():
            return
        if self._task and (error := self._task.exception()):
            progress.note(f"Pruning failed, and will be tried again: {error}")
        self._task = None
        if time.monotonic() - self._tidied_at > _TIDY_SECONDS:
            self._task, self._tidied_at = Future(), time.monotonic()
            Thread(target=self._run, args=(stored, self._task), daemon=True).start()

    def finish(self, stored: stream.StoredStream) -> None:
        """Wait for the running task, and tidy once more."""
        if self._task:
            self._task.exception()
        self._tidy(stored)

    def _run(self, stored: stream.StoredStream, task: Future[None]) -> None:
        try:
            self._tidy(stored)
            task.set_result(None)
        except Exception as error:
            task.set_exception(error)

    def _tidy(self, stored: stream.StoredStream) -> None:
        database, now = self._home.database, (stored.micros or 0) // MICROS
        erasure.purge(database)
        log.trim(database)
        scrub_rejects(self._home)
        if stored.floor is not None and now - (self.pruned_at or stored.pruned_at or now) >= _PRUNE_SECONDS:
            before, is_whole = now - self._intake.kept_seconds, self._intake.limits.circle is None
            stream.prune(database, stored.floor, before, is_dated_before, follows_too=is_whole)
            self.pruned_at = now
