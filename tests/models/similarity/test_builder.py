import math
import random

import pytest

import slow
from graphs import pairs_of, rows_of
from simgraph.models.similarity import user_sets
from simgraph.models.similarity.builder import NativeBuilder
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.network.ids import Ids


def build(shares, follows, old, strategy="scratch", **settings):
    users = Ids(sorted({user for user, _ in shares}.union(*follows, *old), reverse=True))
    shared, following = rows_of(shares, users, Ids()), rows_of(follows, users, users)
    builder = NativeBuilder(shared.pattern, following.pattern, users.ranks(), SimilaritySettings(**settings))
    return pairs_of(builder.build(strategy, rows_of(old, users, users)), users, users)


def test_the_measure_is_the_papers():
    shares = {("a", "x"), ("a", "y"), ("b", "x"), ("b", "z"), ("c", "x")}
    edges = build(shares, {("a", "m"), ("m", "b"), ("b", "c")}, {}, candidates="follows")
    # c is three hops from a, and nobody follows a.
    assert edges == pytest.approx({("a", "b"): 1 / math.log(4) / 3, ("b", "c"): 1 / math.log(4) / 2})


@pytest.mark.parametrize("strategy", ["scratch", "crossfold", "update", "keep"])
@pytest.mark.parametrize("candidates", ["follows", "cosharers"])
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("hub_part", [1, 1000], ids=["no hubs", "only hubs"])
def test_every_strategy_equals_the_slow_version(strategy, candidates, seed, hub_part, monkeypatch):
    monkeypatch.setattr(user_sets, "HUB_PART", hub_part)
    shares, follows = slow.random_network(seed)
    old = slow.similar_edges(set(sorted(shares)[::2]) | slow.random_network(-seed, shares=20)[0], follows, {})
    settings = {"candidates": candidates, "tau": [0, 0.08][seed % 2], "max_neighbors": [2, 50][seed // 4]}
    expected = slow.similar_edges(shares, follows, old, strategy, **settings)
    assert expected
    assert build(shares, follows, old, strategy, **settings) == expected


@pytest.mark.parametrize("strategy", ["scratch", "crossfold"])
@pytest.mark.parametrize("seed", range(3))
def test_hubs_among_small_rows_change_no_edge(strategy, seed):
    draw, users = random.Random(seed), [f"u{n}" for n in range(330)]
    shares = {(user, f"p{post}") for post in range(150) for user in draw.sample(users, 300 // (post + 1) + 1)}
    follows = {
        (user, other) for n, user in enumerate(users) for other in draw.sample(users, 200 // (n + 1) + 1)
    }
    follows = {(user, other) for user, other in follows | {(u, "u0") for u in users[::9]} if user != other}
    old = slow.similar_edges(set(sorted(shares)[::2]), follows, {}, max_neighbors=3)
    expected = slow.similar_edges(shares, follows, old, strategy, max_neighbors=7)
    assert build(shares, follows, old, strategy, max_neighbors=7) == expected


@pytest.mark.parametrize(("followers", "edges"), [("ab", 0), ("a", 12)])
def test_auto_takes_follows_when_half_of_the_sharers_follow(followers, edges):
    shares, follows = {(user, "x") for user in "abcd"}, {(user, "stranger") for user in followers}
    assert len(build(shares, follows, {})) == edges
