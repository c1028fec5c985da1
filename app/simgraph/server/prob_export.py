"""Writes PROB behind the engine: in sweeps, so that all of a user's changes meanwhile become one."""

import asyncio
import time
from collections.abc import Callable

import numpy as np

from simgraph.config.home import Home
from simgraph.engine.engine import Engine
from simgraph.network.events import Event
from simgraph.server.follower import Replica
from simgraph.server.slices import Slice
from simgraph.server.writer import Committer
from simgraph.store import prob, state
from simgraph.store.log import Change

_EDGES_A_BATCH = 4_000
# A sweep rests for as long as it took, within these seconds.
_SHORTEST_REST, _LONGEST_REST = 0.2, 10.0
# Sweeps that follow each other start at most this far apart, unless one takes longer.
_LONGEST_PERIOD = 25.0
_LATE_SECONDS = 20.0

_Lists = dict[str, dict[str, float]]


class ProbWriter:
    """Its memory is a flag, a hash and a time for each user, however many events come."""

    def __init__(self, home: Home, replica: Replica, committer: Committer, leads: Callable[[], bool]) -> None:
        self._home, self._replica, self._committer, self._leads = home, replica, committer, leads
        self._written: dict[int, int] | None = None  # hashes of the lists in Neo4j; None while unknown
        self._filtered: set[str] = set()  # users whose own filter has changed
        self._changed_since: float | None = time.monotonic()
        self._traits = len(replica.engine.state.network.traits)
        self._oldest_in_sweep: float | None = None
        self._read_at: dict[int, float] = {}  # a user's list holds every change before this time
        replica.watchers.append(self._note)

    @property
    def lag(self) -> float:
        """For how many seconds at most a change has been waiting, by the leading server's count."""
        waits = [time.monotonic() - since for since in (self._oldest_in_sweep, self._changed_since) if since]
        return max(waits, default=0.0) if self._leads() else self._replica.stored.prob_lag

    async def publish_lag(self) -> None:
        if self._leads() and (lag := self.lag) != self._replica.stored.prob_lag:
            await asyncio.to_thread(state.set_state, self._home.database, prob_lag=lag)

    async def step(self) -> None:
        if not self._leads():
            self._written = None
            self._filtered.clear()
            return
        engine_state = self._replica.current().state
        if self._written is not None and not self._filtered and not engine_state.scores.touched.any():
            if not len(engine_state.schedule):
                self._changed_since = None
            return
        began = time.monotonic()
        try:
            await self._sweep()
        except BaseException:
            self._written, self._changed_since = None, self._oldest_in_sweep or self._changed_since
            raise
        finally:
            self._oldest_in_sweep = None
        took = time.monotonic() - began
        await asyncio.sleep(max(min(took, _LONGEST_REST, _LONGEST_PERIOD - took), _SHORTEST_REST))

    def _note(self, change: Change) -> None:
        self._changed_since = self._changed_since or time.monotonic()
        traits, self._traits = self._traits, len(self._replica.engine.state.network.traits)
        if change.kind in ("prob", "reload") or traits != self._traits:  # a new one may bar awaited posts
            self._written = None
        elif change.kind == "events":
            for event in change.body:
                if event.type not in ("retweet", "like", "follow", "unfollow"):
                    self._note_filtering(event)

    def _note_filtering(self, event: Event) -> None:
        """Changed scores mark their holders themselves; these events change who may see a post."""
        engine_state = self._replica.engine.state
        network, scores = engine_state.network, engine_state.scores
        posts: list[int] = []
        if event.type in ("post", "hide", "unhide"):
            posts = [post] if (post := network.find_post(event.post or "")) is not None else []
        elif (
            event.type in ("opt_out", "opt_in") and (user := network.find_user(event.user or "")) is not None
        ):
            posts = engine_state.window.written.keys(user).tolist()
        for post in posts:
            scores.touched[scores.holders(post)] = True
        self._filtered.update(filter(None, (event.user, event.target)))

    async def _sweep(self) -> None:
        """Takes those who have waited longest first."""
        since = self._oldest_in_sweep = self._changed_since or time.monotonic()
        self._changed_since = None
        await self._replica.settle(everything=True)
        engine = self._replica.engine
        users, written = await self._due_users(engine)
        batch: _Lists = {}
        turn, edges = Slice(), 0
        for user in sorted(users, key=lambda user: self._read_at.get(user, 0)):
            if not batch:
                self._oldest_in_sweep = max(since, self._read_at.get(user, 0))
            best, self._read_at[user] = self._best(engine, user), time.monotonic()
            if written.get(user, _NO_POSTS) != (digest := hash(tuple(best.items()))):
                written[user], batch[engine.state.network.users[user]] = digest, best
                edges += max(len(best), 1)
            if edges >= _EDGES_A_BATCH:
                await self._write(batch)
                batch, edges = {}, 0
                if not self._leads() or engine is not self._replica.engine:
                    self._written, self._changed_since = None, self._oldest_in_sweep
                    return
            if turn.is_over():
                await turn.give_way()
        if batch:
            await self._write(batch)

    async def _due_users(self, engine: Engine) -> tuple[list[int], dict[int, int]]:
        scores, find = engine.state.scores, engine.state.network.find_user
        if (written := self._written) is None:
            # Set before the wait, so that a reload meanwhile discards it with the old engine's numbers.
            written = self._written = {}
            holders = await asyncio.to_thread(prob.holders, self._home.database)
            written |= {user: _UNKNOWN for id_ in holders if (user := find(id_)) is not None}
            scores.touched[:] = True
            self._read_at.clear()
        touched = np.flatnonzero(scores.touched[: len(engine.state.network.users)])
        filtered = {user for id_ in self._filtered if (user := find(id_)) is not None}
        scores.touched[:] = False
        self._filtered.clear()
        return sorted({*scores.graph.readers_of(touched).tolist(), *filtered}), written

    def _best(self, engine: Engine, user: int) -> dict[str, float]:
        length = self._home.settings.prob_per_user
        if not length or not engine.state.scores.graph.influencers.size(user):
            return {}
        posts, scores = engine.rank(engine.reader(user), "simgraph", length)
        return dict(zip(engine.state.network.posts.named(posts), scores.tolist(), strict=True))

    async def _write(self, batch: _Lists) -> None:
        def write() -> None:
            with state.locked(self._home.database, unsettles=True) as (run, _):
                # Asked under the lock: a server that has lost the lead must not write over its successor.
                if self._leads():
                    prob.replace(run, batch)
                else:
                    self._written = None

        await self._committer.lull(is_late=self.lag > _LATE_SECONDS)
        await asyncio.to_thread(write)


_NO_POSTS, _UNKNOWN = hash(()), -1  # no hash is -1
