"""Durable events over HTTP, and what they cost reads and PROB."""

import asyncio
import time
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

from simgraph import progress
from simgraph.bench.figures import Figure, at_least, at_most
from simgraph.bench.load import Load
from simgraph.bench.reading import active_users, feed_requests
from simgraph.bench.rebuilding import retweets_of
from simgraph.bench.traffic import Target, serving

_STEADY_SECONDS = 90
_STEADY_BATCH, _STEADY_RATE, _READ_RATE = 50, 1_000, 200

Events = Iterator[dict[str, Any]]


def run(load: Load) -> Iterator[Figure]:
    events = iter(again(load))
    with load.home("propagated") as home, serving(home) as server, progress.task("Sending events"):
        users = active_users(home)
        asyncio.run(server.until_prob_is_written())
        singles = batches(server, events, 1)
        cold = asyncio.run(server.flood(singles, 16, 25))  # the JVM compiles Neo4j's write path meanwhile
        yield Figure("durable single events in Neo4j's first 25 s", cold, "events/s")
        yield at_least(
            "durable single events after that, 16 connections",
            asyncio.run(server.flood(singles, 16, 15)),
            "events/s",
            2_400,
        )
        asyncio.run(server.until_prob_is_written())
        yield at_most(
            "worst PROB lag in 90 s at 1,000 events/s", asyncio.run(_worst_lag(server, events)), "s", 60
        )
        p99 = asyncio.run(_reads_beside_a_rebuild(server, events, users))
        yield at_most(f"p99 of {_READ_RATE} feeds/s beside 1,000 events/s and a rebuild", p99, "ms", 25)


def again(load: Load) -> list[dict[str, Any]]:
    """Repeat the load's retweets as events about new posts, from the time at which the load ended."""
    retweets = retweets_of(load)
    shift = retweets[-1].time - retweets[0].time
    return [
        {"type": "retweet", "user": r.user, "post": f"{r.post}+", "time": r.time + shift} for r in retweets
    ]


def batches(server: Target, events: Events, size: int) -> Iterator[bytes]:
    """Encode events as requests of `size` events each."""
    while batch := list(islice(events, size)):
        yield server.request("/v1/events", batch)


async def _steadily(server: Target, events: Events, until: asyncio.Event) -> None:
    requests = takewhile(lambda _: not until.is_set(), batches(server, events, _STEADY_BATCH))
    await server.pace(requests, _STEADY_RATE / _STEADY_BATCH)


async def _worst_lag(server: Target, events: Events) -> float:
    enough, worst, began = asyncio.Event(), 0.0, time.monotonic()
    sending = asyncio.create_task(_steadily(server, events, enough))
    while time.monotonic() - began < _STEADY_SECONDS and not sending.done():
        await asyncio.sleep(0.5)
        worst = max(worst, (await server.ask("/v1/status"))["prob_lag_seconds"])
    enough.set()
    await sending
    return worst


async def _reads_beside_a_rebuild(server: Target, events: Events, users: list[str]) -> float:
    ended = asyncio.Event()
    reads = takewhile(lambda _: not ended.is_set(), feed_requests(server, users, "feed"))
    traffic = asyncio.gather(server.pace(reads, _READ_RATE), _steadily(server, events, ended))
    await server.run_job("rebuild")
    ended.set()
    return (await traffic)[0]
