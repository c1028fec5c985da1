"""Who to follow, on the load's follows alone: training, the command, and requests over HTTP."""

import asyncio
import random
from collections.abc import Iterator
from urllib.parse import quote

from simgraph import progress
from simgraph.bench.figures import Figure, at_most, seconds_of
from simgraph.bench.load import Load, simadmin
from simgraph.bench.traffic import Target, serving
from simgraph.config.home import Home
from simgraph.store.loading import loading

_SECONDS = 6


def run(load: Load) -> Iterator[Figure]:
    with load.home("empty") as home:
        simadmin(home, "import", load.follows or load.tables / "follows.csv")
        trained = simadmin(home, "train", "--model", "blend")
        yield at_most("train --model blend", trained.seconds, "s", 180)
        yield Figure("its peak memory", trained.peak_mb, "MB")
        with loading(home.database) as loader:
            users = list(loader.users.ids)
        yield Figure("who-to-follow, as a command", simadmin(home, "who-to-follow", users[0]).seconds, "s")
        yield from over_http(home, users)


def over_http(home: Home, users: list[str]) -> Iterator[Figure]:
    """Measure who-to-follow requests to a server of this home."""
    with serving(home) as server, progress.task("Asking the server who to follow"):
        first = seconds_of(lambda: asyncio.run(server.ask(_path(users[0]))))
        yield Figure("the first who-to-follow request", first, "s")
        requests = _requests(server, users)
        rate = asyncio.run(server.flood(requests, 16, _SECONDS))
        yield Figure("top 30 from blend", rate, "requests/s")
        paced = [next(requests) for _ in range(int(rate / 2 * _SECONDS))]
        yield at_most("its p99 at half that load", asyncio.run(server.pace(paced, rate / 2)), "ms", 25)
        yield Figure("the server's memory", server.megabytes, "MB")


def _path(user: str) -> str:
    return f"/v1/users/{quote(user, safe='')}/who-to-follow?limit=30"


def _requests(server: Target, users: list[str]) -> Iterator[bytes]:
    draw = random.Random(0)
    while True:
        yield server.request(_path(draw.choice(users)))
