"""Names the accounts behind a recommendation."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.posts import MOST_REASONS, Reader
from simgraph.network.arrays import Floats, Numbers
from simgraph.network.row_kernels import place_of
from simgraph.network.rows import END, START, RowArrays, Rows


def accounts_behind(
    reader: Reader, posts: Numbers, accounts: Numbers, strengths: Floats, posts_of: Rows
) -> list[list[int]]:
    """For each post, the strongest of `accounts` that have it in their row of `posts_of`."""
    ordered = accounts[np.argsort(-strengths, kind="stable")]
    found = _first_holders(posts, ordered[reader.may_hear_of(ordered)], posts_of.arrays)
    return [row[1 : 1 + row[0]] for row in found.tolist()]


@kernel
def _first_holders(posts: Numbers, accounts: Numbers, posts_of: RowArrays) -> Numbers:
    """A row for each post: how many accounts follow, then the accounts."""
    spans, keys, _ = posts_of
    found = np.zeros((len(posts), 1 + MOST_REASONS), np.int32)
    for account in accounts:
        if spans[account, START] == spans[account, END]:
            continue
        for i in range(len(posts)):
            if found[i, 0] < MOST_REASONS and place_of(spans, keys, account, posts[i]) >= 0:
                found[i, 0] += 1
                found[i, found[i, 0]] = account
    return found
