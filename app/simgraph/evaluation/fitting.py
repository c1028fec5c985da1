"""The models that learn from history before they are tried."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from simgraph.models.feed.model import Feed
from simgraph.models.feed.signals import Family
from simgraph.models.posts import PostModel
from simgraph.replay.replay import Replay
from simgraph.training.feed import trained_feed

# Each takes a replay that has not yet run, and a seed. It learns from `replay.past()` alone, and
# returns a model over `replay.state.context`.
FITTERS: dict[str, Callable[[Replay, int], PostModel]] = {
    "feed": trained_feed,
    "feed-blend": lambda replay, _: Feed(replay.state.context),
    **{f"feed-no-{family}": partial(trained_feed, without=[family]) for family in get_args(Family)},
}


def fitted(name: str, replay: Replay, seed: int) -> PostModel:
    return FITTERS[name](replay, seed) if name in FITTERS else replay.engine.model(name)
