"""The update of the PROB edges, which solves only the posts that have changed."""

import hashlib
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from simgraph import progress
from simgraph.config.home import Home
from simgraph.config.sizing import require_room
from simgraph.engine.engine import Engine
from simgraph.engine.prob import best_posts
from simgraph.engine.state import State
from simgraph.jobs.loading import state_before_load
from simgraph.models.posts import Scored
from simgraph.models.propagation.graph import InfluenceGraph
from simgraph.models.propagation.sweeps import sweep
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.events import FOLLOWS, LINKS
from simgraph.network.network import NOBODY, Network
from simgraph.network.rows import Rows
from simgraph.store import prob
from simgraph.store.loading import Edges, Loader
from simgraph.store.log import Pace, announce
from simgraph.store.state import running_alone

# Scores are folded into the users' lists and dropped whenever this many have gathered.
_MOST_SCORES_HELD = 30_000_000
# Past this part of all users, reading the rest of the graph is cheaper than asking who is next.
_MOST_PULLED = 0.25


def propagate(home: Home, post: str | None = None, *, wait_for_lock: bool = False) -> dict[str, Any]:
    """Rewrite the PROB edges that differ. With `post`, solve only that one, unless a list needs refilling."""
    database, settings = home.database, home.settings
    began = time.monotonic()
    with running_alone(database, "propagate", wait_for_lock=wait_for_lock):
        require_room(home, "propagate")
        stored, loader = state_before_load(home), Loader(database)
        now = stored.now(time.time())
        network = loader.network(
            since=now - settings.lifetime,
            also=[post] if post else [],
            links=[link for link in LINKS if link is not FOLLOWS],
        )
        solving = settings.propagation.model_copy(update={"residual_cache_mb": 0})
        engine = Engine(State(network, Rows(network.capacity[0]), now, settings.lifetime, solving))

        stamps, known = (
            _stamps(engine, f"{stored.basis} {settings.prob_per_user} {solving}"),
            prob.stamps(loader),
        )
        changed = {id_: stamps.get(id_) for id_ in stamps.keys() | known if stamps.get(id_) != known.get(id_)}
        if post is not None:
            engine.post_number(post)
            changed = {post: stamps.get(post)}
        lists = _Lists(engine.state, loader, settings.prob_per_user)
        differing = lists.revised(np.array(sorted(map(engine.post_number, changed)), np.int32))

        # Unstamped while their edges are half written, so that a run after a kill takes them up again.
        prob.stamp(database, dict.fromkeys(changed.keys() & known))
        _write(home, engine, differing)
        prob.stamp(database, changed)
        if differing:
            announce(database, "prob")
    return {
        "posts": len(changed.keys() & stamps),
        "users": len(differing),
        "scores": sum(len(best.posts) for best in differing.values()),
        "live_posts": len(stamps),
        "seconds": time.monotonic() - began,
    }


def _stamps(engine: Engine, basis: str) -> dict[str, int]:
    """Give each live post with shares a digest of all that its PROB edges depend on."""
    network, window = engine.state.network, engine.state.window
    posts = np.flatnonzero(window.sharers.sizes()).astype(np.int32)
    stamps = {}
    for post, is_shown in zip(posts.tolist(), engine.filter_for(NOBODY).may_see(posts).tolist(), strict=True):
        author = network.users[network.author[post]] if network.author[post] != NOBODY else None
        facts = (
            basis,
            float(network.at[post]),
            is_shown,
            author,
            sorted(network.users.named(window.sharers.keys(post))),
        )
        digest = hashlib.blake2b(repr(facts).encode(), digest_size=7).digest()
        stamps[network.posts[post]] = int.from_bytes(digest)
    return stamps


class _Lists:
    """Users' lists, merged from the PROB edges that still hold and the scores of newly solved posts."""

    def __init__(self, state: State, loader: Loader, length: int) -> None:
        self._state, self._length = state, length
        self._old: Edges = loader.prob()
        self._neighborhood = Neighborhood(loader, state.network)

    def revised(self, changed: Numbers) -> dict[int, Scored]:
        """Solve the changed posts, and give the lists that then differ from the stored ones."""
        users, posts = self._state.network.capacity
        sources, targets, scores, _ = self._old
        is_settled = np.append(self._state.window.sharers.sizes()[:posts] > 0, False)  # -1 is an expired post
        is_settled[changed] = False
        holds = is_settled[targets]
        kept = Rows.of(users, sources[holds], targets[holds], scores[holds])
        lists = {
            user: Scored(kept.keys(user), kept.values(user)) for user in np.unique(sources[~holds]).tolist()
        }
        self._merge(changed, lists, kept)

        # A full list that lost ground may now have room for a post that was not solved.
        sizes, lowest = np.bincount(sources, minlength=users), np.full(users, np.inf)
        np.minimum.at(lowest, sources, scores)
        short = [
            user
            for user, best in lists.items()
            if sizes[user] >= self._length > 0
            and (len(best.posts) < self._length or best.scores.min() < lowest[user])
        ]
        if short and is_settled.any():
            refills = {user: lists[user].part(~is_settled[lists[user].posts]) for user in short}
            self._merge(np.flatnonzero(is_settled).astype(np.int32), refills, None)
            lists |= refills
        old = Rows.of(users, sources, np.where(targets < 0, posts, targets), scores)
        return {
            user: best for user, best in lists.items() if not _same(best, old.keys(user), old.values(user))
        }

    def _merge(self, posts: Numbers, lists: dict[int, Scored], others: Rows | None) -> None:
        """Solve posts into `lists`. With `others`, any user that they reach joins, starting from that row."""
        scores = self._state.scores
        for solved in self._solve(posts):
            is_solved = np.zeros(self._state.network.capacity[1], np.bool_)
            is_solved[solved] = True
            if others is not None:
                for user in scores.graph.readers_of(np.flatnonzero(scores.stored.sizes())).tolist():
                    lists.setdefault(user, Scored(others.keys(user), others.values(user)))
            with progress.task("Ranking", len(lists)) as advance:
                for user, listed in lists.items():
                    lists[user] = best_posts(self._state, user, self._length, among=is_solved, beside=listed)
                    advance(1)

    def _solve(self, posts: Numbers) -> Iterator[list[int]]:
        """Yield the posts in groups, each while it alone has scores."""
        scores, sharers = self._state.scores, self._state.window.sharers
        self._neighborhood.cover(np.unique(sharers.entries(posts)[1]), scores.settings.threshold(1))
        self._state.use_part_of_graph(self._neighborhood.graph)
        group, held = [], 0
        with progress.task("Propagating", len(posts)) as advance:
            for place, post in enumerate(posts.tolist(), start=1):
                scores.solve(post)
                group.append(post)
                held += len(scores.holders(post))
                advance(1)
                if held > _MOST_SCORES_HELD or place == len(posts):
                    yield group
                    for solved in group:
                        scores.drop(solved)
                    group, held = [], 0


def _same(best: Scored, posts: Numbers, scores: Floats) -> bool:
    order = np.argsort(best.posts)
    return np.array_equal(best.posts[order], posts) and np.array_equal(best.scores[order], scores)


def _write(home: Home, engine: Engine, lists: dict[int, Scored]) -> None:
    network, pace, users = engine.state.network, Pace(home.database), sorted(lists, reverse=True)
    with progress.task("Writing PROB edges", len(users)) as advance:
        while users:
            count = min(max(pace.size // max(home.settings.prob_per_user, 1), 1), len(users))
            batch = prob.named(network, ((user, lists[user]) for user in (users.pop() for _ in range(count))))
            with pace.batch() as run:
                prob.replace(run, batch)
            advance(count)


class Neighborhood:
    """The part of the similarity graph that some shares can reach, read from Neo4j as it is needed.

    It holds all of a user's out-edges or none, so weights are true.
    """

    def __init__(self, loader: Loader, network: Network) -> None:
        self._loader, self._capacity, self._is_absent = loader, network.capacity[0], network.is_absent
        self._count = len(loader.users.internal)
        self._is_loaded = np.zeros(self._count, np.bool_)
        self._is_expanded = np.zeros(self._count, np.bool_)  # all who listen to this user are loaded
        self._edges = Edges.joined([])
        self.graph = InfluenceGraph(self._edges.as_rows(self._capacity))

    def cover(self, sharers: Numbers, threshold: float) -> None:
        """Load whatever can hold a score above `threshold` from these sharers, and the readers of those."""
        reached = sharers
        while self._expand(reached) or reached is sharers:
            if self._is_expanded.all():
                return
            # One post that they all shared scores, everywhere, at least as high as any real one.
            arrays = self.graph.influencers.arrays, self.graph.influenced.arrays
            reached = np.flatnonzero(
                sweep(*arrays, sharers, threshold / 100, True, 1.0) > threshold / 2
            ).astype(np.int32)
        self._expand(np.unique(self.graph.influenced.entries(reached)[1]))

    def _expand(self, users: Numbers) -> bool:
        users = users[~self._is_expanded[users]]
        if not len(users):
            return False
        if self._is_loaded.sum() + len(users) > _MOST_PULLED * self._count:
            users = listeners = np.arange(self._count, dtype=np.int32)
        else:
            listeners = self._loader.listeners(users)
        more = self._loader.similar(listeners[~self._is_loaded[listeners]])
        more.targets[self._is_absent(more.sources) | self._is_absent(more.targets)] = NOBODY
        self._is_expanded[users] = self._is_loaded[listeners] = True
        self._edges = Edges.joined([self._edges, more])
        self.graph = InfluenceGraph(self._edges.as_rows(self._capacity))
        return True
