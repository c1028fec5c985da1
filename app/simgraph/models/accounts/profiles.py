"""Each user as a sparse vector, of ties or of subjects, and the facts beyond the network that make them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.accounts.sparse import BUDGET, Sparse, hop, row_of
from simgraph.network.arrays import NO_FLOATS, NO_NUMBERS, Flags, Floats, Numbers, grown
from simgraph.network.rows import END, START, RowArrays, Rows


class Entries(NamedTuple):
    """A sparse matrix with a row for each user, as parallel arrays. Values are positive."""

    users: Numbers = NO_NUMBERS
    keys: Numbers = NO_NUMBERS
    values: Floats = NO_FLOATS

    def where(self, which: Flags) -> Entries:
        return Entries(self.users[which], self.keys[which], self.values[which])

    def summed(self) -> Entries:
        """Add up repeated pairs, and sort by user and key."""
        pairs = self.users.astype(np.int64) << 32 | self.keys
        # A stable sort merges runs that are in order already, as each kind of tie is.
        order = np.argsort(pairs, kind="stable")
        (firsts,) = np.diff(pairs[order], prepend=-1).nonzero()
        sums = np.add.reduceat(self.values[order], firsts, dtype=np.float64)
        return Entries(self.users[order[firsts]], self.keys[order[firsts]], sums)

    @classmethod
    def joined(cls, *parts: Entries) -> Entries:
        return cls._make(map(np.concatenate, zip(cls(), *parts, strict=True)))


class Profiles:
    """A matrix that can be read by row and by column, and changed a row at a time."""

    def __init__(self, blocks: Sequence[Entries], users: int, width: int) -> None:
        """All the entries of a user come in one block, and no pair comes twice."""
        self.first_entries = sum(len(block.users) for block in blocks)
        self.rows = Rows.of_blocks(users, self.first_entries, blocks)
        self.columns = self.rows.transposed(width)
        self.first_users = max(int(np.count_nonzero(self.rows.sizes())), 1)  # who had a profile at the start
        self.sums, self.norms = _sums_and_norms(self.rows.arrays)
        # A server, whose rows change while a thread fits a model, has this done on its event loop.
        self.collect: Callable[[Iterator[Entries]], list[Entries]] = list

    def snapshot(self) -> Any:
        """Copy the matrix into SciPy's form."""
        from scipy.sparse import csr_matrix

        users, keys, values = Entries.joined(*self.collect(self._copies()))
        return csr_matrix(
            (values.astype(np.float32), (users, keys)), shape=(self.rows.count, self.columns.count)
        )

    def _copies(self) -> Iterator[Entries]:
        for block in self.rows.blocks():
            yield Entries(*self.rows.entries(np.arange(block.start, block.stop)))

    def of(self, user: int) -> Sparse:
        return row_of(self.rows, user)

    def forward(self, users: Sparse, budget: int = BUDGET) -> Sparse:
        """Give the weighted sum of these users' profiles."""
        return hop(users, self.rows, self.columns.count, budget=budget)

    def back(self, profile: Sparse, budget: int = BUDGET, *, overlap: bool = False) -> Sparse:
        """Give each user's product with this profile."""
        return hop(profile, self.columns, self.rows.count, overlap=overlap, budget=budget)

    def reserve(self, users: int, width: int = 0) -> None:
        self.rows.reserve(users)
        self.columns.reserve(width)
        self.sums, self.norms = grown(self.sums, self.rows.count), grown(self.norms, self.rows.count)

    def replace(self, user: int, profile: Sparse) -> None:
        old = self.of(user)
        for key in old.keys[profile.at(old.keys) == 0].tolist():
            self.rows.remove(user, key)
            self.columns.remove(key, user)
        changed = profile.where(old.at(profile.keys) != profile.values)
        for key, value in zip(changed.keys.tolist(), changed.values.tolist(), strict=True):
            self.rows.put(user, key, value)
            self.columns.put(key, user, value)
        self.sums[user], self.norms[user] = profile.values.sum(), np.linalg.norm(profile.values)

    def drop_key(self, key: int) -> None:
        """Remove one key from every user's profile."""
        users, values = row_of(self.columns, key)
        self.rows.remove_column(users, key)
        self.columns.clear(key)
        self.sums[users] -= values
        self.norms[users] = np.sqrt((self.norms[users] ** 2 - values**2).clip(0))


@kernel
def _sums_and_norms(rows: RowArrays) -> tuple[Floats, Floats]:
    """Give the sum and the Euclidean length of each row's values."""
    spans, _, values = rows
    sums, squares = np.zeros(len(spans)), np.zeros(len(spans))
    for row in range(len(spans)):
        for value in values[spans[row, START] : spans[row, END]]:
            sums[row] += value
            squares[row] += value**2
    return sums, np.sqrt(squares)


@dataclass(frozen=True)
class Subjects:
    """How much each user writes about each subject. Keys index `names`; a pair may be repeated."""

    entries: Entries = field(default_factory=Entries)
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Facts:
    """What who-to-follow reads beyond the network's own arrays."""

    replies: Entries = field(default_factory=Entries)  # user → an author whom they answered
    weights: Entries = field(default_factory=Entries)  # follower → followee, for follows that have a weight
    hashtags: Subjects = field(default_factory=Subjects)
    topics: Subjects = field(default_factory=Subjects)
