"""The paper's two timings, from Parquet files with no database."""

from collections.abc import Iterator

from simgraph.bench.figures import Figure, at_most
from simgraph.bench.load import Load, simadmin

# Half of what the paper took on 70 cores, for a network of the size of the preset `paper`.
_REBUILD_SECONDS, _PROPAGATE_SECONDS = 1.41 * 3600 / 2, 2.00 * 3600 / 2
_MEGABYTES = 16e9 / 2**20


def run(load: Load) -> Iterator[Figure]:
    with load.home("empty") as home:
        files = "--data", load.parquet, "--out", home.settings.home / "out"
        built = simadmin(home, "rebuild", *files)
        yield at_most(
            f"rebuild --data, {built.result['edges']:,} edges", built.seconds, "s", _REBUILD_SECONDS
        )
        yield at_most("its peak memory", built.peak_mb, "MB", _MEGABYTES)
        spread = simadmin(home, "propagate", *files, "--replay", 0.1)
    yield at_most("propagate --data --replay 0.1", spread.seconds, "s", _PROPAGATE_SECONDS)
    yield Figure(
        f"of which replaying {spread.result['replayed']:,} shares", spread.result["replay_seconds"], "s"
    )
    yield at_most("its peak memory", spread.peak_mb, "MB", _MEGABYTES)
