"""The loads that a replica makes off the event loop."""

import numpy as np

from simgraph.config.home import Home
from simgraph.engine.engine import Engine
from simgraph.engine.pipeline import bubbles_of
from simgraph.engine.state import State
from simgraph.jobs.loading import load_engine, settle
from simgraph.models.propagation.graph import InfluenceGraph
from simgraph.network.arrays import NO_NUMBERS
from simgraph.network.network import NOBODY, Network
from simgraph.store.loading import loading
from simgraph.store.state import StoredState


def loaded_engine(home: Home) -> tuple[Engine, StoredState]:
    """Settled, and asked once of each kind, so that no request waits for a kernel or an index."""
    engine, stored = load_engine(home)
    engine.state.make_room()
    settle(engine.state)
    # The arrays have a spare user even when the network has none.
    reader = engine.reader(int(np.argmax(engine.state.scores.graph.influencers.sizes())))
    for model in ("simgraph", "feed"):
        engine.page(reader, model, 300)
    bubbles_of(engine.state.context, NO_NUMBERS)
    return engine, stored


def graph_for(home: Home, network: Network) -> InfluenceGraph:
    """The stored SIMILAR edges, in the numbers that a running network gives its users."""
    with loading(home.database) as loader:
        edges = loader.similar()
    found = map(network.users.find, loader.users.ids)
    numbers = np.array([NOBODY if number is None else number for number in found] + [NOBODY], np.int32)
    sources, targets = numbers[edges.sources], numbers[edges.targets]
    targets[sources == NOBODY] = NOBODY
    return InfluenceGraph(edges._replace(sources=sources, targets=targets).as_rows(network.capacity[0]))


def set_neighbors(state: State, user: str, neighbors: list[tuple[str, float]]) -> None:
    find = state.network.find_user
    known = {number: score for other, score in neighbors if (number := find(other)) is not None}
    if (number := find(user)) is not None:
        state.set_neighbors(number, np.array(list(known), np.int32), np.array(list(known.values())))
