"""What a person needs in order to judge feeds: handles, texts, and how a post spreads."""

import asyncio
import time
from collections.abc import Collection
from typing import Any

import numpy as np

from simgraph.config.home import Home
from simgraph.engine.engine import Engine
from simgraph.engine.explanation import REASONS
from simgraph.engine.inferences import inferences_about
from simgraph.engine.spread import Spread, spread
from simgraph.network.arrays import Edges, edges_where, top_k
from simgraph.network.events import RETWEETS
from simgraph.network.network import NOBODY, UNDATED, Network
from simgraph.server.follower import Follower
from simgraph.server.routines import Slice
from simgraph.store import lookup

Names = Collection[str]
Described = list[dict[str, Any]]


class Inspection:
    """The look-ups behind the console.

    Neo4j is asked first and the engine last, so an event that comes between them is honoured.
    """

    def __init__(self, home: Home, follower: Follower) -> None:
        self._home, self._follower = home, follower

    async def find_users(self, text: str, limit: int) -> Described:
        """Find users by handle or id or, without a text, those who share the most live posts."""
        if not (text := text.strip()):
            return await self.users(_most_active(self._follower.engine, limit))
        return self._profiles(await asyncio.to_thread(lookup.search_users, self._home.database, text, limit))

    async def users(self, ids: Names) -> Described:
        return self._profiles(await asyncio.to_thread(lookup.names, self._home.database, ids) if ids else {})

    async def posts(self, ids: Names, groups: Names) -> Described:
        """Describe the known posts among `ids`. One that no feed may show gets only the reason."""
        stored = await asyncio.to_thread(lookup.posts, self._home.database, ids) if ids else {}
        await self._follower.recall(stored)
        described, turn = [], Slice()
        for post, content in stored.items():
            engine = self._follower.engine
            if (number := engine.state.network.find_post(post)) is not None:
                described.append({"post": post} | _content(engine, number, content, groups))
            if turn.is_over():
                await turn.give_way()
        return described

    async def spread(self, post: str, supposed: Names, limit: int, groups: Names) -> Spread:
        """Trace a post's scores from its sharers and the `supposed` ones, giving way to requests."""
        await self._follower.recall([post])
        steps, turn = spread(self._follower.engine, post, supposed, limit, groups), Slice()
        while True:
            try:
                next(steps)
            except StopIteration as end:
                found: Spread = end.value
                return found
            if turn.is_over():
                await turn.give_way()

    async def activity(self, user: str, limit: int, groups: Names) -> dict[str, Any]:
        """Give a user's latest shares of live posts, and the interests that readable posts show."""
        inferred = inferences_about(self._follower.engine, user, 0)
        stored = await asyncio.to_thread(lookup.posts, self._home.database, inferred.profile_posts)
        engine = self._follower.engine
        network, anyone, number = (
            engine.state.network,
            engine.filter_for(NOBODY, groups=groups),
            engine.user_number(user),
        )
        readable = (post for post in network.known_posts(stored).tolist() if anyone.may_read(post))
        words = inferred.interest_words([stored[network.posts[post]]["text"] or "" for post in readable])
        _, posts, times = engine.state.window.shared.entries(np.array([number], np.int32))
        shares = edges_where((np.full(len(posts), number, np.int32), posts, times), anyone.may_see(posts))
        return {
            "shares": _latest(network, shares, limit),
            "stated_interests": list(inferred.interests),
            "interests": [word["term"] for word in sorted(words, key=lambda word: -word["weight"])],
        }

    async def sharers(self, post: str, limit: int, groups: Names) -> Described:
        """List the latest shares of a post that a feed may show, by accounts that may be named."""
        await self._follower.recall([post])
        engine = self._follower.engine
        anyone, number = (
            engine.filter_for(NOBODY, groups=groups),
            np.array([engine.post_number(post)], np.int32),
        )
        posts, users, times = engine.state.window.sharers.entries(number[anyone.may_see(number)])
        return _latest(
            engine.state.network, edges_where((users, posts, times), anyone.may_hear_of(users)), limit
        )

    async def model_age(self) -> float | None:
        trained_at = await asyncio.to_thread(lookup.trained_at, self._home.database)
        return None if trained_at is None else time.time() - trained_at

    def _profiles(self, handles: dict[str, str]) -> Described:
        state = self._follower.engine.state
        return [
            {
                "user": user,
                "handle": handle,
                "follows": state.network.follows.size(number),
                "live_shares": state.window.shared.size(number),
                "neighbors": state.scores.graph.influencers.size(number),
                "opted_out": bool(state.network.opted_out[number]),
                "suspended": bool(state.network.suspended[number]),
                "trust": float(state.trust.standings.trust[number]),
            }
            for user, handle in handles.items()
            if (number := state.network.find_user(user)) is not None
        ]


def _latest(network: Network, shares: Edges, limit: int) -> Described:
    order = np.argsort(-shares[2], kind="stable")[:limit]
    return [
        {
            "user": network.users[user],
            "post": network.posts[post],
            "time": None if time == UNDATED else int(time),
            "act": "like" if network.links[RETWEETS].get(user, post) is None else "retweet",
        }
        for user, post, time in zip(*(column[order].tolist() for column in shares), strict=True)
    ]


def _most_active(engine: Engine, limit: int) -> list[str]:
    shares = engine.state.window.shared.sizes()
    users = np.flatnonzero(shares).astype(np.int32)
    users = users[engine.filter_for(NOBODY).may_hear_of(users)]
    users = users[top_k(shares[users], limit, limit)]
    return engine.state.network.users.named(users[np.argsort(-shares[users])])


def _content(engine: Engine, post: int, stored: dict[str, str | None], groups: Names) -> dict[str, Any]:
    if reason := engine.filter_for(NOBODY, groups=groups).why_not(post):
        return {"reason": reason, "detail": REASONS[reason]}
    network = engine.state.network
    author = int(network.author[post])
    return {
        "text": stored["text"],
        "author": None if author == NOBODY else network.users[author],
        "handle": stored["author"],
        "time": int(network.at[post]),
        "shares": engine.state.window.sharers.size(post),
    }
