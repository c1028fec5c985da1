"""The loading of the database's network and its trained models into memory."""

import json
import math
import time
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from simgraph import progress
from simgraph.config.home import Home
from simgraph.config.sizing import Work, require_room
from simgraph.engine.engine import Engine
from simgraph.engine.state import State
from simgraph.errors import InvalidInputError
from simgraph.models.accounts.blend import BlendSettings
from simgraph.models.content import PROFILE_SECONDS
from simgraph.models.feed.model import Ranker
from simgraph.models.settings import FeedSettings, LearnedWeights
from simgraph.network.arrays import NO_NUMBERS, Numbers
from simgraph.network.engagements import Engagements
from simgraph.network.network import Network
from simgraph.network.past import OldShares, OldSharesMissingError
from simgraph.store import feeds, rankers
from simgraph.store.database import Database
from simgraph.store.erasure import purge
from simgraph.store.loading import Loader, loading
from simgraph.store.past import read_horizon, read_old_shares, read_past
from simgraph.store.state import StoredState, read_state


def state_before_load(home: Home) -> StoredState:
    """Read the stored state, and then purge what was erased.

    Replaying the log from this state's number makes a load exact, whatever is written meanwhile.
    """
    stored = read_state(home.database)
    purge(home.database)
    return stored


def horizon_of(home: Home, stored: StoredState, now: float, lifetime: float = 0) -> float:
    """Find the time up to which posts are out of a server's memory."""
    expired = stored.surely_expired(now, max(lifetime, home.settings.recency))
    return read_horizon(home.database, expired, home.settings.recent_posts)


def load_network(
    home: Home,
    work: Work = "train",
    *,
    horizon: float = -math.inf,
    texts_since: float = math.inf,
    views_since: float = math.inf,
) -> Network:
    """Load the network, by default with all its history, after checking that there is memory for the work."""
    require_room(home, work)
    state_before_load(home)
    with loading(home.database) as loader:
        network = loader.network(horizon=horizon, views_since=views_since)
        loader.add_texts(network, _after(network, texts_since))
        _add_past(home.database, loader, network, horizon)
    return network


def load_history(home: Home) -> Network:
    """Load the whole history with all its texts, for training and evaluation."""
    return load_network(home, texts_since=-math.inf)


def load_engine(
    home: Home,
    *,
    span: Literal["live", "recent", "all"] = "recent",
    also: Sequence[str] = (),
    edges_of: str | None = None,
    reader: str | None = None,
    lifetime: float | None = None,
) -> tuple[Engine, StoredState]:
    """Load an engine whose scores still await `settle`, with the stored state from before the load.

    By default it holds what a server does. With only the `live` posts it holds no follows either: enough for
    the paper's model, but not to apply events. `also` names more posts. With `edges_of` it holds only that
    user's SIMILAR edges, and with a `reader` only the older texts that this user's profile needs.
    """
    stored, settings, database = state_before_load(home), home.settings, home.database
    now, lifetime = stored.now(time.time()), lifetime or settings.lifetime
    horizon = horizon_of(home, stored, now, lifetime) if span == "recent" else -math.inf
    with loading(database) as loader:
        network = loader.network(
            since=now - lifetime if span == "live" else None,
            horizon=horizon,
            also=also,
            views_since=stored.surely_expired(now, lifetime),
        )
        _add_past(database, loader, network, horizon)
        if edges_of is None:
            texts = _after(network, max(now - max(lifetime, PROFILE_SECONDS), horizon))
            if reader is not None:
                texts = texts[
                    (network.at[texts] > now - lifetime) | np.isin(texts, _known_to(network, reader))
                ]
            loader.add_texts(network, np.union1d(texts, network.known_posts(also)))
        user = None if edges_of is None else network.users.find(edges_of)
        similar = (
            loader.similar_rows()
            if user is None
            else loader.similar(np.array([user], np.int32)).as_rows(network.capacity[0])
        )
    state = State(network, similar, now, lifetime, settings.propagation, probation=settings.lifetime)
    replies = settings.replies or stored.stream_replies
    base = FeedSettings(public_likes=settings.public_likes, replies=replies, sensitive=stored.stream_adult)
    engine = Engine(state, base)
    engine.use_feeds(feeds.live(database))
    if span != "live":
        engine.use_ranker(live_ranker(database))
    return engine, stored


def load_old_shares(home: Home, network: Network, horizon: float) -> OldShares:
    """Load the shares up to a horizon, in the numbers that a running network gives its users."""
    require_room(home, "old shares")
    with loading(home.database, network.users) as loader:
        return read_old_shares(home.database, loader.users, network, horizon)


def with_old_shares[Answer](home: Home, state: State, answer: Callable[[], Answer]) -> Answer:
    """Give an answer, after loading the old shares if its model asks for them."""
    try:
        return answer()
    except OldSharesMissingError:
        state.use_old_shares(load_old_shares(home, state.network, state.network.past.horizon))
        return answer()


def _add_past(database: Database, loader: Loader, network: Network, horizon: float) -> None:
    if horizon > -math.inf:
        network.past = read_past(database, loader.users, horizon)


def _after(network: Network, time: float) -> Numbers:
    return np.flatnonzero(network.at > time).astype(np.int32)


def _known_to(network: Network, reader: str) -> Numbers:
    """List the posts that a user has shared or engaged with."""
    if (user := network.find_user(reader)) is None:
        return NO_NUMBERS
    return np.append(Engagements(network).posts_of(np.array([user], np.int32)), network.posts_shared_by(user))


def settle(state: State) -> None:
    """Propagate every waiting share, and show the progress."""
    with progress.task("Propagating", len(state.schedule)) as advance:
        state.settle(lambda: bool(advance(1)), postponed_too=True)


UNTRAINED: dict[rankers.Slot, str] = {"ranker": "the fixed blend", "blend": "the fixed mix"}


def live_ranker(database: Database) -> Ranker | None:
    """Load the feed's ranker, if one serves."""

    def read(version: int, stored: rankers.StoredRanker) -> Ranker:
        weights = LearnedWeights.model_validate_json(stored.weights or "")
        return Ranker(weights, stored.text, stored.features, version)

    return _live(database, "ranker", read)


def live_blend(database: Database) -> BlendSettings | None:
    """Load who-to-follow's trained settings, if any serve."""

    def read(_: int, stored: rankers.StoredRanker) -> BlendSettings:
        return BlendSettings(**json.loads(stored.text), features=tuple(stored.features))

    return _live(database, "blend", read)


def for_storage(model: Ranker | BlendSettings) -> rankers.StoredRanker:
    """Serialise a trained model."""
    if isinstance(model, Ranker):
        return rankers.StoredRanker(model.text, model.features, model.weights.model_dump_json())
    text = json.dumps({"choice": model.choice, "trees": model.trees, "with_factors": model.with_factors})
    return rankers.StoredRanker(text, list(model.features))


def _live[Model](
    database: Database, slot: rankers.Slot, read: Callable[[int, rankers.StoredRanker], Model]
) -> Model | None:
    """Read a slot's live model. One that this release cannot use gives way to the untrained one."""
    if (found := rankers.live(database, slot)) is None:
        return None
    try:
        return read(*found)
    except InvalidInputError as error:
        progress.note(f"{UNTRAINED[slot].capitalize()} serves for now. {error}")
        return None
