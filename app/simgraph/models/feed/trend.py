"""How much each live post is being shared, by accounts that count."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.posts import Context, decayed_count
from simgraph.models.settings import TrendSettings
from simgraph.network.arrays import NO_NUMBERS, Floats, Numbers, grown, top_k
from simgraph.network.network import Network
from simgraph.network.rows import END, START, RowArrays

# An account's shares are counted up to here, so that each share of a busy one does not outdate all its posts.
_MOST_COUNTED = 16
# Multiples of this add up to the same in any order.
_GRAIN = 2.0**-32

# A post's row: its credited shares, decayed to the time of the last one at each half-life; then their
# plain sum, that time, whether it looks like a ring's post, and the key that picks the hottest.
SHARES, LAST, IS_RING, RANK = 3, 4, 5, 6


class AccountTrust:
    """Each user's count of shares, and the time of the oldest. `origin` is the oldest of all."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.since: Floats = np.empty(0)
        self.shares: Numbers = np.empty(0, np.int32)
        self.origin = np.inf
        self.revise(np.arange(len(network.users), dtype=np.int32))

    def revise(self, users: Numbers) -> Numbers:
        """Look at these users again, and return those whose record has changed."""
        shared, _ = self._network.share_index()
        self.since, self.shares = grown(self.since, shared.count, np.inf), grown(self.shares, shared.count)
        before, after = self.since[users], _oldest(users, shared.arrays)
        shares = np.minimum(shared.sizes(users), _MOST_COUNTED)
        changed = (before != after) | (shares != self.shares[users])
        self.since[users], self.shares[users] = after, shares
        if np.any((before != after) & (np.minimum(before, after) <= self.origin)):
            self.origin = float(self.since.min())
        return users.compress(changed)


@kernel
def _oldest(users: Numbers, shared: RowArrays) -> Floats:
    """Give the time of each user's oldest share, or infinity.

    The result is parallel to `users`. `shared` has the rows user → (post, time).
    """
    spans, _, times = shared
    oldest = np.empty(len(users))
    for k in range(len(users)):
        oldest[k] = np.inf
        for i in range(spans[users[k], START], spans[users[k], END]):
            oldest[k] = min(oldest[k], times[i])
    return oldest


class Trend:
    """The index of each live post's trend and of the hottest posts, in 56 bytes a post.

    A changed post is measured again from its shares, so the index never depends on the order of events.
    """

    def __init__(self, context: Context, settings: TrendSettings) -> None:
        self._network, self._window, self.settings = context.network, context.window, settings
        self._stale = context.network.changes.watch()
        self.trust = AccountTrust(context.network)
        self.rows: Floats = np.zeros((0, RANK + 1))
        self.hottest = NO_NUMBERS
        # Every live post whose rank reaches the bar: the hottest, and some to take their places.
        self._contenders, self._bar = NO_NUMBERS, np.inf
        self._measure(self._window.live_posts())

    def catch_up(self) -> None:
        """Measure again the posts whose shares, or whose sharers' trust, changed."""
        stale = self._stale
        if not (stale.users or stale.posts):
            return
        origin = self.trust.origin
        changed = self.trust.revise(_drained(stale.users))
        if self.trust.origin != origin:
            stale.posts.update(self._window.live_posts().tolist())
        elif len(changed):
            stale.posts.update(self._window.shared.entries(changed)[1].tolist())
        self._measure(_drained(stale.posts))

    def _measure(self, posts: Numbers) -> None:
        window, trust, settings, hottest = self._window, self.trust, self.settings, self.settings.hottest
        self.rows = grown(self.rows, len(self._network.at))
        ranks = self.rows[:, RANK]
        ranks[posts] = -np.inf
        unchanged = self._contenders[ranks[self._contenders] > -np.inf]
        posts = posts[window.is_live[posts]]
        accounts = trust.since, trust.shares, trust.origin, float(window.lifetime)
        credit = float(settings.vouches_for), float(settings.least_credit), float(settings.publication_credit)
        _measure(
            posts, window.sharers.arrays, self._network.at, *accounts, settings.half_lives, credit, self.rows
        )
        self._contenders = np.concatenate([unchanged, posts[ranks[posts] >= self._bar]])
        if len(self._contenders) < hottest and self._bar > -np.inf:
            self._contenders, self._bar = self.best(window.live_posts(), 2 * hottest)
        elif len(self._contenders) > 3 * hottest:
            self._contenders, self._bar = self.best(self._contenders, 2 * hottest)
        self.hottest, _ = self.best(self._contenders, hottest)

    def best(self, posts: Numbers, count: int) -> tuple[Numbers, float]:
        """Choose the `count` posts of highest rank, and give the rank that it takes."""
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
    half_lives: tuple[float, float, float],
    credit: tuple[float, float, float],
    rows: Floats,
) -> None:
    """Fill these posts' rows in `rows`, a (posts, RANK + 1) array. `since` and `share_counts` go by user.

    An account is new until it has shared for `probation`, or for half the age of a younger network.
    Each share of a new account that has k of them counts 1/k³: a ring loses by every post that it adds.

    `at` is indexed by post, and `sharers` has the rows post → (user, time).
    """
    spans, users, times = sharers
    vouches_for, least_credit, publication_credit = credit
    for post in posts:
        start, end, row, last = spans[post, START], spans[post, END], rows[post], at[post]
        established = new = 0.0
        for i in range(start, end):
            last = max(last, times[i])
            if times[i] - since[users[i]] >= min(probation, (times[i] - origin) / 2):
                established += 1
            else:
                new += np.rint(1 / share_counts[users[i]] ** 3 / _GRAIN) * _GRAIN
        count = end - start
        row[SHARES] = min(count, vouches_for * established + new + least_credit * np.sqrt(count))
        for k in range(3):
            row[k] = decayed_count(times[start:end], last, half_lives[k], _GRAIN) * (
                row[SHARES] / max(count, 1)
            )
        row[LAST], row[IS_RING] = last, count >= 3 and established == 0 and new < count / 4
        # The logarithm of the heat at time 0, whose order among posts holds as the clock moves.
        heat = row[1] + publication_credit * np.exp2((at[post] - last) / half_lives[1])
        row[RANK] = np.log2(heat * (0.01 if row[IS_RING] else 1.0) + 1e-9) + last / half_lives[1]
