"""Fits the feed's ranker, and tries it on later shares against whatever serves now."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from simgraph import progress
from simgraph.engine.ranking import rank
from simgraph.errors import InvalidInputError
from simgraph.evaluation.next_share import DEPTH, METRICS, per_query
from simgraph.models.feed.model import Feed
from simgraph.models.feed.ranker import Ranker
from simgraph.models.feed.signals import BLEND, FEATURES, Family, column_of
from simgraph.models.posts import Context
from simgraph.models.trees import fit_trees
from simgraph.replay.history import History, Shares
from simgraph.replay.replay import Query, Replay, ReplaySettings, sampled
from simgraph.training.examples import TrainingSet, collect, stages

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


class TooLittleDataError(InvalidInputError):
    """The history is too short to learn from."""


@dataclass(frozen=True)
class Outcome:
    """`models` has METRICS for "new", "blend" and, if a ranker serves, "current"."""

    ranker: Ranker
    examples: int
    queries: int
    models: dict[str, dict[str, float]]
    recall: dict[str, float]  # how often the shared post was among the "candidates", and in the "head"

    @property
    def is_better(self) -> bool:
        rivals = [figures["mrr"] for name, figures in self.models.items() if name != "new"]
        return self.models["new"]["mrr"] > max(rivals)


def train(
    history: History,
    settings: ReplaySettings,
    seed: int = 0,
    current: Ranker | None = None,
    without: Collection[Family] = (),
) -> Outcome:
    """The last stretch of history is kept back to judge by; those before it are learned from."""
    stretches = stages(history, settings.lifetime)
    later = sampled(next(stretches, history.shares), _MOST_TO_JUDGE, seed)
    _require(len(later.times), LEAST_TO_JUDGE, "in the last tenth of the history to judge a ranker by")
    examples = collect(history, stretches, settings, seed, without)
    _require(len(examples.labels), LEAST_TO_LEARN, "to learn from")
    ranker = fit(examples, seed)
    rankers = {"new": ranker, **({"current": current} if current else {}), "blend": None}
    models, recall = _judge(Replay(history, later.times[0], settings), later, rankers, without)
    return Outcome(ranker, len(examples.labels), len(later.times), models, recall)


def fit(examples: TrainingSet, seed: int) -> Ranker:
    """The trees start from the blend, so they learn only where it is wrong."""
    features = np.concatenate(examples.features)
    trees = int(np.clip(len(examples.labels) // _EXAMPLES_A_TREE, _FEWEST_TREES, _MOST_TREES))
    blend, settings = np.log(features[:, column_of(BLEND)]), _LAMBDAMART | {"seed": seed}
    return Ranker(fit_trees(features, examples.labels, blend, FEATURES, trees, settings), FEATURES)


def trained_feed(replay: Replay, seed: int, without: Collection[Family] = ()) -> Feed:
    """The feed as `simadmin train` would have left it at the start of the replay."""
    try:
        outcome = train(replay.past(), replay.settings, seed, without=without)
    except TooLittleDataError as error:
        progress.note(f"feed is the fixed blend here. {error}")
        return Feed(replay.state.context, without=without)
    return Feed(replay.state.context, outcome.ranker if outcome.is_better else None, without)


def _require(found: int, least: int, purpose: str) -> None:
    if found < least:
        raise TooLittleDataError(
            f"Too little data to train: {found:,} usable shares {purpose}, and it takes {least}. "
            "The feed stays as it is; train again when there are more retweets or likes."
        )


def _judge(
    replay: Replay, shares: Shares, rankers: Mapping[str, Ranker | None], without: Collection[Family]
) -> tuple[dict[str, dict[str, float]], dict[str, float]]:
    context = replay.state.context
    feed = Feed(context, without=without)
    ranks: dict[str, list[float]] = {name: [] for name in rankers}
    found = []
    for query in replay.queries(shares, "Trying the ranker"):
        shortlist = feed.shortlist(query.reader)
        found.append((query.post in shortlist.candidates, query.post in shortlist.head))
        for name, ranker in rankers.items():
            feed.ranker = ranker
            ranks[name].append(_rank_of(context, feed, query))
    models = {
        name: dict(zip(METRICS, per_query(np.array(values)).mean(axis=1).tolist(), strict=True))
        for name, values in ranks.items()
    }
    return models, dict(zip(("candidates", "head"), np.mean(found, axis=0).tolist(), strict=True))


def _rank_of(context: Context, feed: Feed, query: Query) -> float:
    posts = rank(context, query.reader, feed.score(query.reader, DEPTH), DEPTH).posts
    (place,) = (posts == query.post).nonzero()
    return float(place[0] + 1) if len(place) else np.inf
