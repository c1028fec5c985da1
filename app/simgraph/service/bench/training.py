"""How long training takes, and what one feed costs in the engine before and after it."""

import time
from collections.abc import Iterator

import numpy as np

from simgraph.engine.engine import Engine
from simgraph.engine.explanation import FEED_DEPTH
from simgraph.service.bench.figures import Figure, at_most
from simgraph.service.bench.load import Load, simadmin
from simgraph.service.loading import load_engine, settle
from simgraph.service.rankers import use_ranker

_READERS, _PAGE = 3_000, 30


def run(load: Load) -> Iterator[Figure]:
    with load.home("built") as home:
        yield at_most("train on the load", simadmin(home, "train").seconds, "s", 120)
        engine, _ = load_engine(home)
    settle(engine.state)
    active = np.flatnonzero(engine.state.network.shares().sizes())
    users = np.random.default_rng(0).choice(active, _READERS).tolist()
    yield Figure("top 30 from the trained feed, in the engine", _microseconds_each(engine, users), "µs")
    use_ranker(engine, None)
    yield Figure("top 30 from the fixed blend, in the engine", _microseconds_each(engine, users), "µs")


def _microseconds_each(engine: Engine, users: list[int]) -> float:
    _serve(engine, users[:100])  # loads the kernels
    began = time.process_time()
    _serve(engine, users)
    return (time.process_time() - began) * 1e6 / len(users)


def _serve(engine: Engine, users: list[int]) -> None:
    for user in users:
        reader = engine.reader(user)
        engine.items(reader, "feed", engine.rank(reader, "feed", FEED_DEPTH).part(slice(_PAGE)))
