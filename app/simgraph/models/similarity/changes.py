"""What differs between two similarity graphs."""

from typing import NamedTuple

import numpy as np

from simgraph.network.arrays import Edges, Longs
from simgraph.network.rows import Rows


class Differences(NamedTuple):
    """Places in the new edges (`added`, `rescored_to`) and in the old ones (`rescored`, `removed`)."""

    added: Longs
    rescored: Longs
    rescored_to: Longs
    removed: Longs

    def counts(self) -> dict[str, int]:
        return {"added": len(self.added), "changed": len(self.rescored), "removed": len(self.removed)}


def differences(old: Edges, new: Rows) -> Differences:
    """Find the edges that were added, rescored and removed.

    The new edges are `new.entries()`. Each list is in the order of the edges' sources.
    """
    sources, targets, scores = old
    new_scores, places = new.entries()[2], new.places(sources, targets)
    # Where someone made an edge twice, only one of the two stands for the new one.
    stands_for = np.full(len(new_scores) + 1, -1)
    stands_for[places] = np.arange(len(places))
    stands_for = stands_for[:-1]
    kept = np.flatnonzero(stands_for >= 0)
    rescored_to = kept[scores[stands_for[kept]] != new_scores[kept]]
    removed = np.delete(np.arange(len(places)), stands_for[kept])
    return Differences(
        np.flatnonzero(stands_for < 0),
        stands_for[rescored_to],
        rescored_to,
        removed[np.argsort(sources[removed], kind="stable")],
    )


def shape(edges: Edges) -> dict[str, float]:
    """Give the counts of the paper's Table 4. Its mean out-degree is over the users who have edges out."""
    users, others, scores = edges
    is_linked = np.zeros(max(users.max(initial=0), others.max(initial=0)) + 2, np.bool_)
    is_linked[users] = True
    readers = np.count_nonzero(is_linked)
    is_linked[others] = True
    return {
        "nodes": int(np.count_nonzero(is_linked[:-1])),  # the last is -1, a node that is no user
        "edges": len(users),
        "mean_similarity": float(scores.mean()) if len(users) else 0.0,
        "mean_out_degree": float(len(users) / readers) if readers else 0.0,
    }
