"""Puts the stored ranker to work in an engine."""

from simgraph import progress
from simgraph.engine.engine import Engine
from simgraph.errors import InvalidInputError
from simgraph.models.feed.model import Feed
from simgraph.models.feed.ranker import Ranker
from simgraph.store import rankers
from simgraph.store.database import Database


def live_ranker(database: Database) -> Ranker | None:
    """None while the blend serves, as it also does if the stored ranker is from another release."""
    if (stored := rankers.live(database)) is None:
        return None
    try:
        return Ranker(stored.text, stored.features)
    except InvalidInputError as error:
        progress.note(f"The feed is the fixed blend for now. {error}")
        return None


def use_ranker(engine: Engine, ranker: Ranker | None) -> None:
    if ranker or "feed" in engine.models:
        feed = engine.model("feed")
        assert isinstance(feed, Feed)
        feed.ranker = ranker
