"""The search for communities, and how much of their feeds comes from inside."""

import time
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from simgraph import progress
from simgraph.config.home import Home
from simgraph.engine.engine import Engine
from simgraph.engine.page_rules import bubbles_of, inside_share
from simgraph.jobs.loading import load_engine, settle
from simgraph.jobs.topics.interests import topics_in
from simgraph.models.topics.bubbles import IN_MEMORY, Bubbles, BubbleSettings, Detector
from simgraph.network.arrays import Numbers
from simgraph.network.network import NONE
from simgraph.store import bubbles as stored
from simgraph.store import state
from simgraph.store.database import Database
from simgraph.store.state import running_alone

PAGE = 30

_READERS_A_BUBBLE = 100
# What a heap of 1 GB takes as one query's parameters.
_MOST_TIES_FOR_GDS = 1_000_000


def find_bubbles(
    home: Home, settings: BubbleSettings | None = None, *, wait_for_lock: bool = False
) -> dict[str, Any]:
    """Find the communities, store them in place of the old ones, and report them."""
    database, settings, began = home.database, settings or BubbleSettings(), time.monotonic()
    with running_alone(database, "bubbles job", wait_for_lock=wait_for_lock):
        engine, _ = load_engine(home)
        network, detector = engine.state.network, _detector(database)
        similar = engine.state.scores.graph.influencers
        bubbles = Bubbles(network, similar, topics_in(home, network).profiles(network), settings, detector)
        moved = np.flatnonzero(bubbles.of_user != network.bubble).astype(np.int32)
        engine.state.use_bubbles(bubbles.of_user)
        now_in = [None if bubble == NONE else bubble for bubble in bubbles.of_user[moved].tolist()]
        moves = list(zip(network.users.named(moved), now_in, strict=True))
        stored.replace(database, moves, _described(engine, bubbles, settings.seed), bubbles.ties_between())
    result = {
        **all_bubbles(database),
        "method": detector.name,
        "users": len(network.users),
        "in_bubbles": int(bubbles.sizes.sum()),
        "seconds": time.monotonic() - began,
    }
    if not result["items"]:
        result["hint"] = "No three users are linked. Import follows or shares, and run `simadmin rebuild`."
    return result


def all_bubbles(database: Database) -> dict[str, Any]:
    return {"items": stored.listed(database), "links": stored.ties_between(database)}


def _page_bubbles(engine: Engine, user: int, explore: float = 0) -> Numbers:
    """Return the bubble of each post on the user's first page."""
    return bubbles_of(engine.state.context, engine.rank(engine.filter_for(user), "feed", PAGE, explore).posts)


def view_of(engine: Engine, user: str, explore: float, listed: list[dict[str, Any]]) -> dict[str, Any]:
    """Describe the user's own bubble and those that their feed comes from, out of all that are `listed`."""
    number = engine.user_number(user)
    own, origins = int(engine.state.network.bubble[number]), _page_bubbles(engine, number, explore)
    bubbles = {bubble["id"]: _as_shown_to(engine, number, bubble) for bubble in listed}
    counts = np.bincount(origins[origins != NONE]).tolist()
    feed = [
        {"id": id_, "name": bubbles[id_]["name"], "posts": posts, "share": posts / sum(counts)}
        for id_, posts in sorted(enumerate(counts), key=lambda pair: -pair[1])
        if posts and id_ in bubbles
    ]
    return {"bubble": bubbles.get(own), "inside": inside_share(origins, own), "feed": feed}


def _as_shown_to(engine: Engine, user: int, bubble: dict[str, Any]) -> dict[str, Any]:
    """Take the accounts that the user must not hear of out of a bubble's members and its name."""
    find, post_filter = engine.state.network.find_user, engine.filter_for(user)
    known = {number: member for member in bubble["members"] if (number := find(member["user"])) is not None}
    is_named = post_filter.may_hear_of(np.fromiter(known, np.int32))
    return stored.named(bubble | {"members": list(compress(known.values(), is_named))})


def _detector(database: Database) -> Detector:
    if state.has_gds(database):
        return Detector("gds-leiden", partial(stored.leiden, database), _MOST_TIES_FOR_GDS)
    progress.note("This database has no Graph Data Science, so communities are found in memory, more slowly.")
    return IN_MEMORY


def _described(engine: Engine, bubbles: Bubbles, seed: int) -> list[dict[str, Any]]:
    settle(engine.state)
    rng, described = np.random.default_rng(seed), []
    with progress.task("Reading the bubbles' feeds", len(bubbles.sizes)) as advance:
        for id_, (leaders, topics) in enumerate(zip(bubbles.leaders(), bubbles.topics(), strict=True)):
            readers = _readers(engine, rng.permutation(bubbles.members(id_)))
            described.append(
                {
                    "id": id_,
                    "size": int(bubbles.sizes[id_]),
                    "inside": inside_share(np.concatenate([_page_bubbles(engine, u) for u in readers]), id_),
                    "topics": [(*topic, rank) for rank, topic in enumerate(topics)],
                    "leaders": engine.state.network.users.named(leaders),
                }
            )
            advance(1)
    return described


def _readers(engine: Engine, members: Numbers) -> list[int]:
    """Choose the members whose feeds stand for a bubble's.

    An account that others only cite reads no feed here, so it counts only where there is no one else.
    """
    network = engine.state.network
    active = members[network.follows.sizes(members) + network.share_index()[0].sizes(members) > 0]
    readers: list[int] = (active if len(active) else members)[:_READERS_A_BUBBLE].tolist()
    return readers
