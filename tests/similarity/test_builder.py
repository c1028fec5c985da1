import math

import pytest

import slow
from graphs import pairs_of, rows_of
from simgraph.network.ids import Ids
from simgraph.similarity.builder import NativeBuilder
from simgraph.similarity.settings import SimilaritySettings


def build(shares, follows, old, strategy="scratch", **settings):
    users = Ids({user for user, _ in shares}.union(*follows, *old))
    shared, following = rows_of(shares, users, Ids()), rows_of(follows, users, users)
    builder = NativeBuilder(shared, following, users.ranks(), SimilaritySettings(**settings))
    return pairs_of(builder.build(strategy, rows_of(old, users, users)), users, users)


def test_the_measure_is_the_papers():
    shares = {("a", "x"), ("a", "y"), ("b", "x"), ("b", "z"), ("c", "x")}
    edges = build(shares, {("a", "m"), ("m", "b"), ("b", "c")}, {}, candidates="follows")
    # c is three hops from a, and nobody follows a.
    assert edges == pytest.approx({("a", "b"): 1 / math.log(4) / 3, ("b", "c"): 1 / math.log(4) / 2})


@pytest.mark.parametrize("strategy", ["scratch", "crossfold", "update", "keep"])
@pytest.mark.parametrize("candidates", ["follows", "cosharers"])
@pytest.mark.parametrize("seed", range(8))
def test_every_strategy_equals_the_slow_version(strategy, candidates, seed):
    shares, follows = slow.random_network(seed)
    old = slow.similar_edges(set(sorted(shares)[::2]) | slow.random_network(-seed, shares=20)[0], follows, {})
    settings = {"candidates": candidates, "tau": [0, 0.08][seed % 2], "max_neighbors": [2, 50][seed // 4]}
    expected = slow.similar_edges(shares, follows, old, strategy, **settings)
    assert expected
    assert build(shares, follows, old, strategy, **settings) == expected


@pytest.mark.parametrize(("followers", "edges"), [("ab", 0), ("a", 12)])
def test_auto_takes_follows_when_half_of_the_sharers_follow(followers, edges):
    shares, follows = {(user, "x") for user in "abcd"}, {(user, "stranger") for user in followers}
    assert len(build(shares, follows, {})) == edges
