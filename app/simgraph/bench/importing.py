"""Importing, against LOAD CSV with MERGE."""

import shutil
from collections.abc import Iterator

from simgraph import progress
from simgraph.bench import baselines
from simgraph.bench.figures import Figure, faster, seconds_of
from simgraph.bench.load import END, Load, simadmin
from simgraph.config.home import Home
from simgraph.errors import SimGraphError
from simgraph.network.events import Event
from simgraph.store import events, state

_BASELINE = "LOAD CSV with MERGE"
_COMPARED = ("follows", "retweets", "posts")


def run(load: Load) -> Iterator[Figure]:
    tables = load.tables
    with load.home("empty") as home:
        database = home.database
        shutil.copytree(tables, home.settings.home / "neo4j" / "import", dirs_exist_ok=True)
        with progress.task(_BASELINE):
            theirs = seconds_of(lambda: baselines.load_csv(database))
        expected = _counts(home)

    with load.home("empty") as home:
        ours = simadmin(home, "import", tables).seconds
        _check(home, expected)
        load.keep(home, "imported")
    yield faster("import into an empty local database, starting it included", ours, "s", _BASELINE, theirs, 4)

    with load.home("empty") as home:
        events.commit(home.database, [events.Submission([Event("user", END, user="in use")])])
        ours = simadmin(home, "import", tables).seconds
        _check(home, expected)
    yield faster("import into a database in use", ours, "s", _BASELINE, theirs, 1.5)


def _counts(home: Home) -> dict[str, int]:
    return {name: count for name, count in state.totals(home.database).items() if name in _COMPARED}


def _check(home: Home, expected: dict[str, int]) -> None:
    if (counts := _counts(home)) != expected:
        raise SimGraphError(f"The import wrote {counts} and its baseline {expected}, so they do not compare.")
