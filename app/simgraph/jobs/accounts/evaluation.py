"""The evaluation of who-to-follow models on a network's own follows."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simgraph.config.home import Home
from simgraph.config.settings import Settings, validated
from simgraph.errors import InvalidInputError
from simgraph.evaluation.follows import FollowsSettings, compare, given_split, papers_split
from simgraph.evaluation.report.follows import report_on_follows
from simgraph.jobs.accounts.facts import facts_in, facts_of
from simgraph.jobs.loading import load_network
from simgraph.jobs.offline import network_of, staged_offline
from simgraph.jobs.studies import Data, Study, inputs_of, network_from
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.profiles import Facts
from simgraph.network.network import Network
from simgraph.network.window import Window
from simgraph.replay.follows import METRICS

Test = str | os.PathLike[str] | pd.DataFrame

_LIFETIME = Settings.model_fields["lifetime_hours"].default * 3600


@dataclass(frozen=True, repr=False)
class FollowsEvaluation(Study):
    """The result of comparing who-to-follow models."""

    @property
    def table(self) -> pd.DataFrame:
        """A row of figures for each model."""
        return pd.DataFrame.from_dict(self.summary["models"], orient="index")[list(METRICS)]


def evaluate_follows(data: Data, test: Test | None = None, **settings: Any) -> FollowsEvaluation:
    """Compare who-to-follow models on files, or on frames by name, with no database.

    Keyword arguments are the options of `simadmin evaluate follows`.
    """
    checked, later = validated(FollowsSettings, settings), _read_test(test)
    return _evaluated(*_read(data), later, checked, _LIFETIME)


def evaluate_follows_in(home: Home, data: Data | None, test: Test | None, **flags: Any) -> FollowsEvaluation:
    """Compare who-to-follow models on the files or, without any, on the home's own network.

    A flag that is None was not given.
    """
    chosen = {name: value for name, value in flags.items() if value is not None}
    checked = validated(FollowsSettings, {"bot_follows": home.settings.bot_follows} | chosen)
    later = _read_test(test)
    if data is None:
        network = load_network(home)
        facts = facts_in(home, network, or_learn=True)
    else:
        network, facts = _read(data)
    return _evaluated(network, facts, later, checked, home.settings.lifetime)


def _read(data: Data) -> tuple[Network, Facts]:
    with staged_offline(inputs_of(data)) as staged:
        network = network_of(staged)
        return network, facts_of(staged, network)


def _read_test(test: Test | None) -> Network | None:
    if test is None:
        return None
    later = network_from({"follows": test} if isinstance(test, pd.DataFrame) else Path(test))
    if not later.follows.sizes().any():
        raise InvalidInputError("The test holds no follows. Give a table with the columns follower,followee.")
    return later


def _evaluated(
    network: Network, facts: Facts, later: Network | None, settings: FollowsSettings, lifetime: float
) -> FollowsEvaluation:
    numbers = np.array([network.add_user(id_) for id_ in later.users] if later else [], np.int32)
    window = Window(network, lifetime, np.nanmax(network.at, initial=0))
    graph = Graph.of(network, window, facts, settings.bot_follows)
    if later:
        followers, followees, _ = later.follows.entries()
        split = given_split(graph, numbers[followers], numbers[followees])
    else:
        split = papers_split(graph, settings)
    summary = compare(split, settings)
    return FollowsEvaluation(summary, report_on_follows(summary))
