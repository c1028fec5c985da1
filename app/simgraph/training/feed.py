"""The training of the feed's ranker on replayed history, judged on later shares against what serves."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from simgraph.engine.pipeline import FeedRequest, Pipeline
from simgraph.models.feed import signals
from simgraph.models.feed.model import Feed, Ranker
from simgraph.models.settings import FeedSettings
from simgraph.models.trees import Features, fit_trees
from simgraph.network.arrays import Flags
from simgraph.replay.history import History, Shares
from simgraph.replay.replay import DEPTH, METRICS, Replay, ReplaySettings, per_query, rank_in, sampled
from simgraph.training.outcome import TooLittleDataError, TrainingOutcome

LEAST_TO_LEARN, LEAST_TO_JUDGE = 300, 100
_MOST_TO_JUDGE = 3_000

# One tree for this many examples: a small network gets a small correction to the blend.
_EXAMPLES_A_TREE, _FEWEST_TREES, _MOST_TREES = 40, 60, 200
_LAMBDAMART = {
    "objective": "lambdarank",
    "lambdarank_truncation_level": 12,
    "num_leaves": 15,
    "learning_rate": 0.08,
    "min_data_in_leaf": 50,
    "lambda_l2": 10,
    "feature_fraction": 0.5,
    "max_bin": 63,
}


_MOST_EXAMPLES = 12_000
# A stretch is a tenth of the shares, or this many: replaying more would add time and no examples.
_LONGEST_STRETCH = 100_000
# Further back than this part of the history, the graph is too young to resemble the one that serves.
_OLDEST = 0.3


class Example(NamedTuple):
    """A share whose post the blend put into the head: the head's features, and which post it was."""

    features: Features
    labels: Flags


def train(
    history: History,
    settings: ReplaySettings,
    seed: int = 0,
    current: Ranker | None = None,
    feed_settings: FeedSettings | None = None,
) -> TrainingOutcome[Ranker]:
    """Learn from all stretches of history but the last, and judge by that one.

    The rivals are "new", "blend" and, if a ranker serves, "current".
    """
    stretches, feed_settings = stretches_of(history, settings.lifetime), feed_settings or FeedSettings()
    later = sampled(next(stretches, history.shares), _MOST_TO_JUDGE, seed)
    _require(len(later.times), LEAST_TO_JUDGE, "in the last tenth of the history to judge a ranker by")
    examples = list(collect(history, stretches, settings, seed, feed_settings))
    _require(len(examples), LEAST_TO_LEARN, "to learn from")
    ranker = fit(examples, seed)
    rankers = {"new": ranker, **({"current": current} if current else {}), "blend": None}
    models, recall = _judge(Replay(history, later.times[0], settings), later, rankers, feed_settings)
    is_better = all(models["new"]["mrr"] > rival["mrr"] for name, rival in models.items() if name != "new")
    return TrainingOutcome(ranker, is_better, models, len(examples), len(later.times), {"recall": recall})


def stretches_of(history: History, lifetime: float) -> Iterator[Shares]:
    """Give the predictable shares of one stretch of history after another, from the last backwards."""
    times = history.shares.times
    length, end = max(min(len(times) // 10, _LONGEST_STRETCH), 1), np.inf
    for first in range(len(times) - length, int(_OLDEST * len(times)) - 1, -length):
        yield history.predictable(times[first], end, lifetime)
        end = times[first]


def collect(
    history: History,
    stretches: Iterator[Shares],
    settings: ReplaySettings,
    seed: int,
    feed_settings: FeedSettings,
) -> Iterator[Example]:
    """Replay each stretch into examples, over a graph built before it, which has not seen their labels."""
    room = _MOST_EXAMPLES
    for stretch in stretches:
        shares = sampled(stretch, room, seed)
        if len(shares.times):
            replay = Replay(history, shares.times[0], settings)
            feed = Feed(replay.state.context)
            for query in replay.queries(shares, "Collecting examples"):
                shortlist = feed.shortlist(query.post_filter, feed_settings)
                if (labels := shortlist.head == query.post).any():
                    yield Example(shortlist.features, labels)
        if not (room := room - len(shares.times)):
            break


def fit(examples: list[Example], seed: int) -> Ranker:
    """Fit trees that start from the blend, and so learn only where it is wrong."""
    features, labels = np.concatenate([one.features for one in examples]), [one.labels for one in examples]
    trees = int(np.clip(len(examples) // _EXAMPLES_A_TREE, _FEWEST_TREES, _MOST_TREES))
    blend, names = np.log(features[:, signals.COLUMN[signals.blend]]), signals.FEATURES
    return Ranker(fit_trees(features, labels, blend, names, trees, _LAMBDAMART | {"seed": seed}), names)


def _require(found: int, least: int, purpose: str) -> None:
    if found < least:
        raise TooLittleDataError(
            f"Too little data to train: {found:,} usable shares {purpose}, and it takes {least}. "
            "The feed stays as it is; train again when there are more retweets or likes."
        )


def _judge(
    replay: Replay, shares: Shares, rankers: Mapping[str, Ranker | None], settings: FeedSettings
) -> tuple[dict[str, dict[str, float]], dict[str, float]]:
    """Give each ranker's METRICS on the page as served, and how often the shared post reached each step."""
    feed = Feed(replay.state.context)
    pipeline = Pipeline(replay.state.context, feed, settings)
    ranks: dict[str, list[float]] = {name: [] for name in rankers}
    found = []
    for query in replay.queries(shares, "Trying the ranker"):
        shortlist = feed.shortlist(query.post_filter, settings)
        found.append((query.post in shortlist.candidates, query.post in shortlist.head))
        for name, ranker in rankers.items():
            feed.ranker = ranker
            ranks[name].append(
                rank_in(pipeline.rank(FeedRequest(query.post_filter, DEPTH)).posts, query.post)
            )
    models = {
        name: dict(zip(METRICS, per_query(np.array(values)).mean(axis=1).tolist(), strict=True))
        for name, values in ranks.items()
    }
    return models, dict(zip(("candidates", "head"), np.mean(found, axis=0).tolist(), strict=True))
