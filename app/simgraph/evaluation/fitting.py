"""The models that learn from history before they are tried."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from simgraph import progress
from simgraph.engine.pipeline import Pipeline
from simgraph.models.feed.model import Feed
from simgraph.models.settings import Family, FeedSettings
from simgraph.replay.replay import Replay
from simgraph.training import feed
from simgraph.training.outcome import TooLittleDataError


def _trained_feed(replay: Replay, seed: int, without: frozenset[Family] = frozenset()) -> Pipeline:
    """Serve the feed as `simadmin train` would have left it at the start of the replay."""
    ranker = None
    try:
        outcome = feed.train(
            replay.past(), replay.settings, seed, feed_settings=FeedSettings(without=without)
        )
        ranker = outcome.model if outcome.is_better else None
    except TooLittleDataError as error:
        progress.note(f"feed is the fixed blend here. {error}")
    return replay.engine.pipeline_for(Feed(replay.state.context, ranker), without=without)


# Each takes a replay that has not yet run, and a seed. It learns from `replay.past()` alone.
FITTERS: dict[str, Callable[[Replay, int], Pipeline]] = {
    "feed": _trained_feed,
    "feed-blend": lambda replay, _: replay.engine.pipeline_for(Feed(replay.state.context)),
    **{
        f"feed-no-{family}": partial(_trained_feed, without=frozenset([family]))
        for family in get_args(Family)
    },
}


def fitted(name: str, replay: Replay, seed: int) -> Pipeline:
    """Give a model's pipeline, first training it on the replay's past if it learns."""
    return FITTERS[name](replay, seed) if name in FITTERS else replay.engine.pipeline(name)
