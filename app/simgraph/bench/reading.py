"""Feeds over HTTP, against the same from one Cypher query."""

import asyncio
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from urllib.parse import quote

import numpy as np

from simgraph import progress
from simgraph.bench import baselines
from simgraph.bench.figures import Figure, at_most, faster
from simgraph.bench.load import END, Load
from simgraph.bench.traffic import Target, serving
from simgraph.config.home import Home
from simgraph.store.loading import loading

_SECONDS = 8
_CYPHER_CLIENTS = 4


def run(load: Load) -> Iterator[Figure]:
    with load.home("propagated") as home:
        users = active_users(home)
        with progress.task("Asking Neo4j for feeds"):
            theirs = max(_cypher_rate(home, users) for _ in range(2))  # the first round warms it up
        with serving(home) as server, progress.task("Asking the server for feeds"):
            yield at_most("serve, from start to ready", server.seconds_to_ready, "s", 10)
            asyncio.run(server.until_prob_is_written())
            rate, p99 = read_speed(server, users, "simgraph")
            yield faster("top 30 from simgraph", rate, "requests/s", "one-hop Cypher query", theirs, 10)
            yield at_most("its p99 at half that load", p99, "ms", 10)
            yield at_most("the server's memory", server.megabytes, "MB", 1500)


def active_users(home: Home) -> list[str]:
    """List the users who have SIMILAR edges."""
    with loading(home.database) as loader:
        return loader.users.ids.named(np.unique(loader.similar().sources))


def feed_requests(server: Target, users: list[str], model: str) -> Iterator[bytes]:
    """Yield requests for random users' top 30, without end."""
    draw = random.Random(0)
    while True:
        yield server.request(
            f"/v1/users/{quote(draw.choice(users), safe='')}/recommendations?limit=30&model={model}"
        )


def read_speed(server: Target, users: list[str], model: str) -> tuple[float, float]:
    """Measure feed requests a second, and the p99 in ms at half of that rate."""
    requests = feed_requests(server, users, model)
    asyncio.run(server.flood(requests, 16, 1))
    rate = asyncio.run(server.flood(requests, 16, _SECONDS))
    return rate, asyncio.run(server.pace(islice(requests, int(rate / 2 * _SECONDS)), rate / 2))


def _cypher_rate(home: Home, users: list[str]) -> float:
    def ask(seed: int) -> int:
        draw, answered = random.Random(seed), 0
        while time.perf_counter() - began < _SECONDS:
            baselines.one_hop_feed(home.database, draw.choice(users), END - home.settings.lifetime)
            answered += 1
        return answered

    began = time.perf_counter()
    with ThreadPoolExecutor(_CYPHER_CLIENTS) as pool:
        return sum(pool.map(ask, range(_CYPHER_CLIENTS))) / (time.perf_counter() - began)
