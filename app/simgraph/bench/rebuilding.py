"""Rebuilding, against GDS's node similarity."""

import csv
import random
from collections.abc import Iterator

from simgraph import progress
from simgraph.bench import baselines
from simgraph.bench.figures import Figure, at_most, faster, seconds_of
from simgraph.bench.load import Load, simadmin
from simgraph.config.home import Home
from simgraph.jobs.rebuilding import rebuild
from simgraph.network.events import Event
from simgraph.store import events

_BASELINE = "gds.nodeSimilarity.write"
_CYPHER_USERS = 2_000


def run(load: Load) -> Iterator[Figure]:
    with load.home("imported") as home:
        database = home.database
        with progress.task(_BASELINE):
            theirs = seconds_of(lambda: baselines.node_similarity(database, home.settings.max_neighbors))

    retweets = retweets_of(load)
    newest = retweets[-max(len(retweets) // 100, 1) :]
    with load.home("imported") as home:
        _commit(home, [event._replace(type="unretweet") for event in newest])
        first = simadmin(home, "rebuild", "--engine", "native")
        yield faster("first native rebuild", first.seconds, "s", _BASELINE, theirs, 4)
        yield at_most("its peak memory in Python", first.peak_mb, "MB", 2000)

        _commit(home, newest)
        second = simadmin(home, "rebuild", "--engine", "native")
        yield faster("rebuild after 1% new shares", second.seconds, "s", _BASELINE, theirs, 10)
        third = simadmin(home, "rebuild", "--engine", "native")
        yield faster("rebuild after none", third.seconds, "s", _BASELINE, theirs, 10)
        yield at_most(
            "what it writes", sum(third.result[n] for n in ("added", "changed", "removed")), "edges", 0
        )
        load.keep(home, "built")

    sharers = sorted({event.user or "" for event in retweets})
    sample = random.Random(0).sample(sharers, min(_CYPHER_USERS, len(sharers)))
    with load.home("imported") as home:
        seconds = rebuild(home, engine="cypher", users=sample)["seconds"]
    work = f"Cypher builder on {len(sample):,} random sharers, projecting and writing included"
    yield at_most(work, 1000 * seconds / len(sample), "ms a user", 13)


def retweets_of(load: Load) -> list[Event]:
    """Read the load's retweets as events, in the order of time."""
    with (load.tables / "retweets.csv").open(newline="", encoding="utf-8") as file:
        retweets = [
            Event("retweet", int(row["time"]), row["user"], row["post"]) for row in csv.DictReader(file)
        ]
    return sorted(retweets, key=lambda event: event.time)


def _commit(home: Home, changes: list[Event]) -> None:
    for start in range(0, len(changes), 1_000):
        events.commit(home.database, [events.Submission(changes[start : start + 1_000])])
