"""Adds up evidence by post, for one reader at a time."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.feed.circles import Circle
from simgraph.network.arrays import Floats, Numbers, grown
from simgraph.network.rows import END, START, RowArrays, Rows

# Evidence of age a counts as 1 / (1 + a / scale)², at each of these scales in seconds.
SCALES = (600.0, 7_200.0, 172_800.0)


class Tally:
    """A row for each post met so far. The cost follows those posts, not the window."""

    def __init__(self, columns: int) -> None:
        self._places: Numbers = np.empty(0, np.int32)  # by post: its row, or -1
        self._posts: Numbers = np.empty(0, np.int32)
        self._table: Floats = np.empty((0, columns))
        self._count = 0

    @property
    def posts(self) -> Numbers:
        return self._posts[: self._count]

    @property
    def table(self) -> Floats:
        return self._table[: self._count]

    def restart(self, posts: int, live_posts: int) -> None:
        self._places[self.posts], self._count = -1, 0
        self._places = grown(self._places, posts, -1)
        self._posts, self._table = grown(self._posts, live_posts), grown(self._table, live_posts)

    def include(self, posts: Numbers) -> None:
        self._count = _include(posts, self._places, self._posts, self._table, self._count)

    def note(self, posts: Numbers, values: Floats, column: int) -> None:
        """Set one column for those of the posts that have a row."""
        _note(posts, values, column, self._places, self._table)

    def add(self, circle: Circle, posts_of: Rows, now: float, column: int) -> None:
        """Add each account's weight to the posts in its row: a column for each of SCALES."""
        if len(circle.accounts):
            self._count = _add(
                *circle,
                posts_of.arrays,
                float(now),
                column,
                self._places,
                self._posts,
                self._table,
                self._count,
            )


@kernel
def _include(new: Numbers, places: Numbers, posts: Numbers, table: Floats, count: int) -> int:
    for post in new:
        if places[post] < 0:
            places[post], posts[count] = count, post
            for k in range(table.shape[1]):
                table[count, k] = 0.0
            count += 1
    return count


@kernel
def _note(posts: Numbers, values: Floats, column: int, places: Numbers, table: Floats) -> None:
    for i in range(len(posts)):
        if places[posts[i]] >= 0:
            table[places[posts[i]], column] = values[i]


@kernel
def _add(
    accounts: Numbers,
    weights: Floats,
    posts_of: RowArrays,
    now: float,
    column: int,
    places: Numbers,
    posts: Numbers,
    table: Floats,
    count: int,
) -> int:
    spans, keys, times = posts_of
    for i in range(len(accounts)):
        start, end = spans[accounts[i], START], spans[accounts[i], END]
        count = _include(keys[start:end], places, posts, table, count)
        for j in range(start, end):
            place, age = places[keys[j]], max(now - times[j], 0.0)
            for k in range(3):
                table[place, column + k] += weights[i] * (SCALES[k] / (SCALES[k] + age)) ** 2
    return count
