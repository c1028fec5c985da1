"""The benchmark of how long a person waits for a command."""

import statistics
from collections.abc import Iterator

from simgraph.bench.figures import Figure, at_most
from simgraph.bench.load import Load, simadmin
from simgraph.config.home import Home
from simgraph.store.loading import loading


def run(load: Load) -> Iterator[Figure]:
    with load.home("built") as home:
        yield at_most("simadmin --help", _median(home, "--help"), "s", 0.3)
        yield from _recommend(home, "the load", 5)
        yield Figure("first propagate", simadmin(home, "propagate").seconds, "s")
        yield Figure("propagate with nothing new", simadmin(home, "propagate").seconds, "s")
        load.keep(home, "propagated")
    if load.small:
        with load.home("empty") as home:
            yield Figure(f"import of {load.small.name}", simadmin(home, "import", load.small).seconds, "s")
            simadmin(home, "rebuild")
            yield from _recommend(home, load.small.name, 2)
    with load.home("empty") as home:
        yield at_most(
            "demo --no-serve, from start to end", simadmin(home, "demo", "--no-serve").seconds, "s", 30
        )


def _recommend(home: Home, name: str, limit: float) -> Iterator[Figure]:
    with loading(home.database) as loader:
        user = loader.users.ids[int(loader.similar().sources[0])]
    for model in ("simgraph", "feed"):
        seconds = _median(home, "recommend", user, "--model", model)
        yield at_most(f"recommend --model {model} on {name}", seconds, "s", limit)


def _median(home: Home, *arguments: object) -> float:
    return statistics.median(simadmin(home, *arguments).seconds for _ in range(5))
