"""Who follows whom: a given graph, or one drawn with heavy tails, homophily and hubs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np
import pyarrow as pa
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import csr_array

from simgraph import progress
from simgraph.errors import InvalidInputError
from simgraph.generator.draws import (
    Floats,
    Ints,
    Urns,
    counts_with_total,
    is_among,
    rarities,
    starts_of,
)
from simgraph.generator.settings import GeneratorSettings

_DEGREE_TAIL = 1.6  # P(degree > k) falls as k to the minus this
_IN_COMMUNITY, _SAME_INTEREST = 0.7, 0.15  # of the draws; the rest go to anyone famous
_BLOCK_FOLLOWS = 1_000_000


@dataclass(frozen=True)
class FollowGraph:
    """A given follow graph, where `ids[source[i]]` follows `ids[target[i]]`. Ids are distinct."""

    ids: Sequence[str] | pa.Array
    source: NDArray[np.int32]
    target: NDArray[np.int32]

    def matrix(self) -> csr_array:
        """Build the adjacency matrix, with a row for each follower and no repeats or self-follows."""
        users, real = len(self.ids), self.source != self.target
        if not real.any():
            raise InvalidInputError("The follow graph has no follows. Give one that has, or none at all.")
        return csr_array((real[real], (self.source[real], self.target[real])), shape=(users, users))


def row_blocks(starts: Ints) -> Iterator[tuple[int, int]]:
    """Give ranges that cover all rows of a sparse matrix, each with about a million entries."""
    cuts = np.searchsorted(starts, np.arange(_BLOCK_FOLLOWS, starts[-1], _BLOCK_FOLLOWS))
    return pairwise(sorted({0, *cuts.tolist(), len(starts) - 1}))


def draw_follows(settings: GeneratorSettings, community: Ints, interest: Ints, rng: Generator) -> csr_array:
    """Draw an adjacency matrix with a row for each follower.

    `community` and `interest` give each user's own.
    """
    users = settings.users
    presence = rng.normal(size=users)  # those who follow many tend to have many followers
    follows, fame = (_degrees(settings, presence + rng.normal(size=users), rng) for _ in range(2))
    sampler = _FolloweeSampler(community, interest, fame)
    starts = starts_of(follows)
    targets = np.empty(settings.follows, np.int32)
    with progress.task("Choosing follows", settings.follows) as advance:
        for first, last in row_blocks(starts):
            targets[starts[first] : starts[last]] = _followees(first, follows[first:last], sampler, rng)
            advance(int(starts[last] - starts[first]))
    # With 64-bit row starts scipy would widen the targets too.
    starts = starts.astype(np.int32 if settings.follows < 2**31 else np.int64)
    return csr_array((np.ones(len(targets), bool), targets, starts), shape=(users, users))


def _degrees(settings: GeneratorSettings, merit: Floats, rng: Generator) -> Ints:
    shape = (1 / rarities(merit, rng) - 1) ** (1 / _DEGREE_TAIL)  # log-logistic
    return counts_with_total(lambda scale: scale * shape, len(merit), settings.follows, settings.follow_limit)


class _FolloweeSampler:
    """Where users find accounts to follow: in their community, through their interest, or by fame."""

    def __init__(self, community: Ints, interest: Ints, fame: Ints) -> None:
        self.users = len(fame)
        # A community can supply only so many followers: a hub gets the rest from everywhere.
        local_fame = np.minimum(fame, np.bincount(community)[community] / 2)
        wider_fame = fame - _IN_COMMUNITY * local_fame
        everyone = np.zeros_like(community)
        self._groups = (community, interest, everyone)
        self._urns = (
            Urns.of_groups(community, local_fame),
            Urns.of_groups(interest, local_fame),
            Urns.of_groups(everyone, wider_fame),
        )

    def draw(self, followers: Ints, rng: Generator) -> Ints:
        pool = np.digitize(rng.random(len(followers)), [_IN_COMMUNITY, _IN_COMMUNITY + _SAME_INTEREST])
        followees = np.empty_like(followers)
        for number, (group, urns) in enumerate(zip(self._groups, self._urns, strict=True)):
            here = np.flatnonzero(pool == number)
            followees[here] = urns.draw(group[followers[here]], rng)
        return followees


def _followees(first: int, wanted: Ints, sampler: _FolloweeSampler, rng: Generator) -> Ints:
    """Draw exactly `wanted[i]` distinct followees of user `first + i`, row after row."""
    users, missing = sampler.users, wanted.copy()
    rows = np.arange(first, first + len(wanted))
    pairs = rows * users + rows  # self-follows count as taken
    for attempt in count():
        if not missing.any():
            break
        followers = rows.repeat(missing)
        # Whoever still draws repeats has used up their pools, and takes anyone.
        followees = sampler.draw(followers, rng) if attempt < 6 else rng.integers(users, size=len(followers))
        drawn = np.sort(followers * users + followees)
        new = drawn[(np.diff(drawn, prepend=-1) > 0) & ~is_among(drawn, pairs)]
        pairs = np.insert(pairs, np.searchsorted(pairs, new), new)
        missing -= np.bincount(new // users - first, minlength=len(rows))
    followers, followees = np.divmod(pairs, users)
    return np.asarray(followees[followers != followees])
