from itertools import product

import numpy as np
import pytest

from simgraph.experiments.design import arm_of
from simgraph.experiments.team_draft import UNCONTESTED, team_draft
from simgraph.network.network import NOBODY


def author_of(post):
    return post % 3 - 1  # a third of the posts have NOBODY


def slow_draft(rankings, coins, most=10):
    page = {}

    def best(arm):
        left, recent = [p for p in rankings[arm] if p not in page], list(map(author_of, page))[-9:]
        return ([p for p in left if author_of(p) == NOBODY or recent.count(author_of(p)) < most] or left)[:1]

    for coin in map(int, coins):
        picks = [(arm, post) for arm in (coin, 1 - coin) for post in best(arm)]
        if len({post for _, post in picks}) == 2:
            page[picks[0][1]] = coin
            page[best(1 - coin)[0]] = 1 - coin
        else:
            page |= {post: arm + UNCONTESTED for arm, post in picks[:1]}
    return list(page.items())[: len(coins)]


def drafted(rankings, coins, most=10):
    control, treatment = (np.array(ranking, np.int32) for ranking in rankings)
    posts = np.concatenate([control, treatment])
    picks, teams = team_draft(control, treatment, np.array(coins, np.bool_), author_of(posts), most)
    return list(zip(posts[picks].tolist(), teams.tolist(), strict=True))


def some_rankings(rng):
    return [rng.permutation(8)[: rng.integers(9)].tolist() for _ in range(2)]


def test_the_kernel_equals_the_obvious_draft():
    rng = np.random.default_rng(0)
    for _ in range(500):
        rankings, coins = some_rankings(rng), rng.random(rng.integers(12)) < 0.5
        most = int(rng.choice([1, 2, 10]))
        assert drafted(rankings, coins, most) == slow_draft(rankings, coins, most)


@pytest.mark.parametrize("coin", [False, True])
def test_two_feeds_that_each_keep_the_author_cap_keep_it_together(coin):
    control, treatment = [1, 4, *range(0, 60, 3)], [7, 10, *range(60, 120, 3)]
    authors = [author_of(post) for post, _ in drafted([control, treatment], [coin] * 20, most=2)]
    assert [place for place, author in enumerate(authors) if author != NOBODY] == [0, 1, 10, 11]


@pytest.mark.parametrize("seed", range(20))
def test_over_all_coins_each_place_is_credited_to_either_arm_equally_often(seed):
    rankings, credits = some_rankings(np.random.default_rng(seed)), np.zeros((5, 4), int)
    for coins in product([False, True], repeat=5):
        for place, (_, team) in enumerate(drafted(rankings, coins, most=1 + seed % 3)):
            credits[place, team] += 1
    assert credits[:, 0].tolist() == credits[:, 1].tolist()


def test_arms_are_even_and_drawn_anew_for_each_experiment():
    first, second = (np.array([arm_of(name, f"u{n}") for n in range(4000)]) for name in ("first", "second"))
    assert np.bincount(2 * first + second).tolist() == pytest.approx([1000] * 4, rel=0.1)
    # A release that changed these would move the readers of running experiments.
    assert first[:16].tolist() == [0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 1, 0, 0, 0]
