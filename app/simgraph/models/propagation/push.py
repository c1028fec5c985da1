"""The incremental solver of p(u) = Σ w(u, v) · p(v), with a post's sharers held at 1.

A change in v's score is pushed to the residual of each user that v influences. A residual joins its
user's score, and is pushed on, once it exceeds the threshold; until then it waits, so nothing is lost.
"""

import numpy as np
from numpy.typing import NDArray

from simgraph.compiled import kernel
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.rows import END, START, RowArrays

# Residuals are an open-addressing table of (user, residual) rows: one cache line answers a look-up.
_USER, _RESIDUAL = 0, 1
_VACANT = -1.0
# A sharer's score is fixed, so its residual is one that no push can lift over a threshold.
_HELD = -np.inf

_QUEUED, _MOVED = 1, 2

# By user: flags and the change so far, both left at zero; then a ring of waiting users, and those moved.
Workspace = tuple[NDArray[np.uint8], Floats, Numbers, Numbers]


def workspace(users: int) -> Workspace:
    """Allocate the scratch arrays of a push over this many users."""
    return (
        np.zeros(users, np.uint8),
        np.zeros(users),
        np.empty(users + 1, np.int32),
        np.empty(users, np.int32),
    )


class Residuals:
    """What one post has held back so far. With it, a share costs only the edges that it moves along."""

    __slots__ = ("_filled", "_table")

    def __init__(self) -> None:
        self._table: Floats = np.array([[_VACANT, 0.0]])
        self._filled = 0

    @property
    def nbytes(self) -> int:
        return self._table.nbytes

    def push(
        self, influenced: RowArrays, sharers: Numbers, rises: Floats, threshold: float, work: Workspace
    ) -> tuple[Numbers, Floats]:
        """Raise new sharers by `rises`, to 1. Return whose scores rose, these included, and by how much."""
        self._table, self._filled, users, changes = _push(
            influenced, self._table, self._filled, sharers, rises, threshold, work
        )
        return users, changes


@kernel
def _push(
    influenced: RowArrays,
    table: Floats,
    filled: int,
    sharers: Numbers,
    rises: Floats,
    threshold: float,
    work: Workspace,
) -> tuple[Floats, int, Numbers, Floats]:
    """Push the rises of new sharers along `influenced` until no residual exceeds the threshold.

    `sharers` and `rises` are parallel. `table` is (slots, 2), with `filled` slots in use. Return the table,
    which may be a larger one, its new `filled`, and parallel arrays of the users moved and their changes.
    """
    spans, targets, weights = influenced
    flags, changes, queue, moved = work
    head = tail = count = 0
    table = _with_room(table, filled + len(sharers))
    for i in range(len(sharers)):
        slot = _slot(table, sharers[i])
        filled += table[slot, _USER] == _VACANT
        table[slot, _USER], table[slot, _RESIDUAL] = sharers[i], _HELD
        changes[sharers[i]], queue[tail] = rises[i], sharers[i]
        tail += 1
    while head != tail:
        user = queue[head]
        head = head + 1 if head + 1 < len(queue) else 0
        if 3 * (filled + spans[user, END] - spans[user, START]) > 2 * len(table):
            table = _with_room(table, filled + spans[user, END] - spans[user, START])
        slot = _slot(table, user)
        if table[slot, _RESIDUAL] == _HELD:
            change = changes[user]
        else:
            change, table[slot, _RESIDUAL] = table[slot, _RESIDUAL], 0.0
            changes[user] += change
        if not flags[user] & _MOVED:
            moved[count] = user
            count += 1
        flags[user] = _MOVED
        for j in range(spans[user, START], spans[user, END]):
            other = targets[j]
            slot = _slot(table, other)
            filled += table[slot, _USER] == _VACANT
            table[slot, _USER] = other
            table[slot, _RESIDUAL] += weights[j] * change
            if table[slot, _RESIDUAL] > threshold and not flags[other] & _QUEUED:
                flags[other] |= _QUEUED
                queue[tail] = other
                tail = tail + 1 if tail + 1 < len(queue) else 0
    users, amounts = np.empty(count, np.int32), np.empty(count)
    for i in range(count):
        user = moved[i]
        users[i], amounts[i], flags[user], changes[user] = user, changes[user], 0, 0.0
    return table, filled, users, amounts


@kernel
def _slot(table: Floats, user: int) -> int:
    """Find the user's row in a (slots, 2) table, or the vacant one to use. `slots` is a power of two."""
    mask = len(table) - 1
    slot = (user * 2654435761 >> 15) & mask
    while table[slot, _USER] != user and table[slot, _USER] != _VACANT:
        slot = (slot + 1) & mask
    return slot


@kernel
def _with_room(table: Floats, entries: int) -> Floats:
    """Give the (slots, 2) table, or a larger copy, so that `entries` fill two thirds at most."""
    size = len(table)
    while 3 * entries > 2 * size:
        size *= 2
    if size == len(table):
        return table
    larger = np.empty((size, 2))
    for slot in range(size):
        larger[slot, _USER], larger[slot, _RESIDUAL] = _VACANT, 0.0
    for i in range(len(table)):
        if table[i, _USER] != _VACANT:
            slot = _slot(larger, np.int32(table[i, _USER]))  # type: ignore[arg-type]
            larger[slot, _USER], larger[slot, _RESIDUAL] = table[i, _USER], table[i, _RESIDUAL]
    return larger
