"""Every command and endpoint once, in the order in which a user would meet them."""

import asyncio
import statistics
import time
from collections.abc import Iterator
from typing import Any, get_args
from urllib.parse import quote

import numpy as np

from simgraph.bench.figures import Figure, at_most
from simgraph.bench.load import END, Load, simadmin
from simgraph.bench.traffic import Target, serving
from simgraph.choices import PostModelName
from simgraph.config.home import Home
from simgraph.jobs.loading import load_engine

_SAMPLE = 20

# USER and POST stand for ids, and FILE for a new path.
_BUILDING = ("rebuild", "rebuild --strategy crossfold", "propagate", "train --model feed")
_ASKING = (
    *("status", "doctor", "keys list", "rebuild --user USER", "similar USER", "audience POST"),
    *("recommend USER --model simgraph", "recommend USER", "explain USER POST", "who-to-follow USER"),
)
_AFTERWARDS = (
    *("db backup FILE", "db restore FILE --yes", "prune --days 20 --dry-run", "export FILE --format parquet"),
    *(
        "train --model blend",
        "bubbles",
        "analyze",
        "evaluate follows",
        "evaluate posts",
        "evaluate strategies",
    ),
)
_MODELS = get_args(PostModelName)
_PATHS = (
    *(f"/v1/users/USER/recommendations?model={model}" for model in _MODELS),
    *(f"/v1/users/USER/{part}" for part in ("similar", "who-to-follow", "explanation?post=POST", "bubble")),
    *("/v1/posts/POST/audience", "/v1/posts/POST/spread", "/v1/users?q=USER", "/v1/lookup?user=USER"),
    *(f"/v1/{part}" for part in ("trending", "topics", "bubbles", "history", "jobs", "status")),
    *("/metrics", "/health/ready"),
)


def run(load: Load) -> Iterator[Figure]:
    with load.home("empty") as home:
        yield from _timed(home, "import", "import", load.parquet)
        for line in _BUILDING:
            yield from _command(home, line)
        users, posts = _sample(home)
        for line in _ASKING:
            yield from _command(home, line, USER=users[0], POST=posts[0])
        with serving(home) as server:
            yield Figure("serve, until ready", server.seconds_to_ready, "s")
            yield from asyncio.run(_endpoints(server, users, posts))
            yield Figure("serve: memory", server.megabytes, "MB")
        yield Figure("the database on disk", home.server.status().disk_bytes / 2**20, "MB")
        for line in _AFTERWARDS:
            yield from _command(home, line, FILE=home.settings.home / line.split()[0])


def _command(home: Home, line: str, **values: object) -> Iterator[Figure]:
    return _timed(home, line, *(values.get(word, word) for word in line.split()))


def _timed(home: Home, name: str, *arguments: object) -> Iterator[Figure]:
    ran = simadmin(home, *arguments)
    yield Figure(name, ran.seconds, "s")
    yield Figure(f"{name}: peak memory", ran.peak_mb, "MB")


def _sample(home: Home) -> tuple[list[str], list[str]]:
    """Choose users and live posts from the middle of the range of activity up to the very top."""
    state = load_engine(home, span="live")[0].state

    def spanning(sizes: Any) -> Any:
        ranked = np.argsort(sizes, kind="stable")[-np.count_nonzero(sizes) :]
        return ranked[np.linspace(len(ranked) / 2, len(ranked) - 1, _SAMPLE).astype(int)]

    users, posts = spanning(state.window.shared.sizes()), spanning(state.window.sharers.sizes())
    return state.network.users.named(users), state.network.posts.named(posts)


async def _endpoints(server: Target, users: list[str], posts: list[str]) -> list[Figure]:
    ids = [(quote(user, safe=""), quote(post, safe="")) for user, post in zip(users, posts, strict=True)]
    requests = {
        f"GET {path}": [server.request(path.replace("USER", u).replace("POST", p)) for u, p in ids]
        for path in _PATHS
    }
    shares = zip(reversed(users), posts, strict=True)
    requests["POST /v1/events, one retweet"] = [
        server.request("/v1/events", [{"type": "retweet", "user": user, "post": post, "time": END}])
        for user, post in shares
    ]
    requests["POST /v1/events, one follow"] = [
        server.request("/v1/events", [{"type": "follow", "user": user, "target": users[0]}])
        for user in users[1:]
    ]
    requests["DELETE /v1/posts/POST"] = [
        server.request(f"/v1/posts/{post}").replace(b"GET", b"DELETE", 1) for _, post in ids
    ]
    figures, hold_ups = [], {}
    for name, some in requests.items():
        sending = asyncio.create_task(_one_by_one(server, some))
        hold_ups[name] = await _longest_wait(server, sending)
        first, *rest = await sending
        figures += [
            Figure(f"{name}: first", first, "ms"),
            Figure(f"{name}: median", statistics.median(rest), "ms"),
            Figure(f"{name}: slowest", max(rest), "ms"),
            Figure(f"{name}: holds up others", hold_ups[name], "ms"),
        ]
    worst = max(hold_ups, key=hold_ups.__getitem__)
    return [*figures, at_most(f"the longest that others are held up, by {worst}", hold_ups[worst], "ms", 50)]


async def _one_by_one(server: Target, requests: list[bytes]) -> list[float]:
    return [await _milliseconds(server, request) for request in requests]


async def _longest_wait(server: Target, work: asyncio.Task[Any]) -> float:
    """Send the lightest request every few milliseconds until some work ends, and give its slowest time."""
    longest = 0.0
    while not (await asyncio.wait([work], timeout=0.005))[0]:
        longest = max(longest, await _milliseconds(server, server.request("/health/live")))
    return longest


async def _milliseconds(server: Target, request: bytes) -> float:
    began = time.perf_counter()
    await server.flood([request], 1)
    return 1000 * (time.perf_counter() - began)
