"""Who to follow, in a server. Nothing is built before it is wanted, and nothing on the event loop."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from simgraph.config.home import Home
from simgraph.config.sizing import require_room
from simgraph.engine.state import State
from simgraph.engine.suggesting import Suggestion, suggest
from simgraph.jobs.accounts.facts import facts_about, retweets_in_blocks
from simgraph.jobs.loading import live_blend
from simgraph.machine import return_free_memory
from simgraph.models.accounts.blend import BlendSettings
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import AccountModel
from simgraph.models.accounts.profiles import Entries, Facts
from simgraph.models.accounts.registry import model_for
from simgraph.models.accounts.votes import Links, links_of_people
from simgraph.network.events import FOLLOWS
from simgraph.network.ids import Ids
from simgraph.network.network import Network, Stale
from simgraph.network.window import Window
from simgraph.server.follower import Follower
from simgraph.server.notices import EventsApplied, RankerChanged, Reloaded, Revised, TopicsChanged
from simgraph.server.routines import Routine, Slice, in_slices, reporting_to_the_log

# Follows count at once. Retweets, replies, hashtags, topics and fitted factors count from the next build,
# which comes after so many seconds, or sooner once there have been so many events for each tie.
_SECONDS, _GROWTH = 600, 0.1
# After a build, wait this many times its length.
_REST = 10
# Up to this many follows, a build is quick and small enough to make in case it is wanted.
_MOST_FOLLOWS_TO_PREPARE = 5_000_000


@dataclass
class _Built:
    graph: Graph
    is_whole: bool  # False if Neo4j was down
    fact_changes: int  # how many changes of topics, prunings and imports there had been when its build began
    models: dict[str, AccountModel] = field(default_factory=dict)
    blend_settings: BlendSettings | None = None  # that of its blend


class Suggester:
    """The graph and the models of who-to-follow, built on demand and kept current."""

    def __init__(self, home: Home, follower: Follower) -> None:
        self._home, self._follower = home, follower
        self._built: _Built | None = None
        self._blend_settings, self._settings_are_due = BlendSettings(), True
        self._building, self._fitting = asyncio.Lock(), defaultdict[str, asyncio.Lock](asyncio.Lock)
        self._events, self._built_at, self._rests_until = 0, 0.0, 0.0
        self._is_expected, self._fact_changes = False, 0
        self.routines = [Routine(self._refresh, 0.25)]
        follower.notices.subscribe(EventsApplied, self._count_events)
        follower.notices.subscribe(RankerChanged, self._expect_settings)
        follower.notices.subscribe(Reloaded, self._expect_settings)
        follower.notices.subscribe(TopicsChanged, self._outdate)
        follower.notices.subscribe(Revised, self._outdate)

    async def suggest(self, user: str, model: str, limit: int) -> list[Suggestion]:
        graph, fitted = await self.ready(user, model)
        return suggest(graph, model, fitted, user, limit)

    async def ready(self, user: str, model: str) -> tuple[Graph, AccountModel]:
        """Give the current graph and a model for a user, after building and fitting them if need be."""
        self._follower.engine.user_number(user)  # an unknown user need not wait to hear so
        turn = Slice()
        while True:
            if (built := self._current()) is None:
                with reporting_to_the_log():
                    await self._build(self._built)
            elif self._lacks(built, model):
                with reporting_to_the_log():
                    await self._fit(built, model)
            elif built.graph.catch_up(turn.is_over):
                return built.graph, built.models[model]
            else:
                await turn.give_way()

    def expect(self) -> None:
        """Have a small graph built ahead of need, since someone has opened the console."""
        if not (self._built or self._is_expected):
            follows = self._follower.engine.state.network.follows.sizes().sum()
            self._is_expected = bool(follows <= _MOST_FOLLOWS_TO_PREPARE)

    async def _refresh(self) -> None:
        """Keep a graph that is in use current, so that requests find little left to do."""
        if (built := self._built) is None:
            if self._is_expected:
                await self._build(None)
            return
        turn = Slice()
        while not built.graph.catch_up(turn.is_over):
            await turn.give_way()
        if self._current() is None or self._is_outdated(built):
            await self._build(built)

    def _current(self) -> _Built | None:
        """Return the built graph, unless a reload has replaced its network.

        The old network no longer hears of blocks or follows, and must not answer.
        """
        network = self._follower.engine.state.network
        return self._built if self._built and self._built.graph.network is network else None

    def _lacks(self, built: _Built, model: str) -> bool:
        is_due = self._settings_are_due and self._follower.is_connected
        return model not in built.models or (
            model == "blend" and (is_due or built.blend_settings is not self._blend_settings)
        )

    def _is_outdated(self, built: _Built) -> bool:
        now = time.monotonic()
        if now < self._rests_until or not self._follower.is_connected:
            return False
        has_grown = self._events > _GROWTH * built.graph.ties.first_entries
        lacks_facts = not built.is_whole or built.fact_changes != self._fact_changes
        return lacks_facts or has_grown or (self._events > 0 and now > self._built_at + _SECONDS)

    async def _build(self, replaced: _Built | None) -> None:
        """Build a graph in place of `replaced`.

        A graph that is merely old serves meanwhile, and its models are ready again before it goes.
        """
        async with self._building:
            if self._built is not replaced:
                return
            if replaced is None and self._follower.is_connected:
                await asyncio.to_thread(require_room, self._home, "who-to-follow")
            began, state, is_whole = (
                time.monotonic(),
                self._follower.engine.state,
                self._follower.is_connected,
            )
            fact_changes = self._fact_changes
            events, stale = self._events, state.network.follow_changes.watch()
            links = await in_slices(links_of_people(state.network, self._home.settings.bot_follows))
            shares = await in_slices(retweets_in_blocks(state.network))
            graph = await asyncio.to_thread(self._graph_of, state, links, shares, stale, is_whole)
            links.clear()  # the fits need the room
            graph.ties.collect = graph.subjects.collect = partial(_on_loop, asyncio.get_running_loop())
            built = _Built(graph, is_whole, fact_changes)
            in_use = list(replaced.models) if replaced and self._current() else []
            for model in in_use or (["blend"] if self._is_expected else []):
                await self._fit(built, model)
            self._built, self._events, self._built_at = built, self._events - events, time.monotonic()
            self._rests_until = self._built_at + _REST * (self._built_at - began)
            await asyncio.to_thread(return_free_memory)

    def _graph_of(
        self, state: State, links: list[Links], shares: list[Entries], stale: Stale, is_whole: bool
    ) -> Graph:
        network, bot_follows = state.network, self._home.settings.bot_follows
        facts = facts_about(self._home, network, shares) if is_whole else Facts()
        return Graph(network, state.window, facts, bot_follows, links, stale, state.trust)

    async def _fit(self, built: _Built, model: str) -> None:
        async with self._fitting[model]:
            if model == "blend" and self._settings_are_due and self._follower.is_connected:
                await self._load_settings()
            if self._lacks(built, model):
                blend_settings = self._blend_settings
                built.models[model] = await asyncio.to_thread(_ready, model, built.graph, blend_settings)
                built.blend_settings = blend_settings if model == "blend" else built.blend_settings

    async def _load_settings(self) -> None:
        self._settings_are_due = False
        try:
            stored = await asyncio.to_thread(live_blend, self._home.database)
            self._blend_settings = stored or BlendSettings()
        except BaseException:
            self._settings_are_due = True
            raise

    def _count_events(self, notice: EventsApplied) -> None:
        self._events += len(notice.events)

    def _outdate(self, _: object) -> None:
        self._fact_changes, self._rests_until = self._fact_changes + 1, 0

    def _expect_settings(self, _: object) -> None:
        self._settings_are_due = True


def _on_loop(loop: asyncio.AbstractEventLoop, copies: Iterator[Entries]) -> list[Entries]:
    return asyncio.run_coroutine_threadsafe(in_slices(copies), loop).result()


def _ready(name: str, graph: Graph, blend_settings: BlendSettings) -> AccountModel:
    """Fit a model, and load the kernels on a toy network so that no request compiles one on the loop."""
    toy = Network(Ids("abcd"))
    toy.set_links(FOLLOWS, np.arange(3, dtype=np.int32), np.arange(1, 4, dtype=np.int32), np.zeros(3))
    small = Graph.of(toy, Window(toy, 1, 0), Facts())
    toy.link(FOLLOWS, 3, 1, 0)
    toy.unlink(FOLLOWS, 2, 3)
    small.catch_up()
    for other in ("blend", "jaccard"):
        suggest(small, other, model_for(other, small, replace(blend_settings, with_factors=False)), "a", 3)
    return model_for(name, graph, blend_settings)
