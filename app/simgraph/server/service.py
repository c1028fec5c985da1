"""All that a front can ask of a running server."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from simgraph.choices import Scope
from simgraph.config.home import Home
from simgraph.engine.engine import Account, FeedOptions
from simgraph.engine.explanation import Explanation, explain
from simgraph.engine.pipeline import Item
from simgraph.errors import SimGraphError, UnavailableError
from simgraph.files.events import BATCH, read_events
from simgraph.jobs.asking import feed_from
from simgraph.jobs.status import next_step
from simgraph.jobs.topics import bubbles
from simgraph.jobs.user_export import inferred_by, user_data
from simgraph.models.named_feed import NamedFeed, StoredFeed
from simgraph.models.related import MOST_SHARERS
from simgraph.server.follower import Follower
from simgraph.server.inspection import Inspection
from simgraph.server.job_requests import JobRequest
from simgraph.server.jobs import Jobs
from simgraph.server.labelling import Labelling
from simgraph.server.page_log import PageLog
from simgraph.server.paging import Paging, ServedItems, ServedPage
from simgraph.server.prob_export import ProbExport
from simgraph.server.routines import reporting_to_the_log
from simgraph.server.scheduler import Scheduler
from simgraph.server.sessions import Sessions
from simgraph.server.suggester import Suggester
from simgraph.server.traffic import TrafficHistory
from simgraph.server.writer import EventWriter
from simgraph.store import bubbles as stored_bubbles
from simgraph.store import lookup, state, topics
from simgraph.store.events import Submission

Names = Collection[str]


def events_schema(references: str) -> dict[str, Any]:
    """Return the JSON schema of what `submit` takes."""
    return BATCH.json_schema(ref_template=references)


class LiveService:
    """A server's parts, which load the network when made and follow the database while `running`."""

    def __init__(self, home: Home, first_jobs: Collection[JobRequest] = ()) -> None:
        self._home, self.settings, self._first_jobs = home, home.settings, first_jobs
        self._follower = Follower(home)
        self.freshness, self.answer = self._follower.freshness, self._follower.answer
        self._writer = EventWriter(home, self._follower)
        self.jobs = Jobs(home, self._follower)
        self._scheduler = Scheduler(home, self._follower, self.jobs)
        self._labelling = Labelling(home, self._follower, self._writer, self._scheduler.leads)
        self._prob = ProbExport(home, self._follower, self._writer, self._scheduler.leads)
        self.page_log = PageLog(home, self._follower, self._writer, self._scheduler.leads)
        self.paging = Paging(self._follower, self.page_log)
        self._totals = state.totals(home.database)
        self._model_age: float | None = None
        self.inspection = Inspection(home, self._follower)
        self.suggester = Suggester(home, self._follower)
        self.sessions = Sessions(home, self._follower)
        self.history = TrafficHistory(self.vitals)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Run the background routines during the block, then write what is waiting, and resign."""
        await self._scheduler.renew_lease()
        for request in self._first_jobs:
            await self.jobs.start(request)
        routines = [
            *self._follower.routines,
            *self._writer.routines,
            *self._prob.routines,
            *self.page_log.routines,
            *self._labelling.routines,
            *self._scheduler.routines,
            *self.jobs.routines,
            *self.suggester.routines,
            *self.sessions.routines,
            *self.history.routines,
        ]
        with reporting_to_the_log():
            tasks = [asyncio.create_task(routine.run()) for routine in routines]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            if self.is_connected:
                with suppress(SimGraphError):
                    await self.page_log.finish()
            await self._scheduler.resign()
            if self.is_connected:
                with suppress(SimGraphError):
                    await self.jobs.save()

    @property
    def is_connected(self) -> bool:
        return self._follower.is_connected

    @property
    def stored(self) -> state.StoredState:
        return self._follower.stored

    async def synchronise(self) -> None:
        """Return once the engine reflects all that has been committed."""
        await self._follower.synchronise()
        if not self.is_connected:
            raise UnavailableError("Neo4j is down, so this server may lack its latest changes.")

    async def feed(self, user: str, limit: int, options: FeedOptions) -> dict[str, Any]:
        return await self.answer(lambda: feed_from(self._follower.engine, user, limit, options))

    async def preview(self, feed: NamedFeed, user: str, limit: int, groups: Names) -> list[Item]:
        return await self.answer(lambda: self._follower.engine.preview(feed, user, limit, groups))

    def is_live(self, post: str) -> bool:
        engine_state = self._follower.engine.state
        number = engine_state.network.find_post(post)
        return number is not None and bool(engine_state.window.is_live[number])

    def scope_of(self, key: bytes) -> Scope | None:
        return self._follower.keyring.scope_of(key)

    async def submit(self, content: bytes, idempotency_key: str | None = None) -> int:
        """Apply a JSON list of events, whole or not at all, and say how many it held."""
        now, is_archive = int(self._follower.clock.now()), self._follower.stored.clock == "archive"
        # While the server doubts a jump of the wall clock, the site's own times may well be right.
        events = read_events(content, now, max(now, int(time.time())), is_archive=is_archive)
        submission = Submission(events)
        if idempotency_key:
            receipt, digest = (
                hashlib.sha256(part).hexdigest()[:32] for part in (idempotency_key.encode(), content)
            )
            submission = Submission(events, receipt, digest)
        await self._writer.submit(submission, len(content))
        return len(events)

    async def page(
        self, user: str | None, limit: int, cursor: str | None, options: FeedOptions, *, is_preview: bool
    ) -> ServedPage:
        return await self.answer(
            partial(self.paging.page, user, limit, cursor, options, is_preview=is_preview)
        )

    async def related(self, post: str, user: str | None, limit: int, options: FeedOptions) -> ServedItems:
        retweeters: list[str] = []
        if await self.answer(lambda: self._follower.engine.is_past(post), [post]) and self.is_connected:
            reading = partial(lookup.retweeters, self._home.database, post, MOST_SHARERS)
            retweeters = await self._follower.watched(reading)
        return await self.answer(partial(self.paging.related, post, user, limit, options, retweeters), [post])

    async def engagement(self) -> dict[str, Any]:
        about = {"is_logging": self.page_log.is_on, "simulated": self._follower.stored.simulated}
        return {**await self.page_log.engagement(), **about}

    @property
    def feeds(self) -> Mapping[str, StoredFeed]:
        return self._follower.engine.feeds

    async def in_database[Result](self, work: Callable[[Home], Result]) -> Result:
        """Do work that needs only the database, in a thread."""
        return await self._follower.watched(partial(work, self._home))

    async def change_feed(self, change: Callable[[Home], dict[str, Any]]) -> dict[str, Any]:
        """Change a feed or an experiment in the database, and return once this server follows it."""
        changed = await self._follower.watched(partial(change, self._home))
        await self._follower.follow()
        return changed

    async def user_data(self, user: str) -> dict[str, Any]:
        await self.page_log.flush()
        inferred = inferred_by(self._follower.engine, user, self.settings.prob_per_user)
        return await self.in_database(partial(user_data, user=user, inferred=inferred))

    def similar(self, user: str, limit: int) -> list[Account]:
        return self._follower.engine.similar(user, limit)

    async def audience(self, post: str, limit: int, groups: Names) -> list[Account]:
        return await self.answer(lambda: self._follower.engine.audience(post, limit, groups), [post])

    async def explain(self, user: str, post: str, options: FeedOptions) -> Explanation:
        return await self.answer(lambda: explain(self._follower.engine, user, post, options), [post])

    async def topics(self) -> list[dict[str, Any]]:
        return await asyncio.to_thread(topics.listed, self._home.database)

    async def bubbles(self) -> dict[str, Any]:
        return await asyncio.to_thread(bubbles.all_bubbles, self._home.database)

    async def bubble(self, user: str, explore: float) -> dict[str, Any]:
        self._follower.engine.user_number(user)
        listed = await asyncio.to_thread(stored_bubbles.listed, self._home.database)
        interests = await asyncio.to_thread(topics.of_user, self._home.database, user)
        return bubbles.view_of(self._follower.engine, user, explore, listed) | {"topics": interests}

    def vitals(self) -> dict[str, float | None]:
        """Report the server's gauges, from memory alone."""
        engine_state, rebuilt_at = self._follower.engine.state, self._follower.stored.rebuilt_at
        return {
            "live_posts": len(engine_state.window.by_fingerprint),
            "events_accepted": self._writer.accepted,
            "queued_events": self._writer.waiting,
            "pending_posts": len(engine_state.schedule),
            "prob_lag_seconds": self._prob.lag,
            "graph_age_seconds": None if rebuilt_at is None else time.time() - rebuilt_at,
        }

    async def status(self) -> dict[str, Any]:
        """Report totals, the clock and health. While Neo4j is down, the totals are the last known."""
        if self.is_connected:
            with suppress(SimGraphError):
                self._totals = await asyncio.to_thread(state.totals, self._home.database)
                self._model_age = await self.inspection.model_age()
        stored = self._follower.stored
        clock = {"clock": stored.clock, "now": int(self._follower.now())}
        health = {
            "database": "up" if self.is_connected else "down",
            "model_age_seconds": self._model_age,
            "next_step": next_step(self._totals, stored, self._home.settings.lifetime),
        }
        standings = self._follower.engine.state.trust.standings
        trust = {"trust_from": standings.basis, "established_users": int(standings.is_established.sum())}
        return self._totals | clock | trust | health | self.vitals()
