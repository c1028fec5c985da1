"""The engine, kept equal to the database by following its log."""

import asyncio
import gc
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from simgraph.config.home import Home
from simgraph.engine.engine import Engine
from simgraph.errors import SimGraphError, UnavailableError
from simgraph.jobs.rankers import live_ranker
from simgraph.network.events import Event
from simgraph.server.clock import Clock
from simgraph.server.freshness import Freshness
from simgraph.server.keyring import Keyring
from simgraph.server.refreshing import graph_for, loaded_engine, set_neighbors
from simgraph.server.slices import Slice, log
from simgraph.store import similar, state
from simgraph.store.events import Commit, logged_events
from simgraph.store.log import Change, changes_since

# Beyond this many users, reading the whole graph is quicker than changing it user by user.
_FEW_USERS = 200
# Neo4j counts as down once it has not answered the simplest query for this long.
_SILENT_SECONDS = 5

_Result = TypeVar("_Result")


class Replica:
    """Changes apply in commit order. A load is made beside the engine, which serves meanwhile."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.clock, self.freshness = Clock(), Freshness()
        self.engine, self.stored = loaded_engine(home)
        self.keyring = Keyring(home, self.clock)
        self.secret = state.signing_secret(home.database)
        self.commits_under_way = 0
        self.watchers: list[Callable[[Change], None]] = []
        self._epoch, self._seq = self.stored.epoch, self.stored.seq
        self._applying, self._refreshing = asyncio.Lock(), asyncio.Lock()
        self._due: list[Change] = []  # those that take a load
        self._during_load: list[Change] | None = None
        self._changed_at = time.monotonic()
        self._pollers = ThreadPoolExecutor(4)  # the shared threads may all be waiting for Neo4j

    @property
    def is_connected(self) -> bool:
        return self.freshness.is_connected

    def now(self) -> float:
        """The network's time."""
        return self.stored.now(self.clock.now())

    def current(self) -> Engine:
        """The engine, at the network's time."""
        self.engine.state.advance(self.now())
        return self.engine

    async def take(self, commit: Commit) -> None:
        """Apply this server's own commit, after any that others made before it."""
        async with self._applying:
            if (commit.epoch, commit.change.seq - 1) == (self._epoch, self._seq):
                await self._apply(commit.change)
            elif commit.epoch != self._epoch or commit.change.seq > self._seq:
                with suppress(SimGraphError):  # it is durable, and following will bring it
                    await self._catch_up()

    async def follow(self, *, patient: bool = False) -> None:
        """Apply what others have written, and notice whether Neo4j is there."""
        try:
            if not self.is_connected:
                await asyncio.to_thread(self._home.reconnect)
            # Read outside the lock, which this server's own commits need.
            seq, stored = self._seq, await self._poll()
            is_replaced = stored.epoch != self._epoch or stored.seq < seq
            # This server's own commits come through `take`, which is cheaper than reading them back.
            own = self.commits_under_way if patient and self.freshness.seconds_behind < 1 else 0
            if is_replaced or stored.seq > self._seq + own:
                async with self._applying:
                    await self._catch_up()
            self._note(stored)
        except SimGraphError as error:
            self._note_outage(error)
            await asyncio.sleep(0.4)
            return
        if not self.is_connected:
            log.info("Neo4j is back")
        self.freshness.is_connected = True

    async def watched(self, work: Callable[[], _Result]) -> _Result:
        """Waits for Neo4j's work in a thread however long it takes, but only while Neo4j shows life."""
        doing = asyncio.get_running_loop().run_in_executor(None, work)
        try:
            while not (await asyncio.wait([doing], timeout=1))[0]:
                await self._poll()
            return doing.result()
        finally:
            doing.cancel()

    async def refresh(self) -> None:
        """Make the loads that changes have asked for."""
        async with self._refreshing:
            due, self._due = self._due, []
            try:
                await self._load(due)
            except BaseException:
                self._due += due
                raise
            self.freshness.finish_reloads(sum(change.kind == "reload" for change in due))

    async def settle(self, *, everything: bool = False) -> None:
        """Propagate what is due; with `everything`, also what a new graph has outdated."""
        turn = Slice()
        # An archive's clock stands still between events, so there the wall clock ends a postponement.
        is_overdue = time.monotonic() - self._changed_at > self.engine.state.schedule.delta_seconds
        while not self.current().state.settle(
            turn.is_over, postponed_too=is_overdue, outdated_too=everything
        ):
            await turn.give_way()

    async def _poll(self) -> state.StoredState:
        """A frozen Neo4j would keep the driver waiting for up to two minutes."""
        database = self._home.database
        asking = asyncio.get_running_loop().run_in_executor(
            self._pollers, changes_since, database, self._seq, 0
        )
        try:
            for _ in range(_SILENT_SECONDS * 10):  # in steps, so that a stall of this process counts as one
                if (await asyncio.wait([asking], timeout=0.1))[0]:
                    stored, _ = asking.result()
                    if stored.epoch == self._epoch:
                        self.freshness.hear(stored.seq, self._seq)
                    return stored
            raise UnavailableError(
                f"Neo4j at {database.address.uri} has been silent for {_SILENT_SECONDS} s."
            )
        except UnavailableError as error:
            self._note_outage(error)
            raise
        finally:
            asking.cancel()

    def _note_outage(self, error: SimGraphError) -> None:
        if self.is_connected:
            log.error("Neo4j is down: reads go on, writes are refused", extra={"error": str(error)})
        self.freshness.is_connected = False

    async def _catch_up(self) -> None:
        while True:
            stored, changes = await self.watched(partial(changes_since, self._home.database, self._seq))
            first = changes[0].seq if changes else stored.seq + 1
            if stored.epoch != self._epoch or first != self._seq + 1:  # replaced, or fallen off the log
                await self._start_over(stored)
            else:
                for change in changes:
                    await self._apply(change)
            self._note(stored)
            if self._seq >= stored.seq:
                return

    async def _start_over(self, stored: state.StoredState) -> None:
        self.freshness.expect_reload(has_missed_changes=stored.epoch == self._epoch)
        self.freshness.apply(math.inf)
        self._epoch, self._seq = stored.epoch, stored.seq
        self._due.append(Change(stored.seq, "reload", None))
        await self.keyring.reload()

    def _note(self, stored: state.StoredState) -> None:
        # The clock's mode changes only with the engine, which cannot go back in time.
        newest = max(stored.newest or 0, self.stored.newest or 0) or None
        self.stored = stored.model_copy(update={"clock": self.stored.clock, "newest": newest})

    async def _apply(self, change: Change) -> None:
        if change.kind == "events":
            change = change._replace(body=logged_events(change))
            await self._apply_events(self.engine, change.body)
            if self._during_load is not None:
                self._during_load.append(change)
        elif change.kind == "keys":
            await self.keyring.reload()
        elif change.kind != "prob":
            self._due.append(change)
        if change.kind == "reload":
            self.freshness.expect_reload()
        self.freshness.apply(change.seq)
        self._seq, self._changed_at = change.seq, time.monotonic()
        self._tell(change)

    async def _apply_events(self, engine: Engine, events: list[Event]) -> None:
        turn = Slice()
        for event in events:
            if event.type in ("post", "retweet", "like") and event.time > (self.stored.newest or 0):
                self.stored.newest = event.time
            engine.state.apply(event)
            if turn.is_over():
                await turn.give_way()

    async def _load(self, due: list[Change]) -> None:
        if any(change.kind in ("reload", "refresh") for change in due):
            await self._reload()
            return
        if any(change.kind == "ranker" for change in due):
            self.engine.use_ranker(await asyncio.to_thread(live_ranker, self._home.database))
        graphs = [change.body for change in due if change.kind == "similar"]
        users = {user for body in graphs for user in body or ()}
        if None in graphs or len(users) > _FEW_USERS:
            self.engine.state.swap_graph(
                await asyncio.to_thread(graph_for, self._home, self.engine.state.network)
            )
            log.info("swapped the graph")
        elif users:
            found = await asyncio.to_thread(similar.neighbors_of, self._home.database, sorted(users))
            for user, neighbors in found.items():
                set_neighbors(self.engine.state, user, neighbors)
                await asyncio.sleep(0)

    async def _reload(self) -> None:
        self._during_load = []
        try:
            engine, stored = await asyncio.to_thread(loaded_engine, self._home)
            secret = await asyncio.to_thread(state.signing_secret, self._home.database)
            async with self._applying:
                await self.keyring.reload()
                self.stored, self.secret = stored, secret
                for change in self._during_load:
                    if change.seq > stored.seq:
                        await self._apply_events(engine, change.body)
                self.engine = engine
        finally:
            self._during_load = None
        gc.collect()
        log.info("reloaded the network")
        self._tell(Change(self._seq, "reload", None))

    def _tell(self, change: Change) -> None:
        for watcher in self.watchers:
            watcher(change)
