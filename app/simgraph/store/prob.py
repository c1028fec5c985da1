"""Writes PROB edges, and remembers on each post what `propagate` solved it from."""

from collections.abc import Mapping

from simgraph.store.database import Database, Run
from simgraph.store.loading import Loader
from simgraph.store.log import Pace
from simgraph.store.queries import query


def replace(run: Run, lists: Mapping[str, Mapping[str, float]]) -> None:
    """`lists` gives each user's posts and their scores."""
    run(query("prob/replace"), rows=list(lists.items()))


def holders(database: Database) -> list[str]:
    return list(database.one("prob/holders")["users"])


def stamps(loader: Loader) -> dict[str, int]:
    found = loader.columns(query("prob/stamps"), loader.posts.internal.tolist(), "posts")
    return dict(zip(found["ids"], found["stamps"], strict=True))


def stamp(database: Database, stamps: Mapping[str, int | None]) -> None:
    pace, rows = Pace(database), list(stamps.items())
    while rows:
        size = pace.size
        batch, rows = rows[:size], rows[size:]
        with pace.batch() as run:
            run(query("prob/stamp"), rows=batch)
