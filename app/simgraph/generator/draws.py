"""Ways of drawing many random values at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]

_TICKETS_PER_USER = 8
_BISECTIONS = 24


@dataclass(frozen=True)
class Urns:
    """Groups of users to draw from.

    Urn i holds the users `tickets[starts[i]:starts[i + 1]]`. A draw takes constant time.
    """

    starts: Ints
    tickets: Ints

    @classmethod
    def of_groups(cls, group: Ints, weight: Floats) -> Self:
        """Make an urn for each group. A member's tickets follow its weight, and are at least one."""
        copies = np.ceil(weight * (_TICKETS_PER_USER / weight.mean())).astype(np.int64)
        members = np.argsort(group, kind="stable").astype(np.int32)
        return cls(starts_of(np.bincount(group, copies).astype(np.int64)), members.repeat(copies[members]))

    def sizes(self, urns: Ints) -> Ints:
        return self.starts[urns + 1] - self.starts[urns]

    def draw(self, urns: Ints, rng: Generator) -> Ints:
        """Draw one user from each of `urns`. An empty urn gives an arbitrary user."""
        offsets = (rng.random(urns.shape) * self.sizes(urns)).astype(np.int64)
        return self.tickets.take(self.starts[urns] + offsets, mode="clip")


def starts_of(sizes: Ints) -> Ints:
    """Give where each of consecutive runs of these sizes begins, then where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)])


def places_in_runs(sizes: Ints) -> Ints:
    """Number the items within each of consecutive runs: [2, 3] gives [0, 1, 0, 1, 2]."""
    starts = starts_of(sizes)
    return np.arange(starts[-1]) - starts[:-1].repeat(sizes)


def is_among(values: Ints, ordered: Ints) -> NDArray[np.bool_]:
    """Do `np.isin` for a sorted, non-empty second array, without sorting it again."""
    return np.asarray(ordered.take(np.searchsorted(ordered, values), mode="clip") == values)


def choose_columns(weights: Floats, rng: Generator) -> Ints:
    """Draw a column for each row, in proportion to its weight."""
    running = weights.cumsum(axis=1)
    marks = (1 - rng.random((len(weights), 1))) * running[:, -1:]  # above 0, so a weight of 0 never wins
    return np.asarray((running < marks).sum(axis=1))


def rarities(merit: Floats, rng: Generator) -> Floats:
    """Draw values that cover (0, 1] evenly, the smallest for the highest merit.

    One value in each of n equal strata keeps a heavy tail's size steady from seed to seed.
    """
    ranks = np.argsort(np.argsort(-merit, kind="stable"), kind="stable")
    return (ranks + 1 - rng.random(len(merit))) / len(merit)


def counts_with_total(curve: Callable[[float], Floats], size: int, total: int, limit: int) -> Ints:
    """Give counts from 1 to `limit` that sum to `total`, shaped as `curve(x)` for the x > 0 that fits.

    The curve must grow with x. It bends towards the limit, so that the largest counts still differ.
    """
    under, over = np.ones(size, np.int64), np.full(size, limit, np.int64)
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        with np.errstate(over="ignore"):
            bent = limit * np.tanh(curve(middle / (1 - middle)) / limit)
        counts = np.rint(bent).clip(under, over).astype(np.int64)
        if counts.sum() <= total:
            low, under = middle, counts
        else:
            high, over = middle, counts
    shortfall = total - under.sum()
    return np.asarray(under + np.diff(np.minimum(starts_of(over - under), shortfall)))
