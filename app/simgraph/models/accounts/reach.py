"""The paper's candidates: the accounts within three hops."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import Seeker
from simgraph.models.accounts.sparse import Sparse
from simgraph.network.arrays import Flags, Numbers
from simgraph.network.rows import END, START, RowArrays

# How many of the best accounts are checked. Each check may read all of an account's followers.
_MOST_CHECKED = 3_000


def within_three_hops(graph: Graph, seeker: Seeker, scored: Sparse, depth: int) -> Sparse:
    """The best `depth` of them that pass the filter."""
    best = seeker.best(scored, _MOST_CHECKED)
    best = best.where(np.argsort(-best.values))
    is_near = np.zeros(graph.ties.rows.count, np.bool_)
    is_near[seeker.ties.keys] = is_near[graph.ties.rows.entries(seeker.ties.keys)[1]] = True
    return best.where(_one_hop_on(best.keys, is_near, graph.ties.columns.arrays, depth))


@kernel
def _one_hop_on(accounts: Numbers, is_near: Flags, followers: RowArrays, most: int) -> Flags:
    """The first `most` accounts that are near, or that someone near is tied to."""
    spans, keys, _ = followers
    found = np.zeros(len(accounts), np.bool_)
    for i in range(len(accounts)):
        found[i] = is_near[accounts[i]]
        j = spans[accounts[i], START]
        while not found[i] and j < spans[accounts[i], END]:
            found[i], j = is_near[keys[j]], j + 1
        most -= found[i]
        if most == 0:
            break
    return found
