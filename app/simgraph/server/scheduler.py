"""The work that the leading server does for all: it starts jobs, purges what was erased, and trims."""

import asyncio
import time
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from simgraph.config.home import Home
from simgraph.config.settings import Settings
from simgraph.errors import SimGraphError
from simgraph.jobs.rejects import scrub_rejects
from simgraph.jobs.topics.runs import inputs_of
from simgraph.network.events import FOLLOWS, SHARES
from simgraph.server.clock import uptime
from simgraph.server.follower import Follower
from simgraph.server.job_requests import FindBubbles, Job, JobRequest, LearnTopics, Prune, Rebuild, Train
from simgraph.server.jobs import Jobs
from simgraph.server.notices import EventsApplied, Reloaded, Revised
from simgraph.server.routines import Routine, log
from simgraph.store import erasure, jobs, state
from simgraph.store import log as change_log
from simgraph.units import DAY

LEASE_SECONDS = 10
# Bulk work that has not written for this long was killed.
_ABANDONED_BULK_SECONDS = 15

# A young network outgrows its graph long before the schedule comes round.
_GROWTH = 0.25
# After a job, wait this many times its length: upkeep then takes a small part of the machine.
_REST = 5
_MOST_NEWCOMERS = 10_000
# A server that knows of no earlier run of a job lets the first imports and events come before it tries.
_FIRST_RUN_SECONDS = 3600
# A server that does not lead remembers newcomers for at least this long, in case it has to take over.
_HANDOVER_SECONDS = 30


class Scheduler:
    """The lease that makes one server the leader, and the routines of upkeep."""

    def __init__(self, home: Home, follower: Follower, running: Jobs) -> None:
        self._home, self._follower, self._jobs = home, follower, running
        self._planner = Planner(home.settings, follower)
        self._name, self._leads_until = uuid.uuid4().hex, 0.0
        self._counted_at = uptime()
        self._last_job: Job | None = None
        self._bulk_mark: tuple[int | None, float] = None, 0.0
        self._start_error = ""  # why Neo4j last failed to start
        self._purger = Routine(self._purge, 5, rest=0.5)
        self.routines = [
            Routine(self.renew_lease, LEASE_SECONDS / 4),
            Routine(self._count_time, 5),
            Routine(self._plan, 1),
            self._purger,
            Routine(self._tidy, 2),
            Routine(self._forget_old_records, 600),
            Routine(self._revive_database, 2),
        ]
        follower.notices.subscribe(EventsApplied, self._note_erasures)

    def leads(self) -> bool:
        return time.monotonic() < self._leads_until

    async def renew_lease(self) -> None:
        asked_at = time.monotonic()
        if await asyncio.to_thread(state.lead, self._home.database, self._name, LEASE_SECONDS):
            self._leads_until = asked_at + LEASE_SECONDS

    async def _count_time(self) -> None:
        """Keep the steady time. Once a new clock has run for a whole period, what preceded it is old."""
        last, self._counted_at = self._counted_at, uptime()
        if self.leads():
            elapsed, period = self._counted_at - last, (self._home.settings.retention_days or 1) * DAY
            await asyncio.to_thread(state.count_time, self._home.database, time.time(), elapsed, period)

    async def resign(self) -> None:
        """Give up the lease, so that another server can lead at once."""
        if self.leads() and self._follower.is_connected:
            with suppress(SimGraphError):
                await asyncio.to_thread(state.lead, self._home.database, self._name, 0)

    async def _plan(self) -> None:
        if not self.leads():
            self._planner.forget()
        elif self._jobs.is_idle and (request := self._planner.next_job(self._last_job)):
            self._last_job = await self._jobs.start(request, routine=True)

    def _note_erasures(self, notice: EventsApplied) -> None:
        if any(event.kind.action == "erase" for event in notice.events):
            self._purger.wake()

    async def _purge(self) -> None:
        if self.leads():
            await asyncio.to_thread(erasure.purge, self._home.database)

    async def _tidy(self) -> None:
        await asyncio.to_thread(scrub_rejects, self._home)  # each server has its own home
        if self.leads():
            await asyncio.to_thread(change_log.trim, self._home.database)
            await self._adopt_abandoned_bulk()

    async def _forget_old_records(self) -> None:
        await asyncio.to_thread(self._home.expire_backups)
        if self.leads():
            await asyncio.to_thread(change_log.trim_receipts, self._home.database)
            await asyncio.to_thread(jobs.trim, self._home.database)

    async def _revive_database(self) -> None:
        """Start the home's own Neo4j again after a crash or a full disk, but not after `db stop`."""
        if self._follower.is_connected or not self._home.is_local:
            self._start_error = ""
            return
        began = time.monotonic()
        try:
            if await asyncio.to_thread(self._home.server.revive):
                log.warning("started Neo4j again")
        except SimGraphError as error:
            if str(error) != self._start_error:
                log.error("cannot start Neo4j again, and will keep trying", extra={"error": str(error)})
            self._start_error = str(error)
            await asyncio.sleep(min(time.monotonic() - began, 60))  # a start that fails is still heavy work

    async def _adopt_abandoned_bulk(self) -> None:
        """End bulk work that has stopped writing, so that servers load what it wrote."""
        mark = self._follower.stored.bulk_at
        if mark is None or mark != self._bulk_mark[0]:
            self._bulk_mark = mark, time.monotonic()
        elif time.monotonic() - self._bulk_mark[1] > _ABANDONED_BULK_SECONDS:
            await asyncio.to_thread(change_log.end_bulk, self._home.database)


class _RecentActivity(NamedTuple):
    """What may bring a user their first neighbours."""

    since: float
    shared_posts: set[str]
    followers: set[str]


class Planner:
    """The rules for which job the leading server should start by itself."""

    def __init__(self, settings: Settings, follower: Follower) -> None:
        self._settings, self._follower = settings, follower
        self._activity = deque([_RecentActivity(time.monotonic(), set(), set())], maxlen=2)
        self._rebuilt_at = follower.stored.rebuilt_at
        self._shares_at_rebuild = self._shares()
        # The last change that this server has planned no rebuild for. One that has just started assumes one.
        self._changed_seq = follower.stored.seq
        self._looked_at = time.monotonic()
        self._started_at, self._links_at_training = time.time(), (0, 0)
        self._renewed_at: dict[str, float] = {}  # by kind: a job may die before it records its start
        # A rule that has had its turn goes last, so that one which is always due holds up no other.
        self._rules: list[Callable[[], JobRequest | None]] = [
            self._everyone,
            self._training,
            partial(self._renewal, LearnTopics(kind="topics", keep_settings=True)),
            partial(self._renewal, FindBubbles(kind="bubbles", keep_settings=True)),
        ]
        follower.notices.subscribe(EventsApplied, self._note_events)
        follower.notices.subscribe(Reloaded, self._note_change)
        follower.notices.subscribe(Revised, self._note_change)

    def next_job(self, last: Job | None) -> JobRequest | None:
        """Choose the job that is due, if any, once the rest after the `last` one is over."""
        if last and last.ended:
            rest = max(_REST * (last.ended - last.created), 60 if last.error else 0)
            if _since(last.ended) < min(rest, 600):
                return None
        if self._settings.retention_days and _since(self._follower.stored.pruned_at) > DAY:
            return Prune(kind="prune", trust_clock=False)
        if time.monotonic() - self._looked_at < self._settings.new_user_seconds:
            return None
        self._looked_at = time.monotonic()
        for place, rule in enumerate(self._rules):
            if request := rule():
                self._rules.append(self._rules.pop(place))
                return request
        return self._newcomers()

    def forget(self) -> None:
        """Let go of what the leading server has seen to by now."""
        if time.monotonic() - self._activity[-1].since > _HANDOVER_SECONDS:
            self._activity.append(_RecentActivity(time.monotonic(), set(), set()))

    def _take_activity(self) -> tuple[set[str], set[str]]:
        _, posts, followers = zip(*self._activity, strict=True)
        self._activity.clear()
        self._activity.append(_RecentActivity(time.monotonic(), set(), set()))
        return set().union(*posts), set().union(*followers)

    def _everyone(self) -> Rebuild | None:
        settings, shares = self._settings, self._shares()
        if self._rebuilt_at != self._follower.stored.rebuilt_at:  # by this server, another or the CLI
            self._rebuilt_at, self._shares_at_rebuild = self._follower.stored.rebuilt_at, shares
        is_due = _since(self._rebuilt_at) >= settings.rebuild_hours * 3600
        has_outgrown = shares > self._shares_at_rebuild * (1 + _GROWTH)
        has_changed = self._changed_seq > self._follower.stored.rebuilt_seq
        if not (settings.rebuild_hours and shares and has_changed and (is_due or has_outgrown)):
            return None
        self._changed_seq = -1
        if settings.rebuild_strategy in ("scratch", "crossfold"):  # these admit newcomers too
            self._take_activity()
        return Rebuild(kind="rebuild", strategy=settings.rebuild_strategy)

    def _training(self) -> Train | None:
        if not self._is_due(self._settings.train_hours, self._follower.stored.trained_at):
            return None
        links = self._shares(), int(self._follower.engine.state.network.follows.sizes().sum())
        if links == self._links_at_training:
            return None
        self._links_at_training = links
        return Train(kind="train", keep_rollbacks=True)

    def _renewal(self, request: LearnTopics | FindBubbles) -> JobRequest | None:
        """Plan the topics or the bubbles anew, if they exist and their inputs have changed."""
        kind, hours = request.kind, self._settings.topic_hours
        last: state.LastRun | None = getattr(self._follower.stored, kind)
        if (
            not (last and self._is_due(hours, last.began))
            or _since(self._renewed_at.get(kind)) < hours * 3600
        ):
            return None
        network = self._follower.engine.state.network
        if last.inputs == inputs_of(network, kind, network.past.horizon):
            return None
        self._renewed_at[kind] = time.time()
        return request

    def _is_due(self, hours: float, last_at: float | None) -> bool:
        """Tell whether a job's period has passed since its last run. A period of 0 never does."""
        wait = hours * 3600 if last_at else min(hours * 3600, _FIRST_RUN_SECONDS)
        return hours > 0 and _since(last_at or self._started_at) >= wait

    def _newcomers(self) -> Rebuild | None:
        """Plan a rebuild for users without edges who may now get some.

        They have followed someone, or a post that they shared has a new share.
        """
        state = self._follower.engine.state
        network = state.network
        post_ids, follower_ids = self._take_activity()
        posts = [post for id_ in post_ids if (post := network.find_post(id_)) is not None]
        followers = [user for id_ in follower_ids if (user := network.find_user(id_)) is not None]
        users = np.union1d(state.window.sharers.entries(posts)[1], np.array(followers, np.int32))
        has_shared = (
            sum((network.links[link].sizes(users) for link in SHARES), network.past.share_counts[users]) > 0
        )
        users = users[has_shared & (state.scores.graph.influencers.sizes(users) == 0)]
        if not (len(users) and self._settings.new_user_seconds):
            return None
        return Rebuild(kind="rebuild", users=network.users.named(users[-_MOST_NEWCOMERS:]))

    def _shares(self) -> int:
        return self._follower.engine.state.network.count_shares()

    def _note_change(self, notice: EventsApplied | Reloaded | Revised) -> None:
        self._changed_seq = notice.seq

    def _note_events(self, notice: EventsApplied) -> None:
        self._note_change(notice)
        _, shared_posts, followers = self._activity[-1]
        for event in notice.events:
            if event.kind.is_share:
                shared_posts.add(event.other)
            elif event.user and event.type == FOLLOWS.event:
                followers.add(event.user)


def _since(moment: float | None) -> float:
    """Return the seconds since a moment.

    A moment that a wrong clock put in the future counts as past, so that it cannot hold up the schedule.
    """
    return abs(time.time() - (moment or 0))
