"""The models that learn from history before they are tried."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from simgraph import progress
from simgraph.engine.pipeline import Pipeline
from simgraph.models.feed.model import Feed, Ranker
from simgraph.models.settings import Family, FeedSettings
from simgraph.replay.history import History
from simgraph.replay.replay import Replay, ReplaySettings
from simgraph.training import feed
from simgraph.training.outcome import TooLittleDataError


def promoted_ranker(past: History, settings: ReplaySettings, seed: int, **changes: Any) -> Ranker | None:
    """Give the ranker that `simadmin train` would leave live, under these changes of the feed's settings."""
    try:
        outcome = feed.train(past, settings, seed, feed_settings=FeedSettings(**changes))
    except TooLittleDataError as error:
        progress.note(f"feed is the fixed blend here. {error}")
        return None
    return outcome.model if outcome.is_better else None


def _trained_feed(replay: Replay, seed: int, **changes: Any) -> Pipeline:
    ranker = promoted_ranker(replay.past(), replay.settings, seed, **changes)
    return replay.engine.pipeline_for(Feed(replay.state.context, ranker), **changes)


# Each takes a replay that has not yet run, and a seed. It learns from `replay.past()` alone.
FITTERS: dict[str, Callable[[Replay, int], Pipeline]] = {
    "feed": _trained_feed,
    "feed-blend": lambda replay, _: replay.engine.pipeline_for(Feed(replay.state.context)),
    "feed-no-trust": partial(_trained_feed, trust=False),
    "feed-no-author-cap": partial(_trained_feed, max_per_author=10),
    **{
        f"feed-no-{family}": partial(_trained_feed, without=frozenset([family]))
        for family in get_args(Family)
    },
}


def fitted(name: str, replay: Replay, seed: int) -> Pipeline:
    """Give a model's pipeline, first training it on the replay's past if it learns."""
    return FITTERS[name](replay, seed) if name in FITTERS else replay.engine.pipeline(name)
