"""Planted answers for every figure of the paper's protocol, and for the update strategies."""

import numpy as np
import pytest
from pydantic import ValidationError

from replay.histories import DAY, HOUR, history_of, random_tables
from simgraph.evaluation.daily import LIMITS, Ledger
from simgraph.evaluation.posts import compare
from simgraph.evaluation.settings import PostsSettings, StrategiesSettings
from simgraph.evaluation.strategies import compare_strategies

START = 1000


class ForAnn:
    def __init__(self, *posts):
        self.posts = posts

    def score(self, user, now):
        return {post: -place for place, post in enumerate(self.posts)} if user == "ann" else {}


@pytest.fixture(scope="module")
def summary():
    """Two days, so twelve rounds. With 1 a day, rounds 0 and 6 give a post; with 5, rounds 0 to 4 do."""
    before = [(user, f"old{n}", n) for n in range(20) for user in ("bob", "cy")]
    before += [("ann", "old0", 30), ("bob", "a", 31), ("bob", "b", 32), ("cy", "b", 33), ("bob", "c", 34)]
    before += [("bob", "once", 35)]
    test = [("zed", "old1", START), ("ann", "a", START + HOUR), ("ann", "b", START + 6 * HOUR)]
    test += [("cy", "c", START + DAY), ("ann", "c", START + 2 * DAY - 1)]
    models = {"keen": ForAnn("a", "b", "once", "c"), "narrow": ForAnn("c"), "late": ForAnn("once", "a")}
    settings = PostsSettings(protocol="paper", models=())
    return compare(history_of(retweets=before + test), settings, models).summary


def at(summary, model, k):
    return {figure: curve[LIMITS.index(k)] for figure, curve in summary["models"][model]["by_k"].items()}


def test_the_test_holds_the_drawn_users_shares_of_posts_shared_twice(summary):
    assert [summary[key] for key in ("users", "test_shares", "rounds", "round_hours")] == [3, 4, 12, 4]


def test_every_figure(summary):
    assert at(summary, "keen", 5) == pytest.approx(
        {
            "hits": 3,
            "hits_low": 3,
            "hits_moderate": 0,
            "hits_intensive": 0,
            "capacity": 4 / (3 * 2),
            "precision": 3 / 4,
            "recall": 3 / 4,
            "f1": 3 / 4,
            "popularity": (2 + 3 + 3) / 3,
            "overlap": 1,
            "advance_seconds": (HOUR + 2 * HOUR + 36 * HOUR - 1) / 3,
        }
    )
    assert summary["models"]["keen"]["hits"] == at(summary, "keen", 30)["hits"]


def test_a_recommendation_after_the_share_is_no_hit(summary):
    assert [at(summary, "late", k)["hits"] for k in (1, 5, 10)] == [0, 0, 1]
    assert at(summary, "keen", 1)["hits"] == summary["models"]["keen"]["hit@1"] * 4 == 1


def test_overlap_is_the_part_of_a_models_hits_that_the_reference_has(summary):
    assert [at(summary, "narrow", k)["overlap"] for k in (1, 5)] == [0, 1]


def test_the_ledger_equals_a_set_for_each_limit():
    rng, ledger = np.random.default_rng(0), Ledger(30)
    given, is_live = [set(), set(), set()], np.ones(30, bool)
    for expired in range(12):
        is_live[expired] = False
        ranked, allowances = (
            rng.permutation(np.flatnonzero(is_live)).astype(np.int32),
            rng.integers(4, size=3),
        )
        dealt = ledger.deal(7, ranked, allowances, is_live)
        for limit, posts in enumerate(given):
            expected = [post for post in ranked if post not in posts][: allowances[limit]]
            assert ranked[dealt[:, limit]].tolist() == expected
            posts.update(expected)
        assert ledger.held(7) == sum(is_live[post] for post in set.union(*given))


def test_only_a_strategy_that_finds_new_neighbours_foresees_their_shares():
    """Ann and Bob first share a same post between 90% and 95%. After that she shares what he does."""
    early = [(user, f"p{n}", n) for n in range(90) for user in ("cy", "dee")]
    between = [(user, f"q{n}", 100 + n) for n in range(5) for user in ("ann", "bob")]
    late = [
        (user, f"r{n}", 4 * DAY + n * DAY + lag)
        for n in range(5)
        for user, lag in (("bob", 0), ("ann", 9 * HOUR))
    ]
    found = compare_strategies(history_of(retweets=early + between + late), StrategiesSettings())[
        "strategies"
    ]
    assert {name: (run["hits"], run["hit@1"], run["edges"]) for name, run in found.items()} == {
        "scratch": (5, 1, 4),
        "crossfold": (5, 1, 4),
        "update": (0, 0, 2),
        "keep": (0, 0, 2),
    }


def test_each_sweep_changes_what_it_should():
    sweeps = {"tau": (0, 1), "max_neighbors": (1, 5), "beta": (0, 0.5), "delta_seconds": (0, 1e9)}
    settings = StrategiesSettings(sweeps=sweeps, users_per_band=2)
    found = compare_strategies(history_of(**random_tables(0)), settings)["sweeps"]
    assert found["tau"][0]["edges"] > found["tau"][1]["edges"] == 0
    assert found["max_neighbors"][0]["edges"] < found["max_neighbors"][1]["edges"]
    assert found["beta"][0]["stored_scores"] > found["beta"][1]["stored_scores"]
    assert found["delta_seconds"][0]["stored_scores"] > found["delta_seconds"][1]["stored_scores"]


@pytest.mark.parametrize("sweeps", [{"tau": (2,)}, {"max_neighbors": (1.5,)}, {"beta": ()}, {"colour": (1,)}])
def test_a_wrong_sweep_is_refused_at_once(sweeps):
    with pytest.raises(ValidationError):
        StrategiesSettings(sweeps=sweeps)
