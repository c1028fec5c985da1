"""The writing of PROB behind the engine, in sweeps, so that all of a user's changes meanwhile become one."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from simgraph.config.home import Home
from simgraph.engine.prob import ProbChanges, best_posts
from simgraph.models.posts import Scored
from simgraph.server.follower import Follower
from simgraph.server.notices import EventsApplied, GraphChanged, ProbReplaced, Reloaded, Revised
from simgraph.server.routines import Routine, Slice
from simgraph.server.writer import EventWriter
from simgraph.store import prob, state

_EDGES_A_BATCH = 4_000
# A sweep rests for as long as it took, within these seconds.
_SHORTEST_REST, _LONGEST_REST = 0.2, 10.0
# Sweeps that follow each other start at most this far apart, unless one takes longer.
_LONGEST_PERIOD = 25.0
_LATE_SECONDS = 20.0
_NO_POSTS, _UNKNOWN = hash((b"", b"")), -1  # no hash is -1


@dataclass
class _Written:
    """What Neo4j holds, in the numbers of one engine: a flag, a hash and a time for each user."""

    changes: ProbChanges
    hashes: dict[int, int] = field(default_factory=dict)
    read_at: dict[int, float] = field(default_factory=dict)  # a user's list holds every change before this


class ProbExport:
    """The leading server's writer of PROB edges.

    It writes only while no events are waiting, so that it never delays one.
    """

    def __init__(
        self, home: Home, follower: Follower, writer: EventWriter, leads: Callable[[], bool]
    ) -> None:
        self._home, self._follower, self._writer, self._leads = home, follower, writer, leads
        self._written: _Written | None = None  # None while it is unknown
        self._changed_since: float | None = time.monotonic()
        self._oldest_in_sweep: float | None = None
        self.routines = [Routine(self.step, 0.2), Routine(self._publish_lag, 1)]
        follower.notices.subscribe(EventsApplied, self._note_events)
        follower.notices.subscribe(GraphChanged, self._note_change)
        follower.notices.subscribe(ProbReplaced, self._start_over)
        follower.notices.subscribe(Reloaded, self._start_over)
        follower.notices.subscribe(Revised, self._start_over)

    @property
    def lag(self) -> float:
        """The longest that a change may have been waiting, in seconds, by the leading server's count."""
        waits = [time.monotonic() - since for since in (self._oldest_in_sweep, self._changed_since) if since]
        return max(waits, default=0.0) if self._leads() else self._follower.stored.prob_lag

    async def step(self) -> None:
        """Make one sweep if any list may have changed, and rest after it."""
        if not self._leads():
            self._written = None
            return
        engine_state = self._follower.engine.state
        if self._written and not self._written.changes:
            if not len(engine_state.schedule):
                self._changed_since = None
            return
        began = time.monotonic()
        try:
            await self._sweep()
        except BaseException:
            self._written = None
            raise
        finally:
            if not self._written:  # cut short, so the oldest change is still waiting
                self._changed_since = self._oldest_in_sweep or self._changed_since
            self._oldest_in_sweep = None
        took = time.monotonic() - began
        await asyncio.sleep(max(min(took, _LONGEST_REST, _LONGEST_PERIOD - took), _SHORTEST_REST))

    async def _publish_lag(self) -> None:
        if self._leads() and (lag := self.lag) != self._follower.stored.prob_lag:
            await asyncio.to_thread(state.set_state, self._home.database, prob_lag=lag)

    def _note_change(self, _: object) -> None:
        self._changed_since = self._changed_since or time.monotonic()

    def _note_events(self, notice: EventsApplied) -> None:
        self._note_change(notice)
        if self._written:
            self._written.changes.note(notice.events)

    def _start_over(self, notice: Reloaded | Revised | ProbReplaced) -> None:
        self._note_change(notice)
        self._written = None

    async def _sweep(self) -> None:
        """Rewrite the lists that differ, first for those who have waited longest."""
        since = self._oldest_in_sweep = self._changed_since or time.monotonic()
        self._changed_since = None
        await self._follower.settle()
        written = self._written or await self._read_holders()
        engine_state, length, read_at = (
            written.changes.state,
            self._home.settings.prob_per_user,
            written.read_at,
        )
        batch: dict[int, Scored] = {}
        turn, edges = Slice(), 0
        for user in sorted(written.changes.take().tolist(), key=lambda user: read_at.get(user, 0)):
            if written is not self._written:
                return
            if not batch:
                self._oldest_in_sweep = max(since, read_at.get(user, 0))
            best, read_at[user] = best_posts(engine_state, user, length), time.monotonic()
            if written.hashes.get(user, _NO_POSTS) != (
                digest := hash((best.posts.tobytes(), best.scores.tobytes()))
            ):
                written.hashes[user], batch[user] = digest, best
                edges += max(len(best.posts), 1)
            if edges >= _EDGES_A_BATCH:
                await self._write(prob.named(engine_state.network, batch.items()))
                batch, edges = {}, 0
            if turn.is_over():
                await turn.give_way()
        if batch:
            await self._write(prob.named(engine_state.network, batch.items()))

    async def _read_holders(self) -> _Written:
        # Set before the wait, so that a reload meanwhile discards it with the old engine's numbers.
        written = self._written = _Written(ProbChanges(self._follower.engine.state))
        holders = await asyncio.to_thread(prob.holders, self._home.database)
        users = map(written.changes.state.network.find_user, holders)
        written.hashes = {user: _UNKNOWN for user in users if user is not None}
        return written

    async def _write(self, lists: prob.Lists) -> None:
        def write() -> None:
            with state.locked(self._home.database) as (run, _):
                # Asked under the lock: a server that has lost the lead must not write over its successor.
                if self._leads():
                    state.invalidate_prob(run)
                    prob.replace(run, lists)
                else:
                    self._written = None

        await self._writer.wait_until_idle(is_late=self.lag > _LATE_SECONDS)
        await asyncio.to_thread(write)
