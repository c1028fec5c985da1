"""Half an hour of events beside reads, and whether latency and memory stay flat."""

import asyncio
import csv
import random
import statistics
import time
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
import psutil

from simgraph import progress
from simgraph.bench.figures import Figure, at_least, at_most
from simgraph.bench.load import Load
from simgraph.bench.reading import active_users, feed_requests
from simgraph.bench.suites import Extent
from simgraph.bench.traffic import Target, megabytes_of, serving
from simgraph.bench.writing import Events, batches

_WINDOWS = 10
_EVENT_RATE, _BATCH, _READ_RATE = 1_000, 50, 100


class Measure(NamedTuple):
    name: str
    unit: str
    most_growth: float  # what still counts as flat; the history itself grows, and tails are noisy


MEASURES = (
    Measure("feed p50", "ms", 1.25),
    Measure("feed p99", "ms", 1.5),
    Measure("write p99", "ms", 1.5),
    Measure("worst PROB lag", "s", 1.5),
    Measure("the server's memory", "MB", 1.25),
    Measure("Neo4j's memory", "MB", 1.25),
)


def run(load: Load, extent: Extent) -> Iterator[Figure]:
    events, seconds, windows = _endless(load), 60 * extent.minutes / _WINDOWS, []
    with (
        load.home("propagated") as home,
        serving(home) as server,
        progress.task("Soaking", _WINDOWS) as advance,
    ):
        reads = feed_requests(server, active_users(home), "feed")
        writes, neo4j = batches(server, events, _BATCH), psutil.Process(home.server.status().pid)
        asyncio.run(server.until_prob_is_written())
        accepted, began = _accepted(server), time.perf_counter()
        for place in range(1, _WINDOWS + 1):
            timings = asyncio.run(_window(server, reads, writes, seconds))
            windows.append((*timings, server.megabytes, megabytes_of(neo4j)))
            for measure, value in zip(MEASURES, windows[-1], strict=True):
                yield Figure(f"{measure.name} until minute {place * seconds / 60:g}", value, measure.unit)
            advance(1)
        rate = (_accepted(server) - accepted) / (time.perf_counter() - began)
    yield at_least(f"events acknowledged beside {_READ_RATE} feeds/s", rate, "events/s", 0.98 * _EVENT_RATE)
    yield from verdicts(windows)


def verdicts(windows: Sequence[Sequence[float]]) -> Iterator[Figure]:
    """Compare each measure's last three windows with the three after the first.

    The first is left out because the JVM still compiles in it.
    """
    for measure, values in zip(MEASURES, zip(*windows, strict=True), strict=True):
        growth = statistics.median(values[-3:]) / statistics.median(values[1:4])
        yield at_most(f"{measure.name}, late against early", growth, "×", measure.most_growth)


async def _window(
    server: Target, reads: Iterator[bytes], writes: Iterator[bytes], seconds: float
) -> tuple[float, ...]:
    write_rate, lag = _EVENT_RATE / _BATCH, 0.0
    traffic = asyncio.gather(
        server.latencies(islice(reads, round(_READ_RATE * seconds)), _READ_RATE),
        server.latencies(islice(writes, round(write_rate * seconds)), write_rate),
    )
    while not (await asyncio.wait([traffic], timeout=1))[0]:
        lag = max(lag, (await server.ask("/v1/status"))["prob_lag_seconds"])
    reading, writing = traffic.result()
    return *np.percentile(reading, [50, 99]).tolist(), float(np.percentile(writing, 99)), lag


def _accepted(server: Target) -> int:
    return int(asyncio.run(server.ask("/v1/status"))["events_accepted"])


def _endless(load: Load) -> Events:
    """Repeat the load's posts and retweets with new post ids, so the clock runs on and old posts expire."""
    story = sorted([*_rows(load, "posts", "author", "post"), *_rows(load, "retweets", "user", "retweet")])
    length = story[-1][0] - story[0][0]
    return _with_the_rest(
        {"type": kind, "user": user, "post": f"{post}+{lap}", "time": at + lap * length}
        for lap in count(1)
        for at, kind, user, post in story
    )


def _rows(load: Load, table: str, actor: str, kind: str) -> list[tuple[int, str, str, str]]:
    with (load.tables / f"{table}.csv").open(newline="", encoding="utf-8") as file:
        return [(int(row["time"]), kind, row[actor], row["post"]) for row in csv.DictReader(file)]


def _with_the_rest(story: Events) -> Events:
    """Add, for a hundred events, about ten views, three likes, an undoing, a follow, and some deletions."""
    draw, recent = random.Random(0), deque[dict[str, Any]](maxlen=1_000)
    for event in story:
        yield event
        recent.append(event)
        earlier, chance = draw.choice(recent), draw.random()
        if chance < 0.13:
            yield event | {"type": "seen" if chance < 0.1 else "like", "post": earlier["post"]}
        elif chance < 0.14 and earlier["type"] == "retweet":
            yield earlier | {"type": "unretweet", "time": event["time"]}
        elif chance < 0.141:
            yield {"type": "delete_post", "post": earlier["post"], "time": event["time"]}
        elif chance > 0.99 and earlier["user"] != event["user"]:
            yield {"type": "follow", "user": event["user"], "target": earlier["user"], "time": event["time"]}
