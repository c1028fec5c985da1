"""The benchmark of how long the experiments take, from files and with every model."""

from collections.abc import Iterator

from simgraph.bench.figures import Figure, at_most
from simgraph.bench.load import Load, simadmin


def run(load: Load) -> Iterator[Figure]:
    with load.home("empty") as home:
        if load.small:
            seconds = simadmin(home, "evaluate", "posts", "--data", load.small).seconds
            yield at_most(f"evaluate posts on {load.small.name}", seconds, "s", 30)
        seconds = simadmin(home, "evaluate", "posts", "--protocol", "paper", "--data", load.tables).seconds
        yield at_most("evaluate posts --protocol paper on the load", seconds, "s", 300)
        yield at_most(
            "analyze on the load", simadmin(home, "analyze", "--data", load.tables).seconds, "s", 60
        )
