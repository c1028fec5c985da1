"""A server's jobs, which run one at a time and have their records in Neo4j."""

import asyncio
import json
import sys
import time
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from simgraph.config.home import Home
from simgraph.errors import BusyError, NotFoundError, UnavailableError
from simgraph.jobs.topics.bubbles import all_bubbles
from simgraph.server import job_process
from simgraph.server.follower import Follower
from simgraph.server.job_requests import Job, JobRequest
from simgraph.server.routines import Routine, log
from simgraph.store import jobs, topics

MOST_QUEUED = 20

_ABANDONED_SECONDS = 30
_LONGEST_LINE = 256 << 20


class Jobs:
    """The queue of this server's jobs, and the records of every server's."""

    def __init__(self, home: Home, follower: Follower) -> None:
        self._home, self._follower = home, follower
        self._queue: deque[tuple[Job, JobRequest]] = deque()
        self._unsaved: dict[str, Job] = {}  # those under way, and ended ones that Neo4j has yet to hear of
        self._reports: dict[str, str] = {}
        self._saving = asyncio.Lock()
        self._stop_running: Callable[[], None] | None = None
        self._any_under_way = True  # on any server, as of the last `save`
        self._runner = Routine(self._run_all, 60)
        self.routines = [self._runner, Routine(self.save, 1)]

    @property
    def is_idle(self) -> bool:
        """Whether no server has a job under way. The schedule must not start what another is doing."""
        return not (self._queue or self._any_under_way)

    async def start(self, request: JobRequest, *, routine: bool = False) -> Job:
        """Record a job and queue it. A `routine` one is the schedule's."""
        if len(self._queue) >= MOST_QUEUED:
            raise BusyError(f"{len(self._queue)} jobs are waiting. Start this one when some have ended.")
        job = Job(id=uuid.uuid4().hex, kind=request.kind, routine=routine, created=time.time())
        await asyncio.to_thread(
            jobs.save, self._home.database, job.id, job.model_dump_json(), routine=routine
        )
        self._unsaved[job.id] = job
        self._queue.append((job, request))
        self._runner.wake()
        return job

    async def get(self, id_: str) -> Job:
        """Return a job's record.

        Done means that every server says so, and that this one already answers from the job's work.
        """
        if job := self._unsaved.get(id_):
            if job.ended:
                with suppress(UnavailableError):
                    await self.save()
                    return (await self._completed([job]))[0]
            return job
        for job in await self._read(id_, 1):
            if job.state == "done":
                await self._follower.synchronise()
            return (await self._completed([job]))[0]
        raise NotFoundError(f"There is no job {id_!r}. GET /v1/jobs lists the latest.")

    async def cancel(self, id_: str) -> Job:
        """Ask for a job to end, on whichever server has it. One that has ended stays as it is."""
        await asyncio.to_thread(jobs.ask_to_cancel, self._home.database, id_)
        await self.save()
        return await self.get(id_)

    async def latest(self, limit: int, routine: bool | None) -> list[Job]:
        found = await self._read(None, limit, routine)
        return await self._completed([self._unsaved.get(job.id, job) for job in found])

    async def report(self, id_: str) -> str:
        if report := self._reports.get(id_) or await asyncio.to_thread(jobs.report, self._home.database, id_):
            return report
        raise NotFoundError(f"The job {id_!r} has no report. An evaluation has one once it is done.")

    async def save(self) -> None:
        """Write this server's job records to Neo4j, and learn whether any server has a job under way."""
        database = self._home.database
        async with self._saving:
            for job in list(self._unsaved.values()):
                record, has_ended = job.model_dump_json(), job.ended is not None
                saving = partial(jobs.save, database, job.id, record, self._reports.get(job.id))
                if await asyncio.to_thread(saving, routine=job.routine, has_ended=has_ended):
                    self._cancel(job)
                if has_ended:
                    del self._unsaved[job.id]
                    self._reports.pop(job.id, None)
            self._any_under_way = await asyncio.to_thread(jobs.any_under_way, database, _ABANDONED_SECONDS)

    def _cancel(self, job: Job) -> None:
        """End a job that has no result yet. Every job is safe to cut short."""
        if job.ended or job.result is not None:
            return
        if job.state == "queued":
            self._queue = deque(queued for queued in self._queue if queued[0] is not job)
            job.ended = time.time()
        job.state = "cancelled"
        if job.started and self._stop_running:
            self._stop_running()

    async def _run_all(self) -> None:
        while self._queue:
            await self._run_next()

    async def _run_next(self) -> None:
        job, request = self._queue[0]
        job.state, job.started = "running", time.time()
        try:
            await self._run(job, request)
            await self._follower.synchronise()
        finally:
            self._queue.popleft()
            if job.result is not None:
                job.state, job.progress = "done", 1
            elif job.state == "running":
                job.state, job.error = "failed", job.error or "The job was cut short. Start it again."
            job.step, job.ended = None, time.time()
            log.info("job ended", extra=job.model_dump(include={"id", "kind", "state", "error"}))

    async def _completed(self, found: list[Job]) -> list[Job]:
        """Add the topics and bubbles, which records leave out, as they stand now."""
        database, kinds = self._home.database, {job.kind for job in found if job.result}
        lists = {}
        if "topics" in kinds:
            lists["topics"] = {"items": await asyncio.to_thread(topics.listed, database)}
        if "bubbles" in kinds:
            lists["bubbles"] = await asyncio.to_thread(all_bubbles, database)
        return [
            job.model_copy(update={"result": job.result and lists.get(job.kind, {}) | job.result})
            for job in found
        ]

    async def _run(self, job: Job, request: JobRequest) -> None:
        pipe = asyncio.subprocess.PIPE
        command = sys.executable, "-P", "-m", job_process.__name__
        child = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, limit=_LONGEST_LINE, start_new_session=True
        )
        assert child.stdin is not None
        assert child.stdout is not None
        self._stop_running = child.stdin.close  # the job's process ends with its input
        try:
            child.stdin.write(f"{self._home.settings.with_secrets()}\n{request.model_dump_json()}\n".encode())
            async for line in child.stdout:
                changes = json.loads(line)
                if report := changes.pop("report", None):
                    self._reports[job.id] = report
                for field, value in changes.items():
                    setattr(job, field, value)
        finally:
            self._stop_running = None
            child.stdin.close()
            await child.wait()

    async def _read(self, id_: str | None, limit: int, routine: bool | None = None) -> list[Job]:
        found = []
        for record, silence in await asyncio.to_thread(jobs.read, self._home.database, id_, limit, routine):
            found.append(job := Job.model_validate_json(record))
            if job.ended is None and silence > _ABANDONED_SECONDS:
                job.state, job.error = "failed", "Its server stopped. Start the job again."
        return found
