"""The largest network that a machine can serve: one home, never copied, from its import to its feeds.

With `--keep`, a later run goes on from the last step that ended.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

import numpy as np

from simgraph import progress
from simgraph.bench.figures import Figure, at_least, at_most
from simgraph.bench.load import Load, simadmin
from simgraph.bench.reading import read_speed
from simgraph.bench.traffic import serving
from simgraph.config.home import Home
from simgraph.engine.engine import Engine
from simgraph.jobs.demo import home_in
from simgraph.jobs.loading import load_engine, settle
from simgraph.models.propagation.scores import Scores
from simgraph.models.propagation.settings import PropagationSettings

_MEGABYTES = 16e9 / 2**20
_READERS, _ROUNDS = 2_000, 3
# Solving every live post exactly would take days. So a few readers' best posts are solved far more finely.
_CHECKED_READERS, _CHECKED_POSTS, _FINE_BETA = 200, 50, 1e-6


def run(load: Load) -> Iterator[Figure]:
    with home_in(load.folder / "home", load.settings) as home:
        for step, *arguments in ("import", load.parquet), ("rebuild",):
            if not (done := home.settings.home / f"{step}.done").exists():
                ran = simadmin(home, step, *arguments)
                done.touch()
                yield Figure(step, ran.seconds, "s")
                yield Figure(f"{step}: peak memory", ran.peak_mb, "MB")
        users, found = _readers_and_agreement(home)
        yield at_least("top-10 posts at the default β that a far finer one confirms", found, "%", 99)
        with serving(home, prob_per_user=0) as server, progress.task("Asking for feeds"):
            yield Figure("serve, until ready", server.seconds_to_ready, "s")
            asyncio.run(server.until_prob_is_written())
            for model in "feed", "simgraph":
                rate = median(read_speed(server, users, model)[0] for _ in range(_ROUNDS))
                yield Figure(f"top 30 from {model}, untrained", rate, "requests/s")
            yield at_most("the server's memory", server.megabytes, "MB", _MEGABYTES)


def _readers_and_agreement(home: Home) -> tuple[list[str], float]:
    engine, _ = load_engine(home, span="live", reader="")
    settle(engine.state)
    linked = np.flatnonzero(engine.state.scores.graph.influencers.sizes())
    readers = np.random.default_rng(0).permutation(linked)[:_READERS].astype(np.int32)
    return engine.state.network.users.named(readers), _agreement(engine, readers[:_CHECKED_READERS].tolist())


def _agreement(engine: Engine, readers: list[int]) -> float:
    """Give the percentage of the readers' top 10 that stays there when their best posts are solved finely."""
    state, readers_of = engine.state, defaultdict(list)
    listed = {
        user: engine.rank(engine.filter_for(user), "simgraph", _CHECKED_POSTS).posts.tolist()
        for user in readers
    }
    for user, posts in listed.items():
        for post in posts:
            readers_of[post].append(user)
    fine = Scores(state.scores.graph, state.window, PropagationSettings(beta=_FINE_BETA, residual_cache_mb=0))
    fine.reserve(*state.network.capacity)
    scores: dict[tuple[int, int], float] = {}
    with progress.task("Solving finely", len(readers_of)) as advance:
        for post, users in readers_of.items():
            fine.solve(post)
            scores |= {(user, post): fine.carried(user, np.array([post], np.int32)).sum() for user in users}
            fine.drop(post)
            advance(1)
    confirmed = []
    for user, posts in listed.items():
        own = np.array([scores[user, post] for post in posts])
        confirmed += (own[:10] >= np.sort(own)[-10:][:1].sum() * (1 - 1e-6)).tolist()
    return 100 * float(np.mean(confirmed))
