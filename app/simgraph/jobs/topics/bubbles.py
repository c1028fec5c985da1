"""The search for communities, and how much of their feeds comes from inside."""

import time
from collections import Counter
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
from simgraph.jobs.topics.runs import running
from simgraph.models.topics.bubbles import IN_MEMORY, Bubbles, BubbleSettings, Detector, favoured_topics
from simgraph.models.topics.matching import as_ids
from simgraph.network.arrays import Numbers
from simgraph.network.network import NONE
from simgraph.store import bubbles as stored
from simgraph.store import state
from simgraph.store.database import Database

PAGE = 30

_READERS_A_BUBBLE = 100
# What a heap of 1 GB takes as one query's parameters.
_MOST_TIES_FOR_GDS = 1_000_000


def find_bubbles(
    home: Home,
    settings: BubbleSettings | None = None,
    *,
    keep_settings: bool = False,
    wait_for_lock: bool = False,
) -> dict[str, Any]:
    """Find the communities, store them in place of the old ones, and report them.

    If none is found, those that are stored stay. `keep_settings` repeats the last run's settings.
    """
    database, asked, began = home.database, settings or BubbleSettings(), time.monotonic()
    with running(database, "bubbles", asked, keep_settings=keep_settings, wait_for_lock=wait_for_lock) as run:
        engine, _ = load_engine(home, span="all")
        network, detector = engine.state.network, _detector(database)
        topics, settings = topics_in(home, network), BubbleSettings(**run.settings)
        profiles = topics.profiles(network)
        bubbles = Bubbles(network, engine.state.scores.graph.influencers, profiles, settings, detector)
        if len(bubbles.sizes):
            ids = run.take_ids(network.bubble, bubbles.of_user, len(bubbles.sizes))
            moves = _move_users(engine, as_ids(bubbles.of_user, ids))
            described = _described(engine, bubbles, ids, settings.seed)
            ties = [(int(ids[a]), int(ids[b]), weight) for a, b, weight in bubbles.ties_between()]
            stored.replace(
                database, moves, described, ties, favoured_topics(network.bubble, profiles, topics.ids)
            )
        run.finish(home, network)
    result = {
        **all_bubbles(database),
        "method": detector.name,
        "users": len(network.users),
        "in_bubbles": int(bubbles.sizes.sum()),
        "seconds": time.monotonic() - began,
    }
    if not len(bubbles.sizes):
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
    counts = Counter(sorted(origins[origins != NONE].tolist()))
    feed = [
        {"id": id_, "name": bubbles[id_]["name"], "posts": posts, "share": posts / counts.total()}
        for id_, posts in counts.most_common()
        if id_ in bubbles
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


def _move_users(engine: Engine, of_user: Numbers) -> list[tuple[str, int | None]]:
    """Put the engine's users in these bubbles, and list those who have moved, each with the new one."""
    network = engine.state.network
    moved = np.flatnonzero(of_user != network.bubble).astype(np.int32)
    engine.state.use_bubbles(of_user)
    now_in = [None if bubble == NONE else bubble for bubble in of_user[moved].tolist()]
    return list(zip(network.users.named(moved), now_in, strict=True))


def _described(engine: Engine, bubbles: Bubbles, ids: Numbers, seed: int) -> list[dict[str, Any]]:
    settle(engine.state)
    rng, described = np.random.default_rng(seed), []
    with progress.task("Reading the bubbles' feeds", len(bubbles.sizes)) as advance:
        for place, (id_, leaders) in enumerate(zip(ids.tolist(), bubbles.leaders(), strict=True)):
            readers = _readers(engine, rng.permutation(bubbles.members(place)))
            described.append(
                {
                    "id": id_,
                    "size": int(bubbles.sizes[place]),
                    "inside": inside_share(np.concatenate([_page_bubbles(engine, u) for u in readers]), id_),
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
