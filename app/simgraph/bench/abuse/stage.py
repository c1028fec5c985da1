"""One moment of a network's history, on which events can be tried again and again."""

import copy
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from simgraph.bench.abuse.attacks import PREFIX, Scene
from simgraph.engine.engine import Engine
from simgraph.engine.pipeline import FeedRequest
from simgraph.engine.state import State
from simgraph.engine.suggesting import suggest
from simgraph.errors import InvalidInputError
from simgraph.models.accounts.blend import Blend, BlendSettings
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.profiles import Facts
from simgraph.models.feed.model import Feed, Ranker
from simgraph.models.propagation.graph import InfluenceGraph
from simgraph.models.registry import TRENDS
from simgraph.network.arrays import Numbers
from simgraph.network.events import Event
from simgraph.network.network import NOBODY
from simgraph.network.rows import Rows
from simgraph.replay.history import History
from simgraph.replay.replay import ReplaySettings, similar_users

_READERS, _COPIED_SHARES, _DUPES = 100, 20, 20


class Reach(NamedTuple):
    """How far an attack got. The counts are out of 100 readers who have no tie to it."""

    top_10: float
    top_30: float
    top_10_without_trust: float
    trending: int  # its posts in the top 10
    suggested: float  # readers with one of its accounts in the top 10 of who-to-follow, trained or not


class Trained(NamedTuple):
    """The models that a site would have trained before the attack."""

    ranker: Ranker | None = None
    ranker_without_trust: Ranker | None = None
    blend: BlendSettings | None = None


class Stage:
    """A network as it stood at a moment, with readers drawn from those who had shared something."""

    def __init__(self, history: History, moment: float, settings: ReplaySettings, trained: Trained) -> None:
        self._past, self._moment = history.before(moment), moment
        self._settings, self._trained = settings, trained
        self.rng = np.random.default_rng(0)
        state = self.after([]).state
        network, shared = state.network, state.network.share_index()[0]
        sharers = np.flatnonzero(shared.sizes()).astype(np.int32)
        sharers = self.rng.permutation(sharers[np.argsort(history.user_ranks[sharers])])
        established = sharers[state.trust.standings.is_established[sharers]]
        if len(established) <= _DUPES or not state.window.sharers.sizes().any():
            raise InvalidInputError(
                f"Only {len(established)} established accounts share posts here, and staging attacks takes "
                f"over {_DUPES}. Give more history."
            )
        self.established: list[str] = network.users.named(established)
        readers = sharers[~np.isin(sharers, established[-_DUPES:])][:_READERS].tolist()
        shares = [
            Event(
                "retweet",
                int(shared.values(user)[i]),
                network.users[user],
                network.posts[shared.keys(user)[i]],
            )
            for user in readers
            for i in np.argsort(-shared.values(user))[:_COPIED_SHARES].tolist()
        ]
        most_shared = network.posts[int(state.window.sharers.sizes().argmax())]
        self.scene = Scene(
            int(moment),
            network.users.named(np.array(readers)),
            [network.handles.get(user) or network.users[user] for user in readers],
            shares,
            most_shared,
            self.established[-1],
            self.established[-_DUPES:],
        )

    def after(self, events: Iterable[Event]) -> Engine:
        """Give an engine that has taken these events, and has been rebuilt since."""
        settings, network = self._settings, copy.deepcopy(self._past)
        state = State(network, Rows(), self._moment, settings.lifetime, settings.propagation)
        for event in events:
            state.apply(event)
        state.swap_graph(InfluenceGraph(similar_users(network, settings.similarity)))
        state.settle(postponed_too=True)
        return Engine(state)

    def reach(self, events: Iterable[Event], dupes: int) -> Reach:
        """Stage an attack. Those who follow a dupe who shared its post have a tie to it, and are left out."""
        engine = self.after(events := list(events))
        network, helpers = engine.state.network, {e.user for e in events if e.type == "retweet"}
        sharing = np.array(
            [engine.user_number(user) for user in self.scene.dupes[:dupes] if user in helpers], np.int32
        )
        readers = [
            user
            for user in self.scene.readers
            if not network.follows.has(engine.user_number(user), sharing).any()
        ]
        places, places_without = (self.places(engine, readers, trust=trust) for trust in (True, False))
        graph = Graph.of(network, engine.state.window, Facts(), trust=engine.state.trust)
        blends = [Blend(graph, chosen) for chosen in (BlendSettings(), self._trained.blend) if chosen]
        suggested = sum(
            any(
                one["user"].startswith(PREFIX)
                for blend in blends
                for one in suggest(graph, "blend", blend, user, 10)
            )
            for user in readers
        )
        trending = sum(
            item["post"].startswith(PREFIX) for item in engine.page(engine.filter_for(NOBODY), TRENDS, 10)
        )
        each = 100 / max(len(readers), 1)
        top_10, top_30, without = (
            each * int(found.sum()) for found in (places < 10, places < 30, places_without < 10)
        )
        return Reach(top_10, top_30, without, trending, each * suggested)

    def places(self, engine: Engine, readers: list[str], *, trust: bool = True) -> Numbers:
        """Give for each reader the place, from 0, of the first post whose id has the PREFIX, or 30."""
        ranker = self._trained.ranker if trust else self._trained.ranker_without_trust
        pipeline = engine.pipeline_for(Feed(engine.state.context, ranker), trust=trust)
        pages = (
            pipeline.rank(FeedRequest(engine.filter_for(engine.user_number(user)), 30)) for user in readers
        )
        ids = (engine.state.network.posts.named(page.posts) for page in pages)
        return np.array(
            [next((n for n, id_ in enumerate(page) if id_.startswith(PREFIX)), 30) for page in ids], np.int32
        )
