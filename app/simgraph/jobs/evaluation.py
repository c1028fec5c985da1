"""The evaluation of post models and update strategies on a network's own history."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from simgraph.evaluation.outsiders import OwnModel
from simgraph.evaluation.posts import compare
from simgraph.evaluation.report.posts import report_on_posts
from simgraph.evaluation.report.strategies import report_on_strategies
from simgraph.evaluation.settings import PostsSettings, StrategiesSettings
from simgraph.evaluation.strategies import compare_strategies
from simgraph.jobs.studies import Data, Study, network_from, settings_from
from simgraph.network.network import Network
from simgraph.replay.history import History


@dataclass(frozen=True, repr=False)
class Evaluation(Study):
    """The result of comparing post models."""

    # A row for each query: user, post, time, band, then each model's rank, infinite for a miss.
    # The paper's protocol has no queries.
    ranks: pd.DataFrame | None

    @property
    def table(self) -> pd.DataFrame:
        """A row of figures for each model."""
        models = pd.DataFrame.from_dict(self.summary["models"], orient="index")
        return models.drop(columns=["intervals", "difference", "bands", "by_k", "settings"], errors="ignore")


def evaluate(data: Data, own: Mapping[str, OwnModel] | None = None, **settings: Any) -> Evaluation:
    """Compare post models on files, or on frames by name, with no database.

    `own` has your models by name. Keyword arguments are the options of `simadmin evaluate posts`.
    """
    checked = settings_from(PostsSettings, settings)
    return evaluate_posts(network_from(data), checked, own)


def evaluate_posts(
    network: Network, settings: PostsSettings, own: Mapping[str, OwnModel] | None = None
) -> Evaluation:
    summary, ranks = compare(History(network), settings, own or {})
    return Evaluation(summary, report_on_posts(summary), None if ranks is None else pd.DataFrame(ranks))


def evaluate_strategies(network: Network, settings: StrategiesSettings) -> Study:
    summary = compare_strategies(History(network), settings)
    return Study(summary, report_on_strategies(summary))
