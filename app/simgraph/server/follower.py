"""The log follower, which keeps a server's engine equal to the database."""

import asyncio
import gc
import math
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import starmap

import numpy as np

from simgraph.config.home import Home
from simgraph.engine.engine import Engine
from simgraph.engine.state import State
from simgraph.errors import SimGraphError, UnavailableError
from simgraph.experiments.design import Experiment
from simgraph.jobs import experiments
from simgraph.jobs.loading import live_ranker
from simgraph.machine import return_free_memory
from simgraph.models.propagation.graph import InfluenceGraph
from simgraph.network.events import Event
from simgraph.network.network import Network
from simgraph.network.past import OldSharesMissingError
from simgraph.server.clock import Clock
from simgraph.server.freshness import Freshness
from simgraph.server.history import History
from simgraph.server.keys import Keyring
from simgraph.server.notices import (
    EventsApplied,
    GraphChanged,
    Notices,
    ProbReplaced,
    RankerChanged,
    Reloaded,
    Revised,
    TopicsChanged,
)
from simgraph.server.routines import Routine, Slice, in_slices, log
from simgraph.server.warming import loaded_engine
from simgraph.store import bubbles, feeds, similar, state, topics
from simgraph.store.events import Commit
from simgraph.store.loading import loading
from simgraph.store.log import Change, changes_since
from simgraph.store.restating import Part

# Beyond this many users, reading the whole graph is quicker than changing it user by user.
_FEW_USERS = 200
# Neo4j counts as down once it has not answered the simplest query for this long.
_SILENT_SECONDS = 5
# Under overload, shares are postponed for so long, and so propagated in groups.
_OVERLOAD_DELTA_SECONDS = 10
_TRUST_SIZE_A_SECOND = 300_000


class Follower:
    """The owner of a server's engine, which applies the log's changes in commit order.

    It alone changes the engine, and loads a new one beside the old.
    """

    def __init__(self, home: Home) -> None:
        self._home = home
        self.clock, self.freshness, self.notices = Clock(), Freshness(), Notices()
        self._engine, self.stored = loaded_engine(home)
        self.experiments = _servable(experiments.running(home.database), self._engine)
        self.keyring = Keyring(home, self.clock)
        self.secret = state.signing_secret(home.database)
        self._epoch, self._seq = self.stored.epoch, self.stored.seq
        self._applying, self._loading = asyncio.Lock(), asyncio.Lock()
        self.history = History(home, self.watched, self._applying)
        self._commits_under_way = 0
        self._due: list[Change] = []  # those that take a load
        self._during_load: list[Change] = []
        self._changed_at = time.monotonic()
        self._pollers = ThreadPoolExecutor(4)  # the shared threads may all be waiting for Neo4j
        self._loader = Routine(self.load, 60)
        self.routines = [
            Routine(self._poll_for_others, 0.1),
            self._loader,
            Routine(self.settle, 0.05),
            Routine(self._keep_trust_fresh, 0.5),
            Routine(self._forget_if_due, 1),
            Routine(self._revise_past, 1),
        ]

    @property
    def is_connected(self) -> bool:
        return self.freshness.is_connected

    @property
    def engine(self) -> Engine:
        """The engine, at the network's time."""
        self._engine.state.advance(self.now())
        return self._engine

    def now(self) -> float:
        return self.stored.now(self.clock.now())

    async def commit(self, write: Callable[[], Commit | None]) -> Commit | None:
        """Run this server's own write in a thread. A commit that it gives must then be passed to `take`."""
        self._commits_under_way += 1
        done = None
        try:
            return (done := await self.watched(write))
        finally:
            if done is None:
                self._commits_under_way -= 1

    async def take(self, commit: Commit, *, is_overloaded: bool) -> None:
        """Apply this server's own commit, after any that others made before it, and propagate its shares."""
        delta = self._home.settings.delta_seconds
        self._engine.state.postpone(max(delta, _OVERLOAD_DELTA_SECONDS) if is_overloaded else delta)
        try:
            async with self._applying:
                if (commit.epoch, commit.change.seq - 1) == (self._epoch, self._seq):
                    await self._apply(commit.change)
                elif commit.epoch != self._epoch or commit.change.seq > self._seq:
                    with suppress(SimGraphError):  # it is durable, and following will bring it
                        await self._catch_up()
            await self.settle(outdated_too=False)
        finally:
            self._commits_under_way -= 1

    async def follow(self, *, leave_own_commits: bool = False) -> None:
        """Apply what is new in the log, and notice whether Neo4j is there."""
        try:
            if not self.is_connected:
                await asyncio.to_thread(self._home.reconnect)
            # Read outside the lock, which this server's own commits need.
            seq, stored = self._seq, await self._poll()
            is_replaced = stored.epoch != self._epoch or stored.seq < seq
            # This server's own commits come through `take`, which is cheaper than reading them back.
            own = self._commits_under_way if leave_own_commits and self.freshness.seconds_behind < 1 else 0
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

    async def synchronise(self) -> None:
        """Return once the engine answers from all that has been committed."""
        await self.follow()
        await self.load()
        await self._revise_past()
        self._engine.state.trust.expire()
        await self.settle()

    async def watched[Result](self, work: Callable[[], Result]) -> Result:
        """Wait for Neo4j's work in a thread however long it takes, but only while Neo4j shows life."""
        doing = asyncio.get_running_loop().run_in_executor(None, work)
        try:
            while not (await asyncio.wait([doing], timeout=1))[0]:
                await self._poll()
            return doing.result()
        finally:
            doing.cancel()

    async def load(self) -> None:
        """Make the loads that changes have asked for."""
        async with self._loading:
            due, self._due = self._due, []
            try:
                await self._load(due)
            except BaseException:
                self._due += due
                raise
            self.freshness.finish_reloads(sum(change.kind == "reload" for change in due))

    async def settle(self, *, outdated_too: bool = True) -> None:
        """Propagate the shares that are due, and by default the posts that a new graph has outdated."""
        turn = Slice()
        # An archive's clock stands still between events, so there the wall clock ends a postponement.
        is_overdue = time.monotonic() - self._changed_at > self.engine.state.schedule.delta_seconds
        while not self.engine.state.settle(turn.is_over, postponed_too=is_overdue, outdated_too=outdated_too):
            await turn.give_way()

    async def recall(self, posts: Collection[str]) -> None:
        """Read back those of the posts that have left memory. Without Neo4j they count as unknown."""
        with suppress(UnavailableError):
            await self.history.recall(self._engine.state, posts if self.is_connected else ())

    async def answer[Answer](self, question: Callable[[], Answer], posts: Collection[str] = ()) -> Answer:
        """Put a question about these posts, after reading what the engine needs from beyond its horizon."""
        if posts:
            await self.recall(posts)
        while True:
            try:
                return question()
            except OldSharesMissingError:
                await self.history.load_old_shares(self._engine.state)

    async def _forget_if_due(self) -> None:
        await self.history.forget_if_due(self.engine.state, self.stored)

    async def _revise_past(self) -> None:
        await self.history.revise(self._engine.state)

    async def _keep_trust_fresh(self) -> None:
        """Have even a few changes reach trust, as often as takes about a hundredth of a core."""
        await asyncio.sleep(self._engine.state.trust.size / _TRUST_SIZE_A_SECOND)
        self._engine.state.trust.expire()

    async def _poll_for_others(self) -> None:
        await self.follow(leave_own_commits=True)

    async def _poll(self) -> state.StoredState:
        """Read the state node, giving up long before a frozen Neo4j would let the driver go."""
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
        self._loader.wake()
        await self.keyring.reload()

    def _note(self, stored: state.StoredState) -> None:
        # The clock's mode changes only with the engine.
        newest = max(stored.newest or 0, self.stored.newest or 0) or None
        self.stored = stored.model_copy(update={"clock": self.stored.clock, "newest": newest})

    async def _apply(self, change: Change) -> None:
        if change.kind in ("events", "stories", "dropped", "imported"):
            await self._apply_to(self._engine, change)
            if self.freshness.is_loading:
                self._during_load.append(change)
        elif change.kind == "keys":
            await self.keyring.reload()
        elif change.kind == "feeds":
            await self._load_feeds(self._engine)
        elif change.kind != "prob":
            self._due.append(change)
            self._loader.wake()
        if change.kind == "reload":
            self.freshness.expect_reload()
        self.freshness.apply(change.seq)
        self._seq, self._changed_at = change.seq, time.monotonic()
        if change.kind == "events":
            self.notices.publish(EventsApplied(change.seq, change.body))
        elif change.kind == "imported":
            self.notices.publish(Revised(change.seq))
        elif change.kind == "prob":
            self.notices.publish(ProbReplaced())
        elif change.kind == "ranker":
            self.notices.publish(RankerChanged())

    async def _load_feeds(self, engine: Engine) -> None:
        running = await self.watched(partial(experiments.running, self._home.database))
        engine.use_feeds(await self.watched(partial(feeds.live, self._home.database)))
        self.experiments = _servable(running, engine)

    async def _apply_to(self, engine: Engine, change: Change) -> None:
        if change.kind == "stories":
            for label in change.body:
                engine.state.label(*label)
        elif change.kind == "dropped":
            await in_slices(map(engine.state.drop_user, change.body))
        elif change.kind == "imported":
            stored = await self.watched(partial(state.read_state, self._home.database))
            engine.state.network.traits |= stored.traits
            self._note(stored)
            await self.history.restate(engine.state, Part(**change.body))
        else:
            await self._apply_events(engine, await self.history.completed(engine.state, change.body))

    async def _apply_events(self, engine: Engine, events: list[Event]) -> None:
        turn = Slice()
        for event in events:
            if event.time > (self.stored.newest or 0) and event.kind.dates_a_post:
                self.stored.newest = event.time
            engine.state.apply(event)
            if turn.is_over():
                await turn.give_way()

    async def _load(self, due: list[Change]) -> None:
        if any(change.kind in ("reload", "refresh") for change in due):
            await self._reload()
            return
        if prunings := [change for change in due if change.kind == "pruned"]:
            await self.history.prune(self._engine.state, max(change.body for change in prunings))
            self.notices.publish(Revised(self._seq))
        if any(change.kind == "ranker" for change in due):
            self._engine.use_ranker(await asyncio.to_thread(live_ranker, self._home.database))
        if any(change.kind == "topics" for change in due):
            await self._load_topics()
        if any(change.kind == "bubbles" for change in due):
            found = await asyncio.to_thread(bubbles.of_users, self._home.database)
            await in_slices(starmap(self._engine.state.set_bubble, found))
        if graphs := [change.body for change in due if change.kind == "similar"]:
            users = {user for body in graphs for user in body or ()}
            await (
                self._load_graph() if None in graphs or len(users) > _FEW_USERS else self._load_edges(users)
            )
            self.notices.publish(GraphChanged())

    async def _load_topics(self) -> None:
        since = self.stored.surely_expired(self.now(), self._home.settings.lifetime)
        with self._keeping_changes():
            labels = await asyncio.to_thread(list, topics.labels_since(self._home.database, since))
            await in_slices(starmap(self._engine.state.label, labels))
            async with self._applying:
                for change in self._during_load:
                    if change.kind == "stories":
                        await self._apply_to(self._engine, change)
        self.notices.publish(TopicsChanged())

    @contextmanager
    def _keeping_changes(self) -> Iterator[None]:
        """Collect in `_during_load` what is applied during the block, which a load may have missed."""
        self.freshness.is_loading = True
        try:
            yield
        finally:
            self.freshness.is_loading, self._during_load = False, []

    async def _load_graph(self) -> None:
        engine_state = self._engine.state
        engine_state.swap_graph(await asyncio.to_thread(_graph_for, self._home, engine_state.network))
        await asyncio.to_thread(return_free_memory)
        log.info("swapped the graph")

    async def _load_edges(self, users: set[str]) -> None:
        found = await asyncio.to_thread(similar.neighbors_of, self._home.database, sorted(users))
        for user, neighbors in found.items():
            _set_neighbors(self._engine.state, user, neighbors)
            await asyncio.sleep(0)

    async def _reload(self) -> None:
        with self._keeping_changes():
            engine, stored = await asyncio.to_thread(loaded_engine, self._home)
            secret = await asyncio.to_thread(state.signing_secret, self._home.database)
            async with self._applying:
                await self.keyring.reload()
                await self._load_feeds(engine)
                self.stored, self.secret = stored, secret
                for change in self._during_load:
                    if change.seq > stored.seq:
                        await self._apply_to(engine, change)
                self._engine = engine
        self.notices.publish(Reloaded(self._seq))
        gc.collect()
        await asyncio.to_thread(return_free_memory)
        log.info("reloaded the network")


def _servable(running: dict[str, Experiment], engine: Engine) -> dict[str, Experiment]:
    """Leave out the experiments whose feeds changed between two reads. The log is about to tell of that."""
    return {feed: one for feed, one in running.items() if engine.feeds.keys() >= set(one.arm_feeds)}


def _graph_for(home: Home, network: Network) -> InfluenceGraph:
    """Load the stored SIMILAR edges, in the numbers that a running network gives its users."""
    with loading(home.database, network.users) as loader:
        return InfluenceGraph(loader.similar_rows())


def _set_neighbors(engine_state: State, user: str, neighbors: list[tuple[str, float]]) -> None:
    find = engine_state.network.find_user
    known = {number: score for other, score in neighbors if (number := find(other)) is not None}
    if (number := find(user)) is not None:
        engine_state.set_neighbors(number, np.array(list(known), np.int32), np.array(list(known.values())))
