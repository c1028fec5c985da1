"""The product of a sparse vector and the links in some `Rows`."""

import math

import numpy as np

from simgraph.compiled import kernel
from simgraph.network.arrays import Floats, Numbers, grown
from simgraph.network.rows import END, START, RowArrays, Rows


class Spreader:
    """A sparse multiplier that keeps its scratch arrays, so that a call costs only the rows read."""

    def __init__(self) -> None:
        self._sums: Floats = np.zeros(0)
        self._met: Numbers = np.empty(0, np.int32)

    def spread(
        self,
        sources: Numbers,
        amounts: Floats,
        links: Rows,
        targets: int,
        *,
        since: float = -math.inf,
        split: bool = False,
    ) -> tuple[Numbers, Floats]:
        """Sum what each key receives if every source gives its positive amount to each key in its row.

        Keys are below `targets`. Links older than `since` are passed over. With `split`, a source
        divides its amount among its keys.
        """
        self._sums, self._met = grown(self._sums, targets + 1), grown(self._met, targets + 1)
        return _spread(sources, amounts, links.arrays, since, split, self._sums, self._met)


def summed(*parts: tuple[Numbers, Floats]) -> tuple[Numbers, Floats]:
    """Add up sparse vectors, in which a key may be repeated."""
    keys, amounts = map(np.concatenate, zip(*parts, strict=True))
    distinct, places = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(places, amounts, len(distinct)).astype(np.float64)


@kernel
def _spread(
    sources: Numbers, amounts: Floats, links: RowArrays, since: float, split: bool, sums: Floats, met: Numbers
) -> tuple[Numbers, Floats]:
    """Compute `Spreader.spread` for parallel `sources` and `amounts`, giving keys and their sums.

    `sums` (zero, and left so) and `met` are scratch arrays of at least (targets + 1,).
    """
    spans, keys, times = links
    count = 0
    for i in range(len(sources)):
        start, end, amount = spans[sources[i], START], spans[sources[i], END], amounts[i]
        if split:
            recent = 0
            for j in range(start, end):
                recent += times[j] >= since
            amount /= max(recent, 1)
        for j in range(start, end if amount > 0 else start):
            if times[j] >= since:
                met[count] = keys[j]
                count += sums[keys[j]] == 0
                sums[keys[j]] += amount
    reached, totals = met[:count].copy(), np.empty(count)
    for i in range(count):
        totals[i], sums[reached[i]] = sums[reached[i]], 0.0
    return reached, totals
