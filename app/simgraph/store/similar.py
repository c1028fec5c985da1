"""The writing of the native builder's edges, and the reading of a few users' edges."""

from collections.abc import Callable, Sequence

import numpy as np

from simgraph import progress
from simgraph.models.similarity.changes import Differences
from simgraph.network.arrays import Edges
from simgraph.store import loading
from simgraph.store.database import Database
from simgraph.store.log import Pace
from simgraph.store.queries import query
from simgraph.store.state import invalidate_prob


def write_differences(
    database: Database,
    users: loading.Nodes,
    old: loading.Edges,
    new: Edges,
    differences: Differences,
    check_lock: Callable[[], object],
) -> None:
    """Add, rescore and remove SIMILAR edges, in batches.

    A transaction holds all of a user's changes, so each user has either the old edges or the new.
    """
    sources, targets, scores = new
    owners = sources[differences.added], sources[differences.rescored_to], old.sources[differences.removed]
    done_before = np.cumsum(np.bincount(np.concatenate(owners) + 1, minlength=1))
    pace, first, total = Pace(database), 0, int(done_before[-1])
    with progress.task("Writing SIMILAR edges", total) as advance:
        while done_before[first] < total:
            last = min(
                int(np.searchsorted(done_before, done_before[first] + pace.size)), len(done_before) - 1
            )
            adding, rescoring, removing = (
                slice(*of.searchsorted(np.array([first, last], np.int32))) for of in owners
            )
            added = differences.added[adding]
            check_lock()
            with pace.batch(bulk=True) as run:
                invalidate_prob(run)
                if edges := old.internal[differences.removed[removing]].tolist():
                    run(query("similar/remove"), edges=edges)
                if edges := old.internal[differences.rescored[rescoring]].tolist():
                    rescored_to = differences.rescored_to[rescoring]
                    run(query("similar/rescore"), edges=edges, scores=scores[rescored_to].tolist())
                if len(added):
                    run(
                        query("similar/add"),
                        sources=users.internal[sources[added]].tolist(),
                        targets=users.internal[targets[added]].tolist(),
                        scores=scores[added].tolist(),
                    )
            advance(int(done_before[last] - done_before[first]))
            first = last


def neighbors_of(database: Database, users: Sequence[str]) -> dict[str, list[tuple[str, float]]]:
    """Return each user's SIMILAR neighbours, with their scores."""
    return {row["id"]: row["neighbors"] for row in database.run(query("similar/neighbors"), users=users)}
