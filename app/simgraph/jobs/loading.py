"""Brings the database's network into memory."""

import time
from collections.abc import Sequence

import numpy as np

from simgraph import progress
from simgraph.config.home import Home
from simgraph.config.sizing import Work, require_room
from simgraph.engine.engine import Engine
from simgraph.engine.state import State
from simgraph.jobs.rankers import live_ranker
from simgraph.models.settings import FeedSettings
from simgraph.network.network import Network
from simgraph.store.erasure import purge
from simgraph.store.loading import loading
from simgraph.store.state import StoredState, read_state


def state_before_load(home: Home) -> StoredState:
    """Replaying the log from this state's number makes a load exact, whatever is written meanwhile."""
    stored = read_state(home.database)
    purge(home.database)
    return stored


def load_network(home: Home, work: Work = "recommend") -> Network:
    """The whole history, if the memory that such work takes is there."""
    require_room(home, work)
    state_before_load(home)
    with loading(home.database) as loader:
        return loader.network()


def load_engine(
    home: Home, *, history: bool = True, also: Sequence[str] = (), edges_of: str | None = None
) -> tuple[Engine, StoredState]:
    """An engine whose scores still await `settle`.

    Without `history` it holds no follows, and no posts but the live ones and those in `also`: enough
    for the paper's model, but not to apply events. With `edges_of` it holds only that user's SIMILAR edges.
    """
    stored, settings = state_before_load(home), home.settings
    now = stored.now(time.time())
    with loading(home.database) as loader:
        network = loader.network(since=None if history else now - settings.lifetime, also=also)
        user = None if edges_of is None else network.users.find(edges_of)
        similar = loader.similar(None if user is None else np.array([user], np.int32)).as_rows(
            network.capacity[0]
        )
    state = State(network, similar, now, settings.lifetime, settings.propagation)
    engine = Engine(state, FeedSettings(public_likes=settings.public_likes))
    if history:
        engine.use_ranker(live_ranker(home.database))
    return engine, stored


def settle(state: State) -> None:
    with progress.task("Propagating", len(state.schedule)) as advance:
        state.settle(lambda: bool(advance(1)), postponed_too=True)
