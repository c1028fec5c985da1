"""The loading of an engine that is ready for its first request."""

from simgraph.config.home import Home
from simgraph.engine.engine import Engine, FeedOptions
from simgraph.engine.forgetting import forget, forget_views
from simgraph.engine.page_rules import bubbles_of
from simgraph.engine.state import State
from simgraph.jobs.loading import load_engine, settle
from simgraph.machine import return_free_memory
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.models.registry import TRENDS
from simgraph.network.arrays import NO_NUMBERS
from simgraph.network.events import Event
from simgraph.network.network import NOBODY, Network
from simgraph.network.rows import Rows
from simgraph.store.state import StoredState


def loaded_engine(home: Home) -> tuple[Engine, StoredState]:
    """Load an engine, settle it and warm it up, so that no request waits for a kernel or an index."""
    engine, stored = load_engine(home)
    engine.state.make_room()
    settle(engine.state)
    neighbors = engine.state.scores.graph.influencers.sizes()
    post_filter = engine.filter_for(int(neighbors.argmax()) if len(engine.state.network.users) else NOBODY)
    for model in ("simgraph", "feed", TRENDS):
        engine.page(post_filter, model, 300)
    _warm_up_kernels()
    bubbles_of(engine.state.context, NO_NUMBERS)
    return_free_memory()
    return engine, stored


def _warm_up_kernels() -> None:
    """Run the kernels that a network needs only for texts or erasures, which the next event may bring."""
    toy = State(Network(), Rows(), 0, 1, PropagationSettings())
    for event in (
        Event("post", 0, "a", "p", text="tea"),
        Event("user", 0, "b", interests=["tea"]),
        Event("click", 0, "c", "p"),
    ):
        toy.apply(event)
    engine = Engine(toy)
    engine.page(engine.filter_for(engine.user_number("b")), "feed", 1)
    engine.related("p", "b", 1, FeedOptions())
    list(toy.network.unlink_erased())
    list(forget_views(toy.network, 0))
    list(forget(toy, -1))
