"""How much each live post is being shared, by accounts that count."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.feed.default.seniority import Seniority
from simgraph.feed.model import Context
from simgraph.network.arrays import NO_NUMBERS, Floats, Numbers, grown
from simgraph.network.rows import END, START, RowArrays

HALF_LIVES = (900.0, 7_200.0, 43_200.0)
# A post's row: its shares decayed to the time of its last one at each half-life, then these.
SHARES, LAST, RANK = 3, 4, 5

# One established account that shares a post vouches for this many shares of it, its own included.
_VOUCHES_FOR = 4.0
# With no one to vouch for them, n new accounts count as this many times √n.
_UNVOUCHED = 0.05
# In choosing the hottest posts, being published counts as this much of a share.
_PUBLICATION = 0.05
_HOTTEST = 400


class Trend:
    """An index over the window, 48 bytes a post.

    A changed post is measured again from its shares, so the index never depends on the order of events.
    """

    def __init__(self, context: Context) -> None:
        self._network, self._window = context.network, context.window
        self._stale = context.network.changes.watch()
        self._seniority = Seniority(context.network)
        self.rows: Floats = np.zeros((0, RANK + 1))
        self.hottest = NO_NUMBERS
        # Every live post whose rank reaches the bar: the hottest, and some to take their places.
        self._contenders, self._bar = NO_NUMBERS, np.inf
        self._measure(self._window.live_posts())

    def catch_up(self) -> None:
        stale = self._stale
        if not (stale.users or stale.posts):
            return
        users, posts = _drained(stale.users), _drained(stale.posts)
        if self._network.deleted[posts].any():
            users = np.union1d(users, self._seniority.resting_on_deleted_posts())
        origin = self._seniority.origin
        changed = self._seniority.revise(users)
        if self._seniority.origin != origin:
            posts = np.union1d(posts, self._window.live_posts())
        elif len(changed):
            posts = np.union1d(posts, self._window.shared.entries(changed)[1])
        self._measure(posts)

    def _measure(self, posts: Numbers) -> None:
        window, seniority = self._window, self._seniority
        self.rows = grown(self.rows, len(self._network.at))
        ranks = self.rows[:, RANK]
        ranks[posts] = -np.inf
        unchanged = self._contenders[ranks[self._contenders] > -np.inf]
        posts = posts[window.is_live[posts]]
        since, origin = seniority.since, seniority.origin
        _measure(posts, window.sharers.arrays, self._network.at, since, origin, window.lifetime, self.rows)
        self._contenders = np.concatenate([unchanged, posts[ranks[posts] >= self._bar]])
        if len(self._contenders) < _HOTTEST and self._bar > -np.inf:
            self._contenders, self._bar = self._leaders(window.live_posts(), 2 * _HOTTEST)
        elif len(self._contenders) > 3 * _HOTTEST:
            self._contenders, self._bar = self._leaders(self._contenders, 2 * _HOTTEST)
        self.hottest, _ = self._leaders(self._contenders, _HOTTEST)

    def _leaders(self, posts: Numbers, count: int) -> tuple[Numbers, float]:
        if len(posts) <= count:
            return posts, -np.inf
        ranks = self.rows[posts, RANK]
        bar = np.partition(ranks, -count)[-count]
        return posts[ranks >= bar], float(bar)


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
    origin: float,
    probation: float,
    rows: Floats,
) -> None:
    """An account is new until it has shared for `probation`, or for half the age of a younger network."""
    spans, users, times = sharers
    for post in posts:
        row, last = rows[post], at[post]
        for i in range(spans[post, START], spans[post, END]):
            last = max(last, times[i])
        row[0] = row[1] = row[2] = established = 0.0
        for i in range(spans[post, START], spans[post, END]):
            established += times[i] - since[users[i]] >= min(probation, (times[i] - origin) / 2)
            for k in range(3):
                # Multiples of 2⁻³² add up to the same in any order.
                row[k] += np.rint(np.exp2(32 + (times[i] - last) / HALF_LIVES[k])) / 2.0**32
        count = max(spans[post, END] - spans[post, START], 1)
        credit = min(1.0, _VOUCHES_FOR * established / count + _UNVOUCHED / np.sqrt(count))
        for k in range(3):
            row[k] *= credit
        row[SHARES], row[LAST] = credit * (spans[post, END] - spans[post, START]), last
        # The logarithm of the heat at time 0: its order among posts holds as the clock moves.
        heat = row[2] + _PUBLICATION * np.exp2((at[post] - last) / HALF_LIVES[2])
        row[RANK] = np.log2(heat + 1e-9) + last / HALF_LIVES[2]
