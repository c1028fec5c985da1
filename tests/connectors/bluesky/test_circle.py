import random
from collections import Counter

import pytest

import jetstream_messages as sky
from jetstream_messages import T0, did, uri
from simgraph.connectors.bluesky.circle import Budget, Circle
from simgraph.files.platforms.jetstream import message_in

DAY = 86_400


def circle_of(acts_a_day, votes=None, at=T0):
    circle = Circle()
    circle.readers[did("reader")] = 1
    plan(circle, acts_a_day, votes or {}, at)
    return circle


def plan(circle, acts_a_day, votes, at):
    circle.plan(at, Budget(acts_a_day / DAY, 1e9, 1_000), {did(name): vote for name, vote in votes.items()})


def keeps(circle, message):
    return circle.keeps(message_in(message))


def test_without_room_only_readers_acts_and_what_restricts_are_kept():
    circle = circle_of(0, {"friend": 1})
    kept = [
        *(sky.post("reader"), sky.follow("reader", "x"), sky.follow("x", "reader", collection=sky.BLOCK)),
        *(sky.opt_out("x"), sky.delete("x", sky.LIKE, "k"), sky.account("x", "takendown")),
    ]
    dropped = [sky.post("friend"), sky.follow("x", "reader"), sky.follow("x", "y", collection=sky.BLOCK)]
    assert [keeps(circle, message) for message in kept + dropped] == [True] * 6 + [False] * 3


def test_who_likes_what_a_reader_likes_is_followed_for_likes_alone():
    circle = circle_of(1_000)
    assert not keeps(circle, sky.like("twin", uri("a")))
    assert keeps(circle, sky.like("reader", uri("a")))
    assert [keeps(circle, sky.like("twin", uri(name))) for name in "bab"] == [False, True, True]
    assert (keeps(circle, sky.post("twin")), keeps(circle, sky.post("a"))) == (False, True)


def test_the_most_useful_for_their_cost_are_followed_first():
    votes = {"popular": 1, "popular_robot": 1, "obscure": 0.01}
    circle = circle_of(10, votes)
    for second in range(500):
        keeps(circle, sky.post("popular_robot", T0 + second))
    plan(circle, 5, votes, T0 + 5 * DAY)
    assert [keeps(circle, sky.post(name, T0 + 6 * DAY)) for name in votes] == [True, False, False]


def test_a_reader_cannot_flood_but_can_always_block():
    circle = circle_of(10_000)
    assert sum(keeps(circle, sky.like("reader", uri(f"a{n}"))) for n in range(2_100)) == 2_000
    assert keeps(circle, sky.follow("reader", "x", collection=sky.BLOCK))


def test_a_crowd_of_readers_cannot_overrun_the_budget():
    circle = circle_of(1_000)
    circle.readers |= {did(f"r{n}"): 1 for n in range(19)}
    blocks = (sky.follow(f"r{n % 19}", f"x{n}", collection=sky.BLOCK) for n in range(10_000))
    assert sum(keeps(circle, block) for block in blocks) == 19 * 1_000 // 20
    assert keeps(circle, sky.like("reader", uri("a")))


@pytest.mark.parametrize("seed", range(3))
def test_what_is_kept_stays_within_the_budget_however_accounts_behave(seed):
    chance, kept = random.Random(seed), Counter()
    votes = {f"u{n}": chance.random() for n in range(60)}
    circle = circle_of(200, votes)
    for hour in range(24 * 10):
        loud = chance.choice(list(votes))
        for name in [*chance.choices(list(votes), k=20), *[loud] * chance.choice([0, 0, 40])]:
            kept[hour // 24] += keeps(circle, sky.like(name, uri("x"), at=T0 + hour * 3600))
        plan(circle, 200, votes, T0 + (hour + 1) * 3600)
    assert max(kept.values()) <= 200 * 1.5
    assert 200 * 7 < kept.total() <= 200 * 10.5
