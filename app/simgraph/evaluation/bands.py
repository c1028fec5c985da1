"""Activity bands, which divide users by how much they shared."""

from typing import NamedTuple

import numpy as np

from simgraph.network.arrays import Longs
from simgraph.replay.history import History

BANDS = ("low", "moderate", "intensive")
_PAPER_BOUNDS = (100, 1000)


class Bands(NamedTuple):
    """The two bounds of the bands: `low` is below the first, and `intensive` starts at the second."""

    bounds: tuple[int, int]
    kind: str

    def of(self, activity: Longs) -> Longs:
        """Give the place in BANDS of each count of shares."""
        return np.searchsorted(self.bounds, activity, side="right")

    def described(self) -> dict[str, str]:
        low, high = self.bounds
        return dict(zip(BANDS, (f"under {low}", f"{low} to {high - 1}", f"{high} or more"), strict=True))


def activity_before(history: History, moment: float) -> Longs:
    """Count each user's shares before a moment."""
    return np.bincount(history.between(-np.inf, moment).users, minlength=history.network.capacity[0])


def bands_for(activity: Longs, needed: int) -> Bands:
    """Choose the paper's bounds if each band then has `needed` members, or else terciles.

    Terciles are as near as ties allow.
    """
    paper = Bands(_PAPER_BOUNDS, "paper")
    if not len(activity) or np.bincount(paper.of(activity), minlength=len(BANDS)).min() >= needed:
        return paper
    low = _bound_above(activity, 1 / 3)
    rest = activity[activity >= low]
    return Bands((low, _bound_above(rest, 1 / 2) if len(rest) else low + 1), "terciles")


def _bound_above(activity: Longs, fraction: float) -> int:
    """Find the bound that leaves nearest this fraction of users below it, and at least one."""
    values, counts = np.unique(activity, return_counts=True)
    return int(values[np.argmin(np.abs(np.cumsum(counts) / len(activity) - fraction))]) + 1
