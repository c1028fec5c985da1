"""The suites by name. Each is a module whose `run(load)` yields figures."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from simgraph import progress
from simgraph.bench.figures import Figure
from simgraph.bench.load import Load
from simgraph.config.settings import Settings
from simgraph.errors import InvalidInputError

SUITES = {
    "import": "importing",
    "rebuild": "rebuilding",
    "propagation": "propagating",
    "training": "training",
    "who-to-follow": "suggesting",
    "commands": "commands",
    "reads": "reading",
    "writes": "writing",
    "content": "content",
    "servers": "servers",
    "page-log": "page_logging",
    "experiments": "experimenting",
    "replay": "replaying",
    "views": "viewing",
    "platforms": "platforms",
    "stream": "streaming",
    "evaluation": "evaluating",
}
# These run only when named.
EXTRA = {
    "tour": "tour",
    "files": "files",
    "ageing": "ageing",
    "scale": "scale",
    "readership": "readership",
    "abuse": "abuse.suite",
}
# So do these, for as long as they are told: `run(load, extent)`.
ENDURANCE = {"soak": "soaking", "faults": "faults.suite"}


@dataclass(frozen=True)
class Extent:
    """The length of the endurance suites."""

    minutes: float  # of the soak
    seeds: Sequence[int]  # the faults strike once for each


def run_suites(
    settings: Settings,
    names: Sequence[str],
    preset: str,
    follows: Path | None,
    small: Path | None,
    keep: Path | None,
    extent: Extent,
) -> Iterator[Figure]:
    """Run the named suites, or else the default ones, on one load, and yield their figures."""
    modules = SUITES | EXTRA | ENDURANCE
    if unknown := [name for name in names if name not in modules]:
        raise InvalidInputError(f"There is no suite {unknown[0]!r}. Choose from {', '.join(modules)}.")
    with tempfile.TemporaryDirectory(prefix="simgraph-") as scratch:
        folder = (keep or Path(scratch)) / (
            f"{preset}-over-{follows.parent.name}-{follows.name}" if follows else preset
        )
        load = Load(settings, folder.resolve(), preset, follows, small)
        for name in names or SUITES:
            suite = import_module(f"{__package__}.{modules[name]}")
            for figure in suite.run(load, extent) if name in ENDURANCE else suite.run(load):
                progress.note(f"{figure.work}: {figure.value:,.6g} {figure.unit}")
                yield figure
