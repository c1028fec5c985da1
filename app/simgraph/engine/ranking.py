"""Orders scored posts."""

from typing import NamedTuple

import numpy as np

from simgraph.models.posts import Context, Reader, Scored
from simgraph.network.arrays import Flags, Floats, Longs, Numbers, top_k


class Ranking(NamedTuple):
    """Posts and their scores, best first."""

    posts: Numbers
    scores: Floats

    def part(self, which: slice | Flags | Longs) -> "Ranking":
        return Ranking(self.posts[which], self.scores[which])


def rank(context: Context, reader: Reader, scored: Scored, depth: int, shuffle: int | None = None) -> Ranking:
    """The best `depth` posts that the reader may see.

    Ties go to the newer, the same in every process, or are shuffled by a random 64-bit number.
    """
    posts, scores = scored
    # Sums differ in their last digits with the order of their terms; that must not decide a tie.
    keys = scores.astype(np.float32)
    # The filter seldom removes much, so try it on the best few before paying for all.
    places = top_k(keys, depth + depth // 4 + 16)
    allowed = places[reader.may_see(posts[places])]
    if len(allowed) < depth and len(places) < len(posts):
        allowed = np.flatnonzero(reader.may_see(posts))
        allowed = allowed[top_k(keys[allowed], depth)]
    chosen = posts[allowed]
    fingerprints = context.window.fingerprints[chosen]
    ties = -context.network.at[chosen] if shuffle is None else fingerprints * np.uint64(shuffle | 1)
    order = np.lexsort((fingerprints, ties, -keys[allowed]))
    best = allowed[order[:depth]]
    return Ranking(posts[best], scores[best])
