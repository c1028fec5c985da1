"""What one model has recommended so far, under every daily limit at once."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.network.arrays import NO_NUMBERS, Flags, Longs, Numbers


class Ledger:
    """A post is recommended to a user once. Memory follows the live posts, since the rest cannot return."""

    def __init__(self, posts: int) -> None:
        # By user: posts, and for each a bit for every limit under which it was recommended.
        self._given: dict[int, tuple[Numbers, Longs]] = {}
        self._marks: Longs = np.zeros(posts, np.int64)

    def held(self, user: int) -> int:
        """A ranking must be this much deeper than the allowance, to be sure to reach new posts."""
        return len(self._given[user][0]) if user in self._given else 0

    def deal(self, user: int, ranked: Numbers, allowances: Longs, is_live: Flags) -> Flags:
        """A (ranked, limits) array: under each limit, the best posts not yet given, up to its allowance."""
        posts, bits = self._given.get(user, (NO_NUMBERS, self._marks[:0]))
        dealt, posts, bits = _deal(ranked, allowances, posts, bits, is_live, self._marks)
        self._given[user] = posts, bits
        return dealt


@kernel
def _deal(
    ranked: Numbers, allowances: Longs, posts: Numbers, bits: Longs, is_live: Flags, marks: Longs
) -> tuple[Flags, Numbers, Longs]:
    """`marks` goes by post; it is zero, and left so."""
    kept, count = np.empty(len(posts) + len(ranked), np.int32), 0
    for i in range(len(posts)):
        if is_live[posts[i]]:
            kept[count], marks[posts[i]] = posts[i], bits[i]
            count += 1
    dealt = np.zeros((len(ranked), len(allowances)), np.bool_)
    for limit in range(len(allowances)):
        left = allowances[limit]
        for i in range(len(ranked)):
            if left == 0:
                break
            if not marks[ranked[i]] >> limit & 1:
                kept[count] = ranked[i]
                count += marks[ranked[i]] == 0
                marks[ranked[i]] |= 1 << limit
                dealt[i, limit] = True
                left -= 1
    bits = np.empty(count, np.int64)
    for i in range(count):
        bits[i], marks[kept[i]] = marks[kept[i]], 0
    return dealt, kept[:count].copy(), bits
