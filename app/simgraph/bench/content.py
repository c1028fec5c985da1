"""The benchmark of a feed page's routes and the digest, and of what content costs, on the load with texts."""

import asyncio
import random
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import cycle, islice
from statistics import median
from typing import Any

import pandas as pd

from simgraph import progress
from simgraph.bench.figures import Figure, at_least, at_most
from simgraph.bench.load import END, Load, simadmin
from simgraph.bench.reading import active_users
from simgraph.bench.traffic import Target, serving
from simgraph.bench.writing import again, batches
from simgraph.config.home import Home
from simgraph.jobs import feeds
from simgraph.network.text import hashtags_in
from simgraph.units import DAY

_REQUESTS, _RATE = 500, 100
_PAIRS, _SECONDS = 7, 2
_EVENTS_A_ROUND, _BATCH = 20_000, 1_000


def run(load: Load) -> Iterator[Figure]:
    load = load.with_texts
    posts = pd.read_csv(load.tables / "posts.csv", dtype=str, usecols=["post", "author", "text"]).fillna("")
    with load.home("trained") as home:
        topics = [topic["id"] for topic in simadmin(home, "topics").result["items"]]
        digest = simadmin(home, "digest", "--days", 7, "--out", home.settings.home / "digest.parquet")
        yield at_least(
            "digest of 7 days, the whole command", digest.result["users"] / digest.seconds, "users/s", 500
        )
        with serving(home) as server, progress.task("Sending requests"):
            yield Figure("a server is ready in", server.seconds_to_ready, "s")
            asyncio.run(server.until_prob_is_written())
            users = active_users(home)
            yield from _routes(home, server, users, posts, topics)
            yield _cost_in_feeds(home, server, users)
    # Without topics, whose labelling of each text is not what is measured here.
    with load.home("propagated") as home, serving(home) as server, progress.task("Sending events"):
        yield _cost_in_events(server, load, posts)


def _routes(
    home: Home, server: Target, users: list[str], posts: pd.DataFrame, topics: list[int]
) -> Iterator[Figure]:
    draw = random.Random(0)
    pages = (asyncio.run(server.ask(f"/v1/users/{user}/recommendations?limit=100")) for user in users[:50])
    live = sorted({item["post"] for page in pages for item in page["items"]})
    tags = [tag for text in posts.text[posts.post.isin(live)] for tag in hashtags_in(text)]
    boosts = {"authors": dict.fromkeys(posts.author[:100], 2), "hashtags": dict.fromkeys(tags[:10], 0.5)}
    pinned = [{"post": live[0], "until": END + DAY}]
    feeds.put(
        home, "shaped", {"followed_share": 0.5, "weights": {"trend": 2}, "boosts": boosts, "pinned": pinned}
    )
    _until_served(server, "shaped")

    def page(query: str) -> bytes:
        return server.request(f"/v1/users/{draw.choice(users)}/recommendations?{query}")

    routes: dict[str, Callable[[], bytes]] = {
        "a feed with a followed share, 110 boosts and a pin": lambda: page("feed=shaped"),
        "a hashtag's feed": lambda: page(f"hashtag={draw.choice(tags)}"),
        "a topic's feed": lambda: page(f"topic={draw.choice(topics)}"),
        "a feed that excludes 100 posts": lambda: page(f"exclude={','.join(draw.choices(live, k=100))}"),
        "rank of 200 posts": lambda: server.request(
            f"/v1/users/{draw.choice(users)}/rank", {"posts": draw.choices(live, k=200)}
        ),
        "more like this": lambda: server.request(f"/v1/posts/{draw.choice(live)}/similar"),
        "a user's export": lambda: server.request(f"/v1/users/{draw.choice(users)}/export"),
        "the list of feeds": lambda: server.request("/v1/feeds"),
    }
    for name, request in routes.items():
        asyncio.run(server.flood([request() for _ in range(_REQUESTS)], 1))  # the JVM compiles meanwhile
        p99 = asyncio.run(server.pace([request() for _ in range(_REQUESTS)], _RATE))
        yield at_most(f"p99 of {name}, at {_RATE}/s", p99, "ms", 25)


def _cost_in_feeds(home: Home, server: Target, users: list[str]) -> Figure:
    for weight in (0, 1):
        feeds.put(home, f"content-{weight}", {"weights": {"content": weight}})
    _until_served(server, "content-1")

    def rate(weight: int) -> float:
        requests = (
            server.request(f"/v1/users/{user}/recommendations?feed=content-{weight}") for user in cycle(users)
        )
        return asyncio.run(server.flood(requests, 8, _SECONDS))

    return _cost("feeds", ((rate(1), rate(0)) for _ in range(_PAIRS)))


def _cost_in_events(server: Target, load: Load, posts: pd.DataFrame) -> Figure:
    events = _with_posts(again(load), posts)

    def rate(*, has_texts: bool) -> float:
        sent = [
            event if has_texts or "text" not in event else event | {"text": None}
            for event in islice(events, _EVENTS_A_ROUND)
        ]
        return asyncio.run(server.flood(list(batches(server, iter(sent), _BATCH)), 4)) * _BATCH

    rate(has_texts=True)  # the JVM compiles meanwhile
    return _cost("events", ((rate(has_texts=True), rate(has_texts=False)) for _ in range(_PAIRS)))


def _with_posts(retweets: list[dict[str, Any]], posts: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Put each post's own event before its first retweet, and start over at the end."""
    written = {
        f"{post}+": {"user": author, "text": text}
        for post, author, text in zip(posts.post, posts.author, posts.text, strict=True)
    }
    for retweet in cycle(retweets):
        if post := written.pop(retweet["post"], None):
            yield retweet | {"type": "post"} | post
        yield retweet


def _cost(what: str, pairs: Iterable[tuple[float, float]]) -> Figure:
    """Give the median loss over pairs of rates that were taken in turn, with content and without."""
    rates = list(pairs)
    figure = at_most(
        f"what content costs in {what} a second", 100 * median(1 - a / b for a, b in rates), "%", 15
    )
    return replace(figure, baseline=f"{what}/s without", baseline_value=median(b for _, b in rates))


def _until_served(server: Target, name: str) -> None:
    while name not in [feed["name"] for feed in asyncio.run(server.ask("/v1/feeds"))["items"]]:
        time.sleep(0.05)
