"""Replays history into examples for the feed's ranker, through the code that serves the feed."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from simgraph.models.feed.model import Feed
from simgraph.models.feed.signals import Family
from simgraph.models.trees import Features
from simgraph.network.arrays import Flags
from simgraph.replay.history import History, Shares
from simgraph.replay.replay import Replay, ReplaySettings, sampled

_MOST_QUERIES = 12_000
# A stage is a tenth of the shares, or this many: replaying more would add time and no examples.
_LONGEST_STAGE = 100_000
# Further back than this part of the history, the graph is too young to resemble the one that serves.
_OLDEST = 0.3


@dataclass
class TrainingSet:
    """For each share whose post the blend put into the head: the head's features, and which post it was."""

    features: list[Features] = field(default_factory=list)
    labels: list[Flags] = field(default_factory=list)


def stages(history: History, lifetime: float) -> Iterator[Shares]:
    """The predictable shares of one stretch of history after another, from the last backwards."""
    times = history.shares.times
    length, end = max(min(len(times) // 10, _LONGEST_STAGE), 1), np.inf
    for first in range(len(times) - length, int(_OLDEST * len(times)) - 1, -length):
        yield history.predictable(times[first], end, lifetime)
        end = times[first]


def collect(
    history: History,
    stretches: Iterator[Shares],
    settings: ReplaySettings,
    seed: int,
    without: Collection[Family],
) -> TrainingSet:
    """Each stretch gets a graph built just before it, so no feature has seen its label."""
    found, room = TrainingSet(), _MOST_QUERIES
    for stretch in stretches:
        shares = sampled(stretch, room, seed)
        if len(shares.times):
            _add_examples(found, Replay(history, shares.times[0], settings), shares, without)
        if not (room := room - len(shares.times)):
            break
    return found


def _add_examples(found: TrainingSet, replay: Replay, shares: Shares, without: Collection[Family]) -> None:
    feed = Feed(replay.state.context, without=without)
    for query in replay.queries(shares, "Collecting examples"):
        shortlist = feed.shortlist(query.reader)
        if (labels := shortlist.head == query.post).any():
            found.features.append(shortlist.features)
            found.labels.append(labels)
