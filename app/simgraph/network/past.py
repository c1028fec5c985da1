"""What is left of the posts that have gone out of memory: a bounded profile for each user."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simgraph.compiled import kernel
from simgraph.network import row_kernels
from simgraph.network.arrays import Edges, Flags, Floats, Longs, Numbers, grown
from simgraph.network.rows import END, START, Pattern, Rows

LATEST_SHARES = 50
# One more is kept than is read. It shows which shares tie at the cut, and those are all left out.
_PLACES = LATEST_SHARES + 1
_HOUR = 3_600


def horizon_at(expired: float, newest_surplus: float) -> float:
    """Give the time up to which posts leave memory: they must have `expired`, and not be among the newest.

    It is −∞ in a network that has no surplus of posts. Whole hours let processes agree on it.
    """
    return float(np.floor(min(expired, newest_surplus) / _HOUR) * _HOUR)


class OldShares(NamedTuple):
    """Shares in full, for the models that read all history. The posts have a numbering of their own."""

    shared: Rows  # user → (post, time)
    sharers: Rows  # post → (user, time)
    authors: Numbers  # by post

    @classmethod
    def of(cls, shared: Rows, authors: Numbers) -> OldShares:
        return cls(shared, shared.transposed(len(authors)), authors)


class OldActs(NamedTuple):
    """A few users' acts on the posts up to a horizon."""

    shares: list[Edges]  # for each of SHARES: users, authors and times
    posts: tuple[Numbers, Floats]  # as `Past.add_posts` takes them


class OldSharesMissingError(Exception):
    """A model has asked for all history, which must be loaded first."""


class Past:
    """Each user's acts on the posts up to `horizon`, in about 510 bytes a user.

    It has the authors of the user's latest shares, and the times of the first and the last act. None of that
    depends on the order in which the acts are added. The arrays go by user.
    """

    def __init__(self, users: int = 0, horizon: float = -math.inf) -> None:
        self.horizon = horizon
        self.whole: OldShares | None = None
        self.reads_of_whole = 0
        # Those whose past an event may have changed in a way that only the database can tell.
        self.outdated: set[int] = set()

        self.share_counts: Longs = np.zeros(0, np.int64)
        self.first_act: Floats = np.zeros(0)
        self.last_act: Floats = np.zeros(0)
        self.last_share: Floats = np.zeros(0)
        self.is_author: Flags = np.zeros(0, np.bool_)
        self._spans: Longs = np.zeros((0, 3), np.int64)
        self._authors: Numbers = np.zeros((0, _PLACES), np.int32)
        self._times: NDArray[np.float32] = np.zeros((0, _PLACES), np.float32)  # newest first
        self._is_public: Flags = np.zeros((0, _PLACES), np.bool_)
        self.reserve(users)

    def reserve(self, users: int) -> None:
        self.first_act = grown(self.first_act, users, np.inf)
        self.last_act = grown(self.last_act, users, -np.inf)
        self.last_share = grown(self.last_share, users, -np.inf)
        self.share_counts, self.is_author = grown(self.share_counts, users), grown(self.is_author, users)
        self._spans, self._authors = grown(self._spans, users), grown(self._authors, users)
        self._times, self._is_public = grown(self._times, users), grown(self._is_public, users)

    @property
    def authors(self) -> Pattern:
        """User → the author, or NOBODY, of each of the latest shares. Its rows are not sorted."""
        return Pattern(self._spans, self._authors.ravel())

    def shares_of(self, user: int) -> tuple[Numbers, NDArray[np.float32]]:
        """Give the authors and the times of a user's latest shares, newest first."""
        count = self._spans.item(user, END) - self._spans.item(user, START)
        return self._authors[user, :count], self._times[user, :count]

    def retweeted(self, users: Numbers) -> tuple[Numbers, Numbers]:
        """Give the user and the author for each of these users' latest shares that is public."""
        sharers, authors, is_public = row_kernels.entries(*self.authors, self._is_public.ravel(), users)
        return sharers[is_public > 0], authors[is_public > 0]

    def add_shares(self, users: Numbers, authors: Numbers, times: Floats, *, is_public: bool) -> None:
        """Add shares of one kind from parallel arrays."""
        rows = self._spans, self.share_counts, self._authors, self._times, self._is_public
        _insert(users, authors, times.astype(np.float32), is_public, *rows)
        self._date(users, times)
        np.maximum.at(self.last_share, users, times)

    def add_posts(self, authors: Numbers, times: Floats) -> None:
        """Add posts from parallel arrays. The time is NaN for one that was first seen in a share."""
        self.is_author[authors] = True
        self._date(authors, times)

    def clear(self, users: Numbers | int) -> None:
        self._spans[users], self.share_counts[users], self.is_author[users] = 0, 0, False
        self.first_act[users], self.last_act[users], self.last_share[users] = np.inf, -np.inf, -np.inf

    def _date(self, users: Numbers, times: Floats) -> None:
        np.fmin.at(self.first_act, users, times)
        np.fmax.at(self.last_act, users, times)


@kernel
def _insert(
    users: Numbers,
    new_authors: Numbers,
    new_times: NDArray[np.float32],
    are_public: bool,
    spans: Longs,
    counts: Longs,
    authors: Numbers,
    times: NDArray[np.float32],
    is_public: Flags,
) -> None:
    """Insert shares, given as three parallel arrays, into their users' rows in order of time.

    `counts` goes by user and `spans` is (users, 3). The last three are (users, _PLACES).
    """
    for i, user in enumerate(users):
        place = min(counts[user], _PLACES)
        counts[user] += 1
        while place and times[user, place - 1] < new_times[i]:
            if place < _PLACES:
                authors[user, place], times[user, place] = authors[user, place - 1], times[user, place - 1]
                is_public[user, place] = is_public[user, place - 1]
            place -= 1
        if place < _PLACES:
            authors[user, place], times[user, place] = new_authors[i], new_times[i]
            is_public[user, place] = are_public
        read = min(counts[user], _PLACES)
        while counts[user] >= _PLACES and read and times[user, read - 1] == times[user, -1]:
            read -= 1
        spans[user, START], spans[user, END] = user * _PLACES, user * _PLACES + read
