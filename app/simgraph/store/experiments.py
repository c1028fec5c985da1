"""Experiments, and their readers' totals. Those name a reader only by the tombstone that they would get."""

from collections.abc import Iterator
from typing import Any

from simgraph.network.events import ENGAGEMENTS, SHARES
from simgraph.store.database import Database, Run
from simgraph.store.queries import query
from simgraph.units import DAY

_HISTORY_SECONDS = 14 * DAY
_HISTORY_TYPES = "|".join(link.relationship for link in (*SHARES, *ENGAGEMENTS))
_READERS_A_READ = 20_000


def listed(run: Run) -> list[dict[str, Any]]:
    return [experiment for (experiment,) in run(query("experiments/list"))]


def save(run: Run, experiment: dict[str, Any]) -> None:
    run(query("experiments/save"), experiment=experiment)


def count(run: Run, rows: list[dict[str, Any]]) -> None:
    """Add to readers' totals, as experiments/count says. Use it under the page log's lock."""
    if rows:
        run(query("experiments/count", types=_HISTORY_TYPES), rows=rows, seconds=_HISTORY_SECONDS)


def totals(database: Database, name: str) -> Iterator[list[list[int]]]:
    """Yield batches of rows, each with one reader's counts and then their engagements before."""
    last = f"{name} "
    while last:
        last, rows = database.one("experiments/totals", name=name, after=last, limit=_READERS_A_READ)
        yield rows


def of_reader(database: Database, reader: str) -> list[tuple[str, list[int], int]]:
    """List each experiment that a reader is in, with their counts and their engagements before."""
    return [
        (name, counts, before)
        for name, counts, before in database.run(query("experiments/of_reader"), reader=reader)
    ]
