"""Team-draft interleaving, in which only the picks that two rankings disagree on earn credit.

In each round both arms pick their best post that has no place yet, and a coin says whose comes first. A post
that both pick, and whatever follows the end of one ranking, is credited to neither. So each credited post has
a rival beside it, and readers who only favour high places prefer neither arm.
"""

import numpy as np
from numpy.typing import NDArray

from simgraph.compiled import kernel
from simgraph.engine.page_rules import is_under_cap
from simgraph.network.arrays import Flags, Longs, Numbers
from simgraph.network.network import NOBODY

# A post's team is the arm that placed it, plus UNCONTESTED if that arm earns no credit for it.
Teams = NDArray[np.uint8]
UNCONTESTED = 2


@kernel
def team_draft(
    control: Numbers, treatment: Numbers, coins: Flags, authors: Numbers, most: int
) -> tuple[Longs, Teams]:
    """Merge two rankings into at most one place for each coin, with no author in over `most` of any ten.

    `authors` is parallel to the two rankings laid end to end. Return each place's index there, and its team.
    """
    posts = np.concatenate((control, treatment))
    heads, ends = np.array([0, len(control)]), (len(control), len(posts))
    picks, teams = np.empty(len(coins) + 1, np.int64), np.empty(len(coins) + 1, np.uint8)
    placed, count = set(posts[:0]), 0

    def best_of(arm: int, place: int) -> int:
        """Find the arm's best post for a place, or -1. It breaks the cap only if it has no other."""
        while heads[arm] < ends[arm] and posts[heads[arm]] in placed:
            heads[arm] += 1
        for i in range(heads[arm], ends[arm]):
            if posts[i] not in placed and (
                authors[i] == NOBODY or is_under_cap(authors, picks, place, authors[i], most)
            ):
                return i
        return heads[arm] if heads[arm] < ends[arm] else -1

    for coin in coins:
        best = best_of(0, count), best_of(1, count)
        first = int(coin) if best[int(coin)] >= 0 else 1 - int(coin)
        pick, rival = best[first], best[1 - first]
        if count >= len(coins) or pick < 0:
            break
        is_contested = rival >= 0 and posts[pick] != posts[rival]
        picks[count], teams[count] = pick, first if is_contested else first + UNCONTESTED
        placed.add(posts[pick])
        count += 1
        if is_contested:  # the rival is sought again, since the first pick may have filled its author's cap
            picks[count], teams[count] = best_of(1 - first, count), 1 - first
            placed.add(posts[picks[count]])
            count += 1
    count = min(count, len(coins))
    return picks[:count], teams[:count]
