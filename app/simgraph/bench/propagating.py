"""Propagation in memory: how fast, and how close to the exact solution."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from simgraph import progress
from simgraph.bench.figures import Figure, at_least
from simgraph.bench.load import Load
from simgraph.engine.engine import Engine
from simgraph.engine.state import State
from simgraph.jobs.offline import read_network
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.models.propagation.sweeps import sweep
from simgraph.models.similarity.builder import NativeBuilder
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.network.arrays import Numbers
from simgraph.network.events import Event
from simgraph.network.ids import Ids
from simgraph.network.network import Network
from simgraph.network.rows import Rows

_LIFETIME = 72 * 3600
_READERS = 1_000
_NEARLY_EXACT = 1e-9


def run(load: Load) -> Iterator[Figure]:
    engine, rate = _replayed(load.tables)
    yield at_least("propagation in memory, one share at a time, one core", rate, "shares/s", 20_000)
    yield from _agreement(engine, "the load")
    if load.small:
        yield from _agreement(_replayed(load.small)[0], load.small.name)


def _replayed(tables: Path) -> tuple[Engine, float]:
    """Feed an engine the shares of all live posts as events, and return it with its shares a second."""
    network = read_network([tables])
    shares = network.shares()
    builder = NativeBuilder.of(network, SimilaritySettings())
    similar = builder.build("scratch", Rows(shares.count))
    users, posts, times = shares.entries()
    live = np.flatnonzero(times.max() - network.at[posts] < _LIFETIME)
    live = live[np.argsort(times[live], kind="stable")]
    rows = zip(
        times[live].tolist(), network.users.named(users[live]), network.posts.named(posts[live]), strict=True
    )
    events = [Event("retweet", int(at), user, post) for at, user, post in rows]
    for some in (events[:100], events):  # the first round only loads the kernels
        state = State(Network(Ids(network.users)), similar, events[0].time, _LIFETIME, PropagationSettings())
        began = time.perf_counter()
        for event in some:
            state.advance(event.time)
            state.apply(event)
            state.settle()
    return Engine(state), len(events) / (time.perf_counter() - began)


def _agreement(engine: Engine, name: str) -> Iterator[Figure]:
    """Compare sampled users' top 10 with that of the exact solution."""
    linked = np.flatnonzero(engine.state.scores.graph.influencers.sizes())
    readers = np.random.default_rng(0).permutation(linked)[:_READERS].astype(np.int32)
    found, wanted = np.zeros((2, len(readers)))
    for place, exact in enumerate(_exact_scores(engine.state, readers)):
        post_filter = engine.filter_for(int(readers[place]))
        exact[engine.state.window.shared.keys(post_filter.user)] = 0
        best = np.sort(exact[exact > 0])[-10:]
        listed = engine.rank(post_filter, "simgraph", 10).posts
        wanted[place] = len(best)
        found[place] = np.count_nonzero(exact[listed[: len(best)]] >= best[:1].sum() * (1 - 1e-6))
    yield at_least(
        f"exact top-10 posts found at the default β, on {name}", 100 * found.sum() / wanted.sum(), "%", 99
    )
    yield Figure("users whose whole top 10 is the exact one", 100 * float(np.mean(found == wanted)), "%")


def _exact_scores(state: State, readers: Numbers) -> np.ndarray:
    """Solve every shared post exactly, and return the scores as a (readers, posts) array."""
    graph, sharers = state.scores.graph, state.window.sharers
    users, neighbors, weights = graph.influencers.entries(readers)
    exact, posts = np.zeros((len(readers), sharers.count), np.float32), np.flatnonzero(sharers.sizes())
    with progress.task("Solving exactly", len(posts)) as advance:
        for post in posts.tolist():
            scores = sweep(
                graph.influencers.arrays,
                graph.influenced.arrays,
                sharers.keys(post),
                _NEARLY_EXACT,
                True,
                1.0,
            )
            exact[:, post] = np.bincount(users, weights * scores[neighbors], len(scores))[readers]
            advance(1)
    return exact
