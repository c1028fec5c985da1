"""How much each live post is being shared, by accounts that count."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.feed.standing import Standing
from simgraph.models.posts import Context
from simgraph.network.arrays import NO_NUMBERS, Floats, Numbers, grown, top_k
from simgraph.network.rows import END, START, RowArrays

HALF_LIVES = (180.0, 3_600.0, 43_200.0)
# A post's row: its credited shares, decayed to the time of the last one at each half-life; then their
# plain sum, that time, whether it looks like a ring's post, and the key that picks the hottest.
SHARES, LAST, DOUBTFUL, RANK = 3, 4, 5, 6

# One established account that shares a post vouches for this many shares of it, its own included.
_VOUCHES_FOR = 4.0
# n shares are always credited this much times √n, so that a network of new accounts has trends too.
_LEAST_CREDIT = 0.05
# In choosing the hottest posts, being published counts as this much of a share.
_PUBLICATION = 0.5
_HOTTEST = 400


class Trend:
    """An index over the window, 56 bytes a post.

    A changed post is measured again from its shares, so the index never depends on the order of events.
    """

    def __init__(self, context: Context) -> None:
        self._network, self._window = context.network, context.window
        self._stale = context.network.changes.watch()
        self.standing = Standing(context.network)
        self.rows: Floats = np.zeros((0, RANK + 1))
        self.hottest = NO_NUMBERS
        # Every live post whose rank reaches the bar: the hottest, and some to take their places.
        self._contenders, self._bar = NO_NUMBERS, np.inf
        self._measure(self._window.live_posts())

    def catch_up(self) -> None:
        stale = self._stale
        if not (stale.users or stale.posts):
            return
        origin = self.standing.origin
        changed = self.standing.revise(_drained(stale.users))
        if self.standing.origin != origin:
            stale.posts.update(self._window.live_posts().tolist())
        elif len(changed):
            stale.posts.update(self._window.shared.entries(changed)[1].tolist())
        self._measure(_drained(stale.posts))

    def _measure(self, posts: Numbers) -> None:
        window, standing = self._window, self.standing
        self.rows = grown(self.rows, len(self._network.at))
        ranks = self.rows[:, RANK]
        ranks[posts] = -np.inf
        unchanged = self._contenders[ranks[self._contenders] > -np.inf]
        posts = posts[window.is_live[posts]]
        accounts = standing.since, standing.shares, standing.origin, float(window.lifetime)
        _measure(posts, window.sharers.arrays, self._network.at, *accounts, self.rows)
        self._contenders = np.concatenate([unchanged, posts[ranks[posts] >= self._bar]])
        if len(self._contenders) < _HOTTEST and self._bar > -np.inf:
            self._contenders, self._bar = self.best(window.live_posts(), 2 * _HOTTEST)
        elif len(self._contenders) > 3 * _HOTTEST:
            self._contenders, self._bar = self.best(self._contenders, 2 * _HOTTEST)
        self.hottest, _ = self.best(self._contenders, _HOTTEST)

    def best(self, posts: Numbers, count: int) -> tuple[Numbers, float]:
        """The `count` of highest rank with all that tie, and the rank that it takes."""
        if len(posts) <= count:
            return posts, -np.inf
        ranks = self.rows[posts, RANK]
        best = top_k(ranks, count)
        return posts[best], float(ranks[best].min())


def _drained(numbers: set[int]) -> Numbers:
    array = np.fromiter(numbers, np.int32, len(numbers))
    numbers.clear()
    return array


@kernel
def _measure(
    posts: Numbers,
    sharers: RowArrays,
    at: Floats,
    since: Floats,
    share_counts: Numbers,
    origin: float,
    probation: float,
    rows: Floats,
) -> None:
    """An account is new until it has shared for `probation`, or for half the age of a younger network.

    Each share of a new account that has k of them counts 1/k³: a ring loses by every post that it adds.
    """
    spans, users, times = sharers
    for post in posts:
        start, end, row, last = spans[post, START], spans[post, END], rows[post], at[post]
        for i in range(start, end):
            last = max(last, times[i])
        row[0] = row[1] = row[2] = established = new = 0.0
        for i in range(start, end):
            if times[i] - since[users[i]] >= min(probation, (times[i] - origin) / 2):
                established += 1
            else:
                new += _summable(1 / share_counts[users[i]] ** 3)
            for k in range(3):
                row[k] += _summable(np.exp2((times[i] - last) / HALF_LIVES[k]))
        count = end - start
        row[SHARES] = min(count, _VOUCHES_FOR * established + new + _LEAST_CREDIT * np.sqrt(count))
        for k in range(3):
            row[k] *= row[SHARES] / max(count, 1)
        row[LAST], row[DOUBTFUL] = last, count >= 3 and established == 0 and new < count / 4
        # The logarithm of the heat at time 0, whose order among posts holds as the clock moves.
        heat = row[1] + _PUBLICATION * np.exp2((at[post] - last) / HALF_LIVES[1])
        row[RANK] = np.log2(heat * (0.01 if row[DOUBTFUL] else 1.0) + 1e-9) + last / HALF_LIVES[1]


@kernel
def _summable(amount: float) -> float:
    """Multiples of 2⁻³² add up to the same in any order."""
    return float(np.rint(amount * 2.0**32) / 2.0**32)
