"""The next-share protocol: just before a share, where does each model rank that post?"""

from dataclasses import dataclass

import numpy as np

from simgraph.evaluation.bands import BANDS, activity_before, bands_for
from simgraph.evaluation.bootstrap import interval, resampled_sums
from simgraph.evaluation.trial import ExperimentSettings, Json, Trial, ratio, reference_among
from simgraph.network.arrays import Flags, Floats, Longs
from simgraph.replay.history import History
from simgraph.replay.replay import DEPTH, METRICS, per_query, rank_in, sampled

PAGE = 10


@dataclass(frozen=True)
class Ranks:
    """Each query's rank and first page, by model. A rank is infinite beyond DEPTH or without a score."""

    ranks: dict[str, Floats]
    pages: dict[str, Longs]  # (queries, PAGE), filled up with -1

    def merit(self, model: str) -> float:
        """Give a model's mean reciprocal rank, which tuning maximises."""
        return float(np.mean(1 / self.ranks[model]))


class NextShare:
    """The next-share protocol, over a sample of the predictable shares from `start` on."""

    def __init__(self, history: History, settings: ExperimentSettings, start: float) -> None:
        self._history, self._settings = history, settings
        self.start = start
        predictable = history.predictable(self.start, np.inf, settings.lifetime)
        self.shares = sampled(predictable, settings.queries, settings.seed)
        self.cases = len(self.shares.times)
        activity = activity_before(history, self.start)[self.shares.users]
        self.bands = bands_for(activity, settings.users_per_band)
        self.band = self.bands.of(activity)

    def run(self, trial: Trial, description: str) -> Ranks:
        """Replay the test, asking every model just before each sampled share."""
        depths = dict.fromkeys(trial.models, DEPTH)
        pages = {name: np.full((self.cases, PAGE), -1) for name in depths}
        ranks = {name: np.full(self.cases, np.inf) for name in depths}
        for number, query in enumerate(trial.replay.queries(self.shares, description)):
            for name, posts in trial.rankings(query.post_filter, depths):
                pages[name][number, : len(posts)] = posts[:PAGE]
                ranks[name][number] = rank_in(posts, query.post)
        return Ranks(ranks, pages)

    def summary(self, result: Ranks) -> Json:
        """Give each model's metrics, intervals and differences, overall and by band."""
        reference = reference_among(result.ranks, "feed", "simgraph")
        models = self._figures(result, np.ones(self.cases, np.bool_), reference)
        bands = {}
        for number, (band, shares) in enumerate(self.bands.described().items()):
            members = self.band == number
            bands[band] = {"shares": shares, "queries": int(members.sum())}
            for name, figures in self._figures(result, members, reference).items():
                models[name].setdefault("bands", {})[band] = figures
        about = {"queries": self.cases, "banding": self.bands.kind, "bands": bands, "reference": reference}
        return {"models": models, **about}

    def columns(self, result: Ranks) -> Json:
        """Give the queries in the ids that users know, and each model's ranks."""
        network = self._history.network
        return {
            "user": network.users.named(self.shares.users),
            "post": network.posts.named(self.shares.posts),
            "time": self.shares.times.astype(np.int64),
            "band": np.array(BANDS)[self.band],
            **result.ranks,
        }

    def _figures(self, result: Ranks, which: Flags, reference: str) -> dict[str, Json]:
        if not which.any():
            return {}
        popularity = self._history.popularity[self.shares.posts[which]]
        # Users in order of their ids, so that the draws do not depend on how they were numbered.
        users = self._history.user_ranks[self.shares.users[which]]
        rows = [per_query(ranks[which]) for ranks in result.ranks.values()]
        columns = np.array([[*row, row[1] * popularity, np.ones(len(users))] for row in rows])
        draws = resampled_sums(users, np.concatenate(columns), self._settings.seed)
        sums = dict(zip(result.ranks, columns.sum(axis=2), strict=True))
        resampled = dict(zip(result.ranks, np.split(draws, len(rows)), strict=True))
        live = self._ever_live(self.shares.times[which])
        return {
            name: {
                **_estimates(sums[name], resampled[name]),
                "coverage": ratio(len(np.setdiff1d(result.pages[name][which], [-1])), live),
                "difference": _differences(
                    sums[name], sums[reference], resampled[name], resampled[reference]
                ),
            }
            for name in result.ranks
        }

    def _ever_live(self, times: Floats) -> int:
        """Count the posts that were live at any of these times."""
        history = self._history
        first = np.append(times, np.inf)[np.searchsorted(times, history.known, side="right")]
        born = np.fmax(history.known, history.network.at)
        return int(np.count_nonzero((first < np.inf) & (first < born + self._settings.lifetime)))


# The arrays below have a row for each of METRICS, then the shares of the posts hit, then the queries.
_HITS, _POPULARITY, _QUERIES = METRICS.index("hit@10"), -2, -1


def _estimates(sums: Floats, draws: Floats) -> Json:
    ratios = {metric: (row, _QUERIES) for row, metric in enumerate(METRICS)}
    ratios["popularity"] = (_POPULARITY, _HITS)
    return {
        **{metric: ratio(sums[above], sums[below]) for metric, (above, below) in ratios.items()},
        "intervals": {
            metric: interval(draws[above], draws[below]) for metric, (above, below) in ratios.items()
        },
    }


def _differences(sums: Floats, other_sums: Floats, draws: Floats, other_draws: Floats) -> Json:
    return {
        metric: {
            "mean": ratio(sums[row] - other_sums[row], sums[_QUERIES]),
            "interval": interval(draws[row] - other_draws[row], draws[_QUERIES]),
        }
        for row, metric in enumerate(METRICS)
    }
