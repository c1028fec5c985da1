"""Ninety days of a steady site, and whether a server's memory stays level."""

import asyncio
import csv
import random
from collections import deque
from collections.abc import Iterator
from itertools import count, groupby, islice
from typing import Any

from simgraph import progress
from simgraph.bench.figures import Figure, at_most
from simgraph.bench.load import Load, simadmin
from simgraph.bench.reading import feed_requests
from simgraph.bench.traffic import Target, serving
from simgraph.bench.writing import Events, batches
from simgraph.units import DAY

_EARLY, _LATE = 10, 90
# All of the load's posts come, but only one in so many of its shares, or the views would take hours.
_THINNING, _VIEWS_A_SHARE = 10, 10
_FEEDS_A_DAY = 50


def run(load: Load) -> Iterator[Figure]:
    story = _story(load.with_texts)
    megabytes, readers = {}, sorted({event["user"] for event in story})
    with load.home("empty") as home:
        simadmin(home, "import", load.tables / "follows.csv")
        simadmin(home, "clock", "archive")
        with serving(home) as server, progress.task("Living through the days", _LATE) as advance:
            feeds = feed_requests(server, readers, "feed")
            days = groupby(
                _with_views(_repeated(story)), lambda event: (event["time"] - story[0]["time"]) // DAY
            )
            for day, (_, events) in enumerate(islice(days, _LATE), start=1):
                if day in (_EARLY, _LATE):
                    asyncio.run(server.run_job("rebuild"))
                asyncio.run(server.flood(batches(server, events, 1_000), 1))
                asyncio.run(server.flood(islice(feeds, _FEEDS_A_DAY), 1))
                if day % _EARLY == 0:
                    megabytes[day] = _own_megabytes(server)
                    yield Figure(f"the server's own memory on day {day}", megabytes[day], "MB")
                advance(1)
    yield at_most(f"day {_LATE} against day {_EARLY}", megabytes[_LATE] / megabytes[_EARLY], "×", 1.1)


def _own_megabytes(server: Target) -> float:
    """Leave out the libraries' pages. The system takes idle ones back, which would hide growth."""
    memory = server.process.memory_info()
    return float((memory.rss - getattr(memory, "shared", 0)) / 2**20)


def _story(load: Load) -> list[dict[str, Any]]:
    def rows(table: str) -> list[dict[str, str]]:
        with (load.tables / f"{table}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    events: list[dict[str, Any]] = [
        {
            "type": "post",
            "user": row["author"],
            "post": row["post"],
            "time": int(row["time"]),
            "text": row["text"],
        }
        for row in rows("posts")
    ]
    events += (
        {"type": "retweet", "user": row["user"], "post": row["post"], "time": int(row["time"])}
        for row in rows("retweets")[::_THINNING]
    )
    return sorted(events, key=lambda event: event["time"])


def _repeated(story: list[dict[str, Any]]) -> Events:
    """Tell the story again and again, about new posts."""
    length = story[-1]["time"] - story[0]["time"]
    for lap in count():
        for event in story:
            yield event | {"post": f"{event['post']}+{lap}", "time": event["time"] + lap * length}


def _with_views(events: Events) -> Events:
    """Let each sharer see some of the latest posts."""
    draw, latest = random.Random(0), deque[str](maxlen=1_000)
    for event in events:
        yield event
        if event["type"] == "post":
            latest.append(event["post"])
        else:
            seen = draw.choices(latest, k=_VIEWS_A_SHARE) if latest else ()
            yield from (event | {"type": "seen", "post": post} for post in seen)
