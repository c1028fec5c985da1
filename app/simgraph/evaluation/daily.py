"""The paper's protocol: k recommendations a day, and a hit when one comes before the user's share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from simgraph import progress
from simgraph.compiled import kernel
from simgraph.evaluation.bands import BANDS, activity_before, bands_for
from simgraph.evaluation.trial import ExperimentSettings, Json, Trial, ratio, reference_among
from simgraph.network.arrays import NO_NUMBERS, Flags, Floats, Longs, Numbers
from simgraph.network.rows import Rows
from simgraph.replay.history import History
from simgraph.units import DAY


class Ledger:
    """The posts that each user has been recommended, so that none is recommended twice.

    Memory follows the live posts, since the rest cannot return.
    """

    def __init__(self, posts: int) -> None:
        # By user: posts, and for each a bit for every limit under which it was recommended.
        self._given: dict[int, tuple[Numbers, Longs]] = {}
        self._marks: Longs = np.zeros(posts, np.int64)

    def held(self, user: int) -> int:
        """Count the posts remembered for a user.

        A ranking must be this much deeper than the allowance, to be sure to reach new posts.
        """
        return len(self._given[user][0]) if user in self._given else 0

    def deal(self, user: int, ranked: Numbers, allowances: Longs, is_live: Flags) -> Flags:
        """Recommend under each limit the best posts not yet given, up to its allowance.

        The result flags them in a (ranked, limits) array.
        """
        posts, bits = self._given.get(user, (NO_NUMBERS, self._marks[:0]))
        dealt, posts, bits = _deal(ranked, allowances, posts, bits, is_live, self._marks)
        self._given[user] = posts, bits
        return dealt


@kernel
def _deal(
    ranked: Numbers, allowances: Longs, posts: Numbers, bits: Longs, is_live: Flags, marks: Longs
) -> tuple[Flags, Numbers, Longs]:
    """Give the (ranked, limits) flags of `Ledger.deal`, and the user's new `posts` and `bits`.

    `allowances` is (limits,), and `bits` is parallel to `posts`. `is_live` and `marks` are indexed by post;
    `marks` is zero, and left so.
    """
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


LIMITS = (1, 5, 10, 15, 20, 30, 50, 100, 200)
HEADLINE = 30

_LONGEST_PAUSE = 4 * 3600
_FEWEST_ROUNDS = 12


@dataclass(frozen=True)
class Hits:
    """The results of a daily run by model, with a column for each limit."""

    advance: dict[str, Floats]  # a row for each test share: seconds since it was recommended, or NaN
    given: dict[str, Longs]  # a row for each band: how many recommendations were made

    def merit(self, model: str) -> float:
        """Count a model's hits, which tuning maximises."""
        return float(np.count_nonzero(~np.isnan(self.advance[model])))


class Daily:
    """The paper's protocol, which serves users in rounds and spreads the day's k evenly over them.

    Only posts with two shares or more count, for the split and for hits. Models still see every post, since
    taking the others away would tell them which posts will be shared again.
    """

    users: Numbers
    _band: Longs  # by user; -1 for one who was not drawn

    def __init__(
        self, history: History, settings: ExperimentSettings, split: float, limits: tuple[int, ...] = LIMITS
    ) -> None:
        self._history, self._limits = history, limits
        counted = history.shares.part(history.popularity[history.shares.posts] >= 2)
        self.start = counted.moment_at(split) if len(counted.times) else history.moment_at(split)
        self._draw_users(activity_before(history, self.start), settings)
        is_own = history.network.author[counted.posts] == counted.users
        self.shares = counted.part((counted.times >= self.start) & (self._band[counted.users] >= 0) & ~is_own)
        self.cases = len(self.shares.times)
        self._places = Rows.of(len(self._band), self.shares.users, self.shares.posts, np.arange(self.cases))
        span = history.shares.times[-1] + 1 - self.start
        self._pause = min(_LONGEST_PAUSE, math.ceil(span / _FEWEST_ROUNDS))
        self._rounds = math.ceil(span / self._pause)

    def serving_only_sharers(self) -> Self:
        """Drop the users without a test share, who can have no hit, to save time."""
        self.users = self.users[np.isin(self.users, self.shares.users)]
        return self

    def run(self, trial: Trial, description: str) -> Hits:
        """Replay the test, serving every drawn user in each round."""
        hits = Hits(
            {name: np.full((self.cases, len(self._limits)), np.nan) for name in trial.models},
            {name: np.zeros((len(BANDS), len(self._limits)), np.int64) for name in trial.models},
        )
        ledgers = {name: Ledger(len(self._history.network.at)) for name in trial.models}
        with progress.task(description, self._rounds * len(self.users)) as advance:
            for moment, allowances in self._schedule():
                trial.replay.run_to(moment)
                for user in self.users.tolist():
                    if allowances.any():
                        self._serve(trial, user, allowances, ledgers, hits)
                    advance(1)
        return hits

    def summary(self, hits: Hits) -> Json:
        reference = reference_among(hits.advance, "simgraph")
        members = np.bincount(self._band[self.users], minlength=len(BANDS)).tolist()
        described = zip(self.bands.described().items(), members, strict=True)
        return {
            "models": {name: self._figures(hits, name, reference) for name in hits.advance},
            "k": list(self._limits),
            "users": len(self.users),
            "test_shares": self.cases,
            "rounds": self._rounds,
            "round_hours": self._pause / 3600,
            "banding": self.bands.kind,
            "bands": {band: {"shares": shares, "users": count} for (band, shares), count in described},
            "reference": reference,
        }

    def _draw_users(self, activity: Longs, settings: ExperimentSettings) -> None:
        active = np.flatnonzero(activity)
        active = active[np.argsort(self._history.user_ranks[active])]
        self.bands = bands_for(activity[active], settings.users_per_band)
        band, rng = self.bands.of(activity[active]), np.random.default_rng(settings.seed)
        drawn = [rng.permutation(active[band == n])[: settings.users_per_band] for n in range(len(BANDS))]
        self.users = np.concatenate(drawn).astype(np.int32)
        self._band = np.full(len(activity), -1)
        self._band[self.users] = self.bands.of(activity[self.users])

    def _schedule(self) -> Iterator[tuple[float, Longs]]:
        """Yield each round's time, and how many posts it may recommend under each limit."""
        elapsed = np.arange(self._rounds + 1) * self._pause
        allowed = -(-np.outer(elapsed, self._limits) // DAY)
        return zip((self.start + elapsed[:-1]).tolist(), np.diff(allowed, axis=0), strict=True)

    def _serve(
        self, trial: Trial, user: int, allowances: Longs, ledgers: dict[str, Ledger], hits: Hits
    ) -> None:
        window, most = trial.replay.state.window, int(allowances.max())
        depths = {name: most + ledger.held(user) for name, ledger in ledgers.items()}
        for name, posts in trial.rankings(trial.replay.engine.filter_for(user), depths):
            dealt = ledgers[name].deal(user, posts, allowances, window.is_live)
            hits.given[name][self._band[user]] += dealt.sum(axis=0)
            # The filter has removed what the user shared before now, so these shares are yet to come.
            for i in np.flatnonzero(self._places.has(user, posts)).tolist():
                share = int(self._places.get(user, posts[i]) or 0)
                hits.advance[name][share, dealt[i]] = self.shares.times[share] - window.now

    def _figures(self, hits: Hits, name: str, reference: str) -> Json:
        is_hit, given = ~np.isnan(hits.advance[name]), hits.given[name].sum(axis=0)
        counts, band = is_hit.sum(axis=0), self._band[self.shares.users]
        allowed = len(self.users) * sum(allowances for _, allowances in self._schedule())
        curves = {
            "hits": counts.tolist(),
            # Not by elapsed days: a part of a day rounds its allowance up, which would exceed k.
            "capacity": (given / allowed * self._limits).tolist(),
            "precision": list(map(ratio, counts, given, strict=True)),
            "recall": (counts / self.cases).tolist(),
            "f1": (2 * counts / (given + self.cases)).tolist(),
            "popularity": list(
                map(ratio, self._history.popularity[self.shares.posts] @ is_hit, counts, strict=True)
            ),
            "overlap": list(
                map(ratio, (is_hit & ~np.isnan(hits.advance[reference])).sum(axis=0), counts, strict=True)
            ),
            "advance_seconds": list(map(ratio, np.nansum(hits.advance[name], axis=0), counts, strict=True)),
            **{f"hits_{label}": is_hit[band == n].sum(axis=0).tolist() for n, label in enumerate(BANDS)},
        }
        recall = dict(zip(self._limits, curves["recall"], strict=True))
        return {
            **{f"hit@{k}": recall[k] for k in (1, 10, 30)},
            **{figure: curve[self._limits.index(HEADLINE)] for figure, curve in curves.items()},
            "by_k": curves,
        }
