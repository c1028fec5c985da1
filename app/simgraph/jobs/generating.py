"""The invention of a network, written as tables."""

import time
from pathlib import Path
from typing import Any

from simgraph.config.settings import validated
from simgraph.errors import InvalidInputError
from simgraph.files.writing import Format, write_tables
from simgraph.generator.network import FollowGraph, generate
from simgraph.generator.settings import PRESETS, GeneratorSettings
from simgraph.jobs.offline import staged_offline


def generate_tables(
    folder: Path,
    preset: str | None = None,
    *,
    follows: Path | None = None,
    end: int | None = None,
    format: Format = "csv",
    **changes: Any,
) -> dict[str, int]:
    """Invent a network and write its tables into a folder.

    `changes` are fields of `GeneratorSettings`; one that is None keeps the preset's value.
    """
    settings = _settings(preset, {name: value for name, value in changes.items() if value is not None})
    graph = _follow_graph(follows) if follows else None
    return write_tables(generate(settings, int(time.time()) if end is None else end, graph), folder, format)


def _settings(preset: str | None, changes: dict[str, Any]) -> GeneratorSettings:
    if preset is not None and preset not in PRESETS:
        raise InvalidInputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    base = PRESETS[preset] if preset else GeneratorSettings()
    return validated(GeneratorSettings, base.model_dump() | _in_proportion(base, changes) | changes)


def _in_proportion(base: GeneratorSettings, changes: dict[str, Any]) -> dict[str, Any]:
    """Scale a preset's sizes to the number of users asked for, so that the network keeps its shape."""
    users = changes.get("users", base.users)
    sizes = {
        name: max(round(getattr(base, name) * users / base.users), 1)
        for name in ("posts", "retweets", "communities")
    }
    return sizes | {"mean_follows": max(min(base.mean_follows, users / 4), 1)}


def _follow_graph(path: Path) -> FollowGraph:
    with staged_offline([path]) as staged:
        follows = staged.numbered("follows")
        ids = staged.numbered("users")["user"].to_pylist()
        return FollowGraph(ids, follows["source"].to_numpy(), follows["target"].to_numpy())
