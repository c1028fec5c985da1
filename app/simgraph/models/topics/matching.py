"""The matching of new topics or bubbles to old ones, so that those that persist keep their ids."""

import numpy as np

from simgraph.network.arrays import Numbers
from simgraph.network.network import NONE

# Jaccard's index of an old and a new group, under which they are two things.
_LEAST_OVERLAP = 0.3


def lasting_ids(old: Numbers, new: Numbers, count: int, next_id: int) -> Numbers:
    """Give each of `count` new groups the id of the old one that it continues, or one from `next_id` on.

    `old` has each item's old id and `new` its new group, or NONE. Items that were in no old group are not
    counted, so that growth costs no group its id.
    """
    from scipy.optimize import linear_sum_assignment

    old_ids, rows = np.unique(old[old != NONE], return_inverse=True)
    table = np.zeros((len(old_ids), count + 1))
    np.add.at(table, (rows, new[old != NONE]), 1)  # NONE is the last column
    overlap = (table / (table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table))[:, :-1]
    overlap[overlap < _LEAST_OVERLAP] = 0
    rows, groups = linear_sum_assignment(overlap, maximize=True)
    persists = overlap[rows, groups] > 0
    ids = np.full(count, NONE, np.int32)
    ids[groups[persists]] = old_ids[rows[persists]]
    ids[ids == NONE] = next_id + np.arange(count - persists.sum())
    return ids


def as_ids(groups: Numbers, ids: Numbers) -> Numbers:
    """Replace each group's number by its id. NONE stays."""
    return np.append(ids, np.int32(NONE))[groups]
