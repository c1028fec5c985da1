"""The models that learn from history before they are tried."""

from collections.abc import Callable

from simgraph.evaluation.replay import Replay
from simgraph.feed.model import PostModel

# Each takes a replay that has not yet run, and a seed. It learns from `replay.past()` alone, and
# returns a model over `replay.state.context`.
FITTERS: dict[str, Callable[[Replay, int], PostModel]] = {}


def fitted(name: str, replay: Replay, seed: int) -> PostModel:
    return FITTERS[name](replay, seed) if name in FITTERS else replay.engine.model(name)
