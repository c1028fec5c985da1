"""All that a front can ask of a running server."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from typing import Any

from simgraph.choices import Scope
from simgraph.config.home import Home
from simgraph.engine.engine import FEED_DEPTH, Account, Item
from simgraph.engine.explanation import Explanation, explain
from simgraph.errors import SimGraphError
from simgraph.files.events import BATCH, read_events
from simgraph.jobs.status import next_step
from simgraph.jobs.topics import bubbles
from simgraph.network.events import with_implied
from simgraph.network.network import NOBODY
from simgraph.server.cursors import from_cursor, to_cursor
from simgraph.server.follower import Replica
from simgraph.server.history import STEP_SECONDS, History
from simgraph.server.inspection import Inspection
from simgraph.server.job_requests import JobRequest
from simgraph.server.jobs import Jobs
from simgraph.server.labelling import Labelling
from simgraph.server.prob_export import ProbWriter
from simgraph.server.reporting import reporting_to_the_log
from simgraph.server.scheduler import LEASE_SECONDS, Upkeep
from simgraph.server.sessions import Sessions
from simgraph.server.slices import repeat
from simgraph.server.suggester import Suggester
from simgraph.server.writer import Committer
from simgraph.store import bubbles as stored_bubbles
from simgraph.store import state, topics
from simgraph.store.events import Submission

Names = Collection[str]


def events_schema(references: str) -> dict[str, Any]:
    """The JSON schema of what `submit` takes."""
    return BATCH.json_schema(ref_template=references)


class LiveService:
    """Making one loads the network. It follows the database while `running`."""

    def __init__(self, home: Home, first_jobs: Collection[JobRequest] = ()) -> None:
        self._home, self.settings, self._first_jobs = home, home.settings, first_jobs
        self._replica = Replica(home)
        self.freshness = self._replica.freshness
        self._committer = Committer(home, self._replica)
        self.jobs = Jobs(home, self._replica)
        self._upkeep = Upkeep(home, self._replica, self.jobs)
        self._labelling = Labelling(home, self._replica, self._committer, self._upkeep.leads)
        self._prob = ProbWriter(home, self._replica, self._committer, self._upkeep.leads)
        self._totals = state.totals(home.database)
        self._model_age: float | None = None
        self.inspection = Inspection(home, self._replica)
        self.suggester = Suggester(home, self._replica)
        self.sessions = Sessions(home, self._replica)
        self.history = History(self.vitals)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        replica, upkeep = self._replica, self._upkeep
        await upkeep.renew_lease()
        for request in self._first_jobs:
            await self.jobs.start(request)
        routines = [
            (self._committer.run, 0),
            (self._follow, 0.1),
            (replica.refresh, 0.05),
            (self._settle, 0.05),
            (self._prob.step, 0.2),
            (self._prob.publish_lag, 1),
            (self._labelling.step, 0.25),
            (self.suggester.refresh, 0.25),
            (self.jobs.run_next, 0.1),
            (self.jobs.save, 1),
            (upkeep.renew_lease, LEASE_SECONDS / 4),
            (upkeep.count_time, 5),
            (upkeep.plan, 1),
            (upkeep.purge, 0.5),
            (upkeep.tidy, 2),
            (upkeep.forget_old_records, 600),
            (upkeep.revive_database, 2),
            (self.sessions.expire, 0.5),
            (self.history.sample, STEP_SECONDS),
        ]
        with reporting_to_the_log():
            tasks = [asyncio.create_task(repeat(*routine)) for routine in routines]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await upkeep.resign()
            if replica.is_connected:
                with suppress(SimGraphError):
                    await self.jobs.save()

    @property
    def is_connected(self) -> bool:
        return self._replica.is_connected

    @property
    def bluesky_feeds(self) -> list[str]:
        return self._replica.stored.bluesky_feeds

    def is_live(self, post: str) -> bool:
        engine_state = self._replica.current().state
        number = engine_state.network.find_post(post)
        return number is not None and bool(engine_state.window.is_live[number])

    def scope_of(self, key: bytes) -> Scope | None:
        return self._replica.keyring.scope_of(key)

    async def submit(self, content: bytes, idempotency_key: str | None = None) -> int:
        """Apply a JSON list of events, whole or not at all, and say how many it held."""
        now, is_archive = int(self._replica.clock.now()), self._replica.stored.clock == "archive"
        # While the server doubts a jump of the wall clock, the site's own times may well be right.
        events = read_events(content, now, max(now, int(time.time())), is_archive=is_archive)
        submission = Submission([event for given in events for event in with_implied(given)])
        if idempotency_key:
            receipt, digest = (
                hashlib.sha256(part).hexdigest()[:32] for part in (idempotency_key.encode(), content)
            )
            submission = Submission(submission.events, receipt, digest)
        await self._committer.submit(submission, len(content))
        return len(events)

    def page(
        self,
        user: str,
        model: str,
        limit: int,
        cursor: str | None,
        languages: Names,
        groups: Names,
        explore: float = 0,
    ) -> tuple[list[Item], str | None]:
        """The first page freezes a ranking; later ones only filter what is left of it again."""
        engine, secret = self._replica.current(), self._replica.secret
        rest = None
        if cursor:
            model, rest = from_cursor(secret, user, cursor, engine.state.window)
        reader = engine.reader(engine.user_number(user, model) if user else NOBODY, languages, groups)
        if rest:
            ranking = rest.part(reader.may_see(rest.posts))
        else:
            ranking = engine.rank(reader, model, FEED_DEPTH, explore, enough=limit)
        items, rest = (
            engine.items(reader, model, ranking.part(slice(limit))),
            ranking.part(slice(limit, None)),
        )
        return items, to_cursor(secret, user, model, rest, engine.state.window) if len(rest.posts) else None

    def trending(self, limit: int, languages: Names, groups: Names) -> list[Item]:
        engine = self._replica.current()
        reader = engine.reader(NOBODY, languages, groups)
        return engine.page(reader, "trending", limit)

    def similar(self, user: str, limit: int) -> list[Account]:
        return self._replica.current().similar(user, limit)

    def audience(self, post: str, limit: int, groups: Names) -> list[Account]:
        return self._replica.current().audience(post, limit, groups)

    def explain(self, user: str, post: str, model: str, languages: Names, groups: Names) -> Explanation:
        return explain(self._replica.current(), user, post, model, languages, groups)

    async def topics(self) -> list[dict[str, Any]]:
        return await asyncio.to_thread(topics.listed, self._home.database)

    async def bubbles(self) -> dict[str, Any]:
        return await asyncio.to_thread(bubbles.all_bubbles, self._home.database)

    async def bubble(self, user: str, explore: float) -> dict[str, Any]:
        self._replica.current().user_number(user)
        listed = await asyncio.to_thread(stored_bubbles.listed, self._home.database)
        interests = await asyncio.to_thread(topics.of_user, self._home.database, user)
        return bubbles.view_of(self._replica.current(), user, explore, listed) | {"topics": interests}

    def vitals(self) -> dict[str, float | None]:
        """From memory alone."""
        engine_state, rebuilt_at = self._replica.current().state, self._replica.stored.rebuilt_at
        return {
            "live_posts": len(engine_state.window.by_fingerprint),
            "events_accepted": self._committer.accepted,
            "queued_events": self._committer.waiting,
            "pending_posts": len(engine_state.schedule),
            "prob_lag_seconds": self._prob.lag,
            "graph_age_seconds": None if rebuilt_at is None else time.time() - rebuilt_at,
        }

    async def status(self) -> dict[str, Any]:
        """While Neo4j is down, the totals are the last known."""
        if self.is_connected:
            with suppress(SimGraphError):
                self._totals = await asyncio.to_thread(state.totals, self._home.database)
                self._model_age = await self.inspection.model_age()
        stored = self._replica.stored
        clock = {"clock": stored.clock, "now": int(self._replica.now())}
        health = {
            "database": "up" if self.is_connected else "down",
            "model_age_seconds": self._model_age,
            "next_step": next_step(self._totals, stored, self._home.settings.lifetime),
        }
        return self._totals | clock | health | self.vitals()

    async def _follow(self) -> None:
        await self._replica.follow(patient=True)

    async def _settle(self) -> None:
        await self._replica.settle(everything=True)
