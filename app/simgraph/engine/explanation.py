"""Why a user is, or is not, shown a post."""

import heapq
from collections.abc import Collection
from typing import Literal, TypedDict

import numpy as np

from simgraph.engine.engine import FEED_DEPTH, Engine
from simgraph.engine.filter import Filter
from simgraph.engine.state import State
from simgraph.models.feed.lifts import Lift
from simgraph.models.feed.model import Feed
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.links import RETWEETS
from simgraph.network.network import NOBODY

REASONS = {
    "expired": "The post is not live: it is past its lifetime, or has no time yet.",
    "hidden": "A moderator has hidden the post.",
    "group": "The post belongs to a group that was not named.",
    "language": "The post is not in a language that was asked for.",
    "opted_out": "The post's author has opted out of being recommended.",
    "blocked": "There is a block between the user and the post's author.",
    "muted": "The user has muted the post's author.",
    "awaited": "The post is known only from a share. This network has restricted posts, "
    "so it waits for its `post` event.",
    "own": "The user wrote the post.",
    "shared": "The user has already shared the post.",
    "show_less": "The user asked to see less like this post.",
    "seen": "The user has already seen the post.",
    "same_story": "The feed has a better post of the same story.",
    "unranked": "The post has no score from this model, or ranks below the end of the feed.",
}

_MOST_PATHS = 10
_MOST_STEPS = 2_000


class Path(TypedDict):
    """From the user's neighbour to a sharer, and the part of the SimGraph score that this way carries."""

    users: list[str]
    score: float
    act: Literal["retweet", "like"]  # the sharer's; a retweet if they did both


class Explanation(TypedDict):
    shown: bool
    reason: str | None  # a key of REASONS
    detail: str | None
    rank: int | None
    score: float | None
    source: str | None
    simgraph_score: float
    paths: list[Path]
    signals: list[Lift]  # for `feed`


def explain(
    engine: Engine,
    user: str,
    post: str,
    model: str,
    languages: Collection[str] = (),
    groups: Collection[str] = (),
) -> Explanation:
    reader = engine.reader(engine.user_number(user, model), languages, groups)
    number = engine.post_number(post)
    found: Explanation = {
        "shown": False,
        "reason": reader.why_not(number),
        "detail": None,
        "rank": None,
        "score": None,
        "source": None,
        "simgraph_score": 0.0,
        "paths": [],
        "signals": [],
    }
    if found["reason"] is None:
        ranking = engine.rank(reader, model, FEED_DEPTH)
        for place in np.flatnonzero(ranking.posts == number).tolist():
            found["shown"], found["rank"] = True, place + 1
            found["score"] = float(ranking.scores[place])
            found["source"] = engine.model(model).reasons(reader, ranking.posts[[place]])[0].source
        found["reason"] = None if found["shown"] else "unranked"
        stories = engine.state.network.story
        if (
            not found["shown"]
            and model == "feed"
            and stories[number]
            and stories[number] in stories[ranking.posts]
        ):
            found["reason"] = "same_story"
        if isinstance(feed := engine.model(model), Feed):
            found["signals"] = feed.lifts(reader, number)
        if reader.user != NOBODY:
            found["simgraph_score"], found["paths"] = _paths(engine, reader, number)
    found["detail"] = REASONS.get(found["reason"] or "")
    return found


def _paths(engine: Engine, reader: Filter, post: int) -> tuple[float, list[Path]]:
    """The score, and the strongest paths to sharers that name only accounts the reader may hear of.

    A best-first search: a partial path is worth its weights times the score of the user at its end.
    """
    state = engine.state
    nearby, edges = _NearbyScores(state, post), state.scores.graph.influencers
    paths: list[Path] = []
    frontier: list[tuple[float, float, tuple[int, ...]]] = [(-1.0, 1.0, (reader.user,))]
    for _ in range(_MOST_STEPS):
        if not frontier or len(paths) == _MOST_PATHS:
            break
        _, weight, users = heapq.heappop(frontier)
        if state.window.shared.get(users[-1], post) is not None:
            names = [state.network.users[user] for user in users[1:]]
            is_like = state.network.links[RETWEETS].get(users[-1], post) is None
            paths.append({"users": names, "score": weight, "act": "like" if is_like else "retweet"})
            continue
        others, weights = edges.keys(users[-1]), weight * edges.values(users[-1])
        scores = nearby.of(others)
        onward = (scores > 0) & reader.may_hear_of(others)
        for other, carried, score in zip(
            *(a[onward].tolist() for a in (others, weights, scores)), strict=True
        ):
            if other not in users:
                heapq.heappush(frontier, (-carried * score, carried, (*users, other)))
    return float(nearby.of(np.array([reader.user], np.int32))[0]), paths


class _NearbyScores:
    """What `Scores.of_post` gives, worked out only for those asked about: a post may reach everyone."""

    def __init__(self, state: State, post: int) -> None:
        self._edges, self._sharers, self._post = state.scores.graph.influencers, state.window.sharers, post
        self._after_hops = np.full((3, self._edges.count), np.nan)
        holders = state.scores.holders(post)
        self._after_hops[0] = 0
        self._after_hops[0, holders] = state.scores.stored.column(holders, post)

    def of(self, users: Numbers, hops: int = 2) -> Floats:
        known = self._after_hops[hops]
        if hops and len(new := np.unique(users[np.isnan(known[users])])):
            _, neighbors, weights = self._edges.entries(new)
            places = np.repeat(np.arange(len(new)), self._edges.sizes(new))
            sums = np.bincount(places, weights * self.of(neighbors, hops - 1), len(new))
            known[new] = np.where(self._sharers.has(self._post, new), 1, sums)
        scores: Floats = known[users]
        return scores
