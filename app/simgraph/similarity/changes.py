"""What differs between two similarity graphs."""

from typing import NamedTuple

import numpy as np

from simgraph.network.arrays import Floats, Longs, Numbers

Edges = tuple[Numbers, Numbers, Floats]


class Differences(NamedTuple):
    """Places in the new edges (`added`, `rescored_to`) and in the old ones (`rescored`, `removed`)."""

    added: Longs
    rescored: Longs
    rescored_to: Longs
    removed: Longs


def differences(old: Edges, new: Edges) -> Differences:
    """Each list is in the order of the edges' sources, given that `new` is."""
    old_pairs, new_pairs = (
        users.astype(np.int64) << 32 | others.view(np.uint32) for users, others, _ in (old, new)
    )
    _, in_old, in_new = np.intersect1d(old_pairs, new_pairs, return_indices=True)
    rescored = old[2][in_old] != new[2][in_new]
    removed = np.delete(np.arange(len(old_pairs)), in_old)
    return Differences(
        np.delete(np.arange(len(new_pairs)), in_new),
        in_old[rescored],
        in_new[rescored],
        removed[np.argsort(old[0][removed], kind="stable")],
    )


def shape(edges: Edges) -> dict[str, float]:
    """The counts of the paper's Table 4. Its mean out-degree is over the users who have edges out."""
    users, others, scores = edges
    readers = np.count_nonzero(np.bincount(users))
    return {
        "nodes": int(np.count_nonzero(np.bincount(np.concatenate([users, others[others >= 0]])))),
        "edges": len(users),
        "mean_similarity": float(scores.mean()) if len(users) else 0.0,
        "mean_out_degree": float(len(users) / readers) if readers else 0.0,
    }
