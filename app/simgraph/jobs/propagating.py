"""Brings the PROB edges up to date, solving only the posts that have changed."""

import hashlib
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from simgraph import progress
from simgraph.config.home import Home
from simgraph.config.sizing import require_room
from simgraph.engine.engine import Engine
from simgraph.engine.ranking import rank
from simgraph.engine.state import State
from simgraph.jobs.loading import state_before_load
from simgraph.jobs.neighborhood import Neighborhood
from simgraph.models.posts import Scored
from simgraph.network.arrays import Flags, Floats, Numbers
from simgraph.network.network import NOBODY
from simgraph.network.rows import Rows
from simgraph.store import prob
from simgraph.store.loading import Edges, Loader
from simgraph.store.locks import running_alone
from simgraph.store.log import Pace, announce

# Scores are folded into the users' lists and dropped whenever this many have gathered.
_MOST_SCORES_HELD = 30_000_000

_List = tuple[Numbers, Floats]


def propagate(home: Home, post: str | None = None, *, patient: bool = False) -> dict[str, Any]:
    """With `post`, solve that one, changed or not, and no other unless a list needs refilling."""
    database, settings = home.database, home.settings
    began = time.monotonic()
    with running_alone(database, "propagate", patient=patient):
        require_room(home, "propagate")
        stored, loader = state_before_load(home), Loader(database)
        now = stored.now(time.time())
        network = loader.network(since=now - settings.lifetime, also=[post] if post else [])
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
        lists = _Lists(engine, loader, settings.prob_per_user)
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
        "scores": sum(len(posts) for posts, _ in differing.values()),
        "live_posts": len(stamps),
        "seconds": time.monotonic() - began,
    }


def _stamps(engine: Engine, basis: str) -> dict[str, int]:
    """For each live post with shares, a digest of all that its PROB edges depend on."""
    network, window = engine.state.network, engine.state.window
    posts = np.flatnonzero(window.sharers.sizes()).astype(np.int32)
    stamps = {}
    for post, is_shown in zip(posts.tolist(), engine.reader(NOBODY).may_see(posts).tolist(), strict=True):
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
    """Each user's best posts: the PROB edges that still hold, merged with the scores of solved posts."""

    def __init__(self, engine: Engine, loader: Loader, length: int) -> None:
        self._engine, self._state, self._length = engine, engine.state, length
        self._old: Edges = loader.prob()
        self._neighborhood = Neighborhood(loader, self._state.network.capacity[0])

    def revised(self, changed: Numbers) -> dict[int, _List]:
        """The lists that differ from the stored ones."""
        users, posts = self._state.network.capacity
        sources, targets, scores, _ = self._old
        is_settled = np.append(self._state.window.sharers.sizes()[:posts] > 0, False)  # -1 is an expired post
        is_settled[changed] = False
        holds = is_settled[targets]
        kept = Rows.of(users, sources[holds], targets[holds], scores[holds])
        lists = {user: (kept.keys(user), kept.values(user)) for user in np.unique(sources[~holds]).tolist()}
        self._merge(changed, lists, kept)

        # A full list that lost ground may now have room for a post that was not solved.
        sizes, lowest = np.bincount(sources, minlength=users), np.full(users, np.inf)
        np.minimum.at(lowest, sources, scores)
        short = [
            user
            for user, (_, best) in lists.items()
            if sizes[user] >= self._length > 0 and (len(best) < self._length or best.min() < lowest[user])
        ]
        if short and is_settled.any():
            refills = {user: self._without(lists[user], is_settled) for user in short}
            self._merge(np.flatnonzero(is_settled).astype(np.int32), refills, None)
            lists |= refills
        old = Rows.of(users, sources, np.where(targets < 0, posts, targets), scores)
        return {
            user: best for user, best in lists.items() if not _same(best, old.keys(user), old.values(user))
        }

    def _merge(self, posts: Numbers, lists: dict[int, _List], others: Rows | None) -> None:
        """Solve posts into `lists`. With `others`, any user that they reach joins, starting from that row."""
        scores = self._state.scores
        for solved in self._solve(posts):
            is_solved = np.zeros(self._state.network.capacity[1], np.bool_)
            is_solved[solved] = True
            if others is not None:
                for user in scores.graph.readers_of(np.flatnonzero(scores.stored.sizes())).tolist():
                    lists.setdefault(user, (others.keys(user), others.values(user)))
            with progress.task("Ranking", len(lists)) as advance:
                for user, listed in lists.items():
                    fresh = self._without(scores.of_user(user), ~is_solved)
                    scored = Scored(np.append(listed[0], fresh[0]), np.append(listed[1], fresh[1]))
                    lists[user] = rank(self._state.context, self._engine.reader(user), scored, self._length)
                    advance(1)

    def _solve(self, posts: Numbers) -> Iterator[list[int]]:
        """Yield the posts in groups, each while it alone has scores."""
        scores, sharers = self._state.scores, self._state.window.sharers
        self._neighborhood.cover(np.unique(sharers.entries(posts)[1]), scores.settings.threshold(1))
        scores.graph = self._neighborhood.graph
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

    @staticmethod
    def _without(best: _List, is_left_out: Flags) -> _List:
        stays = ~is_left_out[best[0]]
        return best[0][stays], best[1][stays]


def _same(best: _List, posts: Numbers, scores: Floats) -> bool:
    order = np.argsort(best[0])
    return np.array_equal(best[0][order], posts) and np.array_equal(best[1][order], scores)


def _write(home: Home, engine: Engine, lists: dict[int, _List]) -> None:
    network, pace, users = engine.state.network, Pace(home.database), sorted(lists, reverse=True)
    with progress.task("Writing PROB edges", len(users)) as advance:
        while users:
            count = min(max(pace.size // max(home.settings.prob_per_user, 1), 1), len(users))
            batch = {
                network.users[user]: dict(
                    zip(network.posts.named(lists[user][0]), lists[user][1].tolist(), strict=True)
                )
                for user in (users.pop() for _ in range(count))
            }
            with pace.batch() as run:
                prob.replace(run, batch)
            advance(count)
