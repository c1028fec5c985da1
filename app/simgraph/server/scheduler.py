"""The work that one server does for all: the schedule, purges and trimming."""

import asyncio
import time
import uuid
from contextlib import suppress

from simgraph.config.home import Home
from simgraph.errors import SimGraphError
from simgraph.jobs.rejects import scrub_rejects
from simgraph.server.clock import uptime
from simgraph.server.follower import Replica
from simgraph.server.job_requests import Job
from simgraph.server.jobs import Jobs
from simgraph.server.planner import Planner
from simgraph.server.slices import log
from simgraph.store import erasure, jobs, state
from simgraph.store import log as change_log

LEASE_SECONDS = 10
# Bulk work that has not written for this long was killed.
_ABANDONED_BULK_SECONDS = 15


class Upkeep:
    def __init__(self, home: Home, replica: Replica, running: Jobs) -> None:
        self._home, self._replica, self._jobs = home, replica, running
        self._planner = Planner(home.settings, replica)
        self._name, self._leads_until = uuid.uuid4().hex, 0.0
        self._counted_at = uptime()
        self._last_job: Job | None = None
        self._bulk_mark: tuple[int | None, float] = None, 0.0
        self._obstacle = ""  # why Neo4j last failed to start

    def leads(self) -> bool:
        return time.monotonic() < self._leads_until

    async def renew_lease(self) -> None:
        asked_at = time.monotonic()
        if await asyncio.to_thread(state.lead, self._home.database, self._name, LEASE_SECONDS):
            self._leads_until = asked_at + LEASE_SECONDS

    async def count_time(self) -> None:
        """Keep the steady time. Once a new clock has run for a whole period, what preceded it is old."""
        last, self._counted_at = self._counted_at, uptime()
        if self.leads():
            elapsed, period = self._counted_at - last, (self._home.settings.retention_days or 1) * 86400
            await asyncio.to_thread(state.count_time, self._home.database, time.time(), elapsed, period)

    async def resign(self) -> None:
        if self.leads() and self._replica.is_connected:
            with suppress(SimGraphError):
                await asyncio.to_thread(state.lead, self._home.database, self._name, 0)

    async def plan(self) -> None:
        if not self.leads():
            self._planner.forget()
        elif self._jobs.is_idle and (request := self._planner.next_job(self._last_job)):
            self._last_job = await self._jobs.start(request)

    async def purge(self) -> None:
        if self.leads():
            await asyncio.to_thread(erasure.purge, self._home.database)

    async def tidy(self) -> None:
        await asyncio.to_thread(scrub_rejects, self._home)  # each server has its own home
        if self.leads():
            await asyncio.to_thread(change_log.trim, self._home.database)
            await self._adopt_abandoned_bulk()

    async def forget_old_records(self) -> None:
        if self.leads():
            await asyncio.to_thread(change_log.trim_receipts, self._home.database)
            await asyncio.to_thread(jobs.trim, self._home.database)

    async def revive_database(self) -> None:
        """The home's own Neo4j is started again after a crash or a full disk, but not after `db stop`."""
        if self._replica.is_connected or not self._home.is_local:
            self._obstacle = ""
            return
        began = time.monotonic()
        try:
            if await asyncio.to_thread(self._home.server.revive):
                log.warning("started Neo4j again")
        except SimGraphError as error:
            if str(error) != self._obstacle:
                log.error("cannot start Neo4j again, and will keep trying", extra={"error": str(error)})
            self._obstacle = str(error)
            await asyncio.sleep(min(time.monotonic() - began, 60))  # a start that fails is still heavy work

    async def _adopt_abandoned_bulk(self) -> None:
        mark = self._replica.stored.bulk_at
        if mark is None or mark != self._bulk_mark[0]:
            self._bulk_mark = mark, time.monotonic()
        elif time.monotonic() - self._bulk_mark[1] > _ABANDONED_BULK_SECONDS:
            await asyncio.to_thread(change_log.end_bulk, self._home.database)
