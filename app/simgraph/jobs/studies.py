"""What `evaluate` and `analyze` share: their settings, their data and the form of their results."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from simgraph.config.home import Home
from simgraph.config.settings import validated
from simgraph.evaluation.report.document import Report
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.network.network import Network
from simgraph.replay.replay import ReplaySettings

Data = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Mapping[str, pd.DataFrame]


@dataclass(frozen=True, repr=False)
class Study:
    """The result of an evaluation or an analysis, as figures and as a report."""

    summary: dict[str, Any]  # plain JSON
    report: Report

    def html(self) -> str:
        """The report as one self-contained page."""
        from simgraph.evaluation.report.page import html_of

        return html_of(self.report)


def settings_from[Kind: ReplaySettings](kind: type[Kind], values: Mapping[str, Any]) -> Kind:
    """Build settings from flat names, as flags have them. A value that is None was not given."""
    rest = {name: value for name, value in values.items() if value is not None}
    for part, model in ("similarity", SimilaritySettings), ("propagation", PropagationSettings):
        rest[part] = validated(model, {name: rest.pop(name) for name in model.model_fields if name in rest})
    return validated(kind, rest)


def settings_in[Kind: ReplaySettings](
    home: Home, kind: type[Kind], values: Mapping[str, Any], *, stored: bool
) -> Kind:
    """Layer `values` over the home's settings and, if `stored`, those over the last rebuild's."""
    settings = home.settings
    chosen = {
        **settings.model_dump(include={"lifetime_hours", "recent_days", "recent_posts"}),
        **settings.propagation.model_dump(),
        **settings.similarity.model_dump(exclude_unset=True),
        **{name: value for name, value in values.items() if value is not None},
    }
    checked = settings_from(kind, chosen)  # before a database is started for nothing
    if not stored:
        return checked
    from simgraph.jobs.rebuilding import stored_settings

    return settings_from(kind, stored_settings(home.database).model_dump() | chosen)


def network_in(home: Home, data: Data | None) -> Network:
    """Read the network of the files or frames or, without any, the home's own."""
    if data is not None:
        return network_from(data)
    from simgraph.jobs.loading import load_history

    return load_history(home)


def network_from(data: Data) -> Network:
    from simgraph.jobs.offline import read_network

    return read_network(inputs_of(data))


def inputs_of(data: Data) -> list[Path] | Mapping[str, pd.DataFrame]:
    if isinstance(data, Mapping):
        return data
    return [Path(path) for path in ([data] if isinstance(data, str | os.PathLike) else data)]
