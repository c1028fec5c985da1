import random
from collections import Counter

import numpy as np
import pytest

import slow
from community import MEMBERS, YEAR, community, mark, ring
from simgraph.models.trust import survey
from simgraph.models.trust.flow import flow_from
from simgraph.models.trust.seeds import chosen_seeds
from simgraph.models.trust.settings import TrustSettings
from simgraph.network.events import Event
from small_world import HOUR, NOW, apply, engine_of, follow, random_events, share, write

SETTINGS = TrustSettings()


def trust_in(engine):
    users = engine.state.network.users
    return dict(zip(users, engine.state.trust.standings.trust.tolist(), strict=False))


def of_puppets(engine):
    return sum(trust for user, trust in trust_in(engine).items() if user.startswith("puppet"))


def finished(steps):
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def slow_vouches(events):
    authors = {event.post: event.user for event in events if event.type == "post"}
    pairs = {(e.user, e.target or authors[e.post]) for e in events if e.type in ("follow", "retweet", "like")}
    return slow.grouped(pair for pair in pairs if pair[0] != pair[1])


def slow_flow(vouches, seeds, active):
    walk, ranks = dict.fromkeys(seeds, active / len(seeds)), Counter()
    for _ in range(5):
        walk, before = Counter(), walk
        for user, amount in before.items():
            walk.update({other: amount / len(vouches[user]) for other in vouches[user]})
        ranks.update({user: amount / 5 for user, amount in walk.items()})
    ranked = {user for user in ranks if ranks[user] >= SETTINGS.least_rank}
    established = set(seeds)
    for _ in range(SETTINGS.rounds):
        established |= {user for user in ranked if sum(user in vouches[one] for one in established) >= 3}
    vouched = Counter()
    for user in established:
        vouched.update({other: min(1 / 3, 9 / len(vouches[user])) for other in vouches[user] & ranked})
    return {user: min(amount, 2 / 3) ** 3 for user, amount in vouched.items()} | dict.fromkeys(established, 1)


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(survey, "_LINKS_A_STEP", 40)
    monkeypatch.setattr(survey, "_POSTS_A_STEP", 7)


@pytest.mark.parametrize("seed", range(4))
def test_the_flow_and_the_seeds_equal_their_slow_versions(seed, small_steps):
    events = random_events(seed, users=50, posts=40)
    network, vouches = engine_of(events).state.network, slow_vouches(events)
    found = finished(survey.surveyed(network))
    assert len(found.vouches) > 3

    audiences = {}
    for user in [user for user in vouches if len(vouches[user]) >= 3]:
        if direct := {other for other in vouches if user in vouches[other]}:
            audiences[user] = len(
                {user} | direct | {other for other in vouches if len(vouches[other] & direct) >= 2}
            )
    seeds = finished(chosen_seeds(found, found.is_active, network.users, SETTINGS))
    widest = {user for user, size in audiences.items() if size >= 0.75 * max(audiences.values())}
    assert set(network.users.named(seeds)) == widest

    seeds = np.array(
        [network.users.find(user) for user in sorted(audiences, key=audiences.get)[-8:]], np.int32
    )
    trust = finished(flow_from(seeds, found, SETTINGS)).trust
    expected = slow_flow(vouches, network.users.named(seeds), found.is_active.sum())
    assert {user: value for user, value in zip(network.users, trust, strict=True) if value} == pytest.approx(
        expected, abs=1e-3
    )
    assert len(expected) > 20


@pytest.mark.parametrize(("size", "ago"), [(3, 600), (200, 600), (3, YEAR), (40, YEAR)])
def test_a_ring_earns_nothing_by_following_sharing_or_waiting(size, ago):
    courting = [
        Event("follow", NOW - ago, f"puppet{n}", target=user) for n in range(size) for user in MEMBERS
    ]
    liking = [share(f"puppet{n}", "m0/0", ago, "like") for n in range(size)]
    engine = engine_of([*community(), *ring(size, ago=ago), *courting, *liking])
    assert of_puppets(engine) == 0
    assert [trust_in(engine)[user] for user in MEMBERS] == [1] * len(MEMBERS)


def test_one_marked_account_is_enough_to_start_from():
    assert engine_of([*community(), *mark("m0")]).state.trust.standings.is_established.sum() > 3


def test_a_ring_that_takes_every_nomination_does_not_become_the_seeds():
    draw, users = random.Random(0), [f"u{n}" for n in range(300)]
    sparse = [
        follow(user, other) for user in users for other in draw.sample(users[:40], 4) + draw.sample(users, 8)
    ]
    engine = engine_of([*sparse, *ring(90, ago=YEAR)])
    assert (engine.state.trust.standings.basis, of_puppets(engine)) == ("audiences", 0)


def test_marks_keep_out_a_ring_that_outnumbers_the_community():
    engine = engine_of([*community(), *ring(100, ago=YEAR)])
    assert of_puppets(engine) == 100
    apply(engine, mark(*MEMBERS[:10]))
    assert (engine.state.trust.standings.basis, of_puppets(engine)) == ("marks", 0)
    assert engine.state.trust.standings.is_established.sum() == len(MEMBERS)


@pytest.mark.parametrize("followed", [1, 9, 20])
def test_one_dupe_passes_on_no_more_than_its_own_trust(followed):
    duped = [follow("m7", f"puppet{n}") for n in range(followed)]
    assert 0 < of_puppets(engine_of([*community(), *ring(40, ago=YEAR), *duped])) <= 1


def test_three_vouchers_establish_an_account_until_one_is_suspended():
    engine = engine_of([*community(), *(follow(user, "new") for user in MEMBERS[:3])])
    assert trust_in(engine)["new"] == 1
    apply(engine, [Event("suspend", NOW, "m0")])
    assert (trust_in(engine)["m0"], trust_in(engine)["new"]) == (0, pytest.approx(8 / 27, abs=0.004))
    apply(engine, [Event("unsuspend", NOW, "m0")])
    assert trust_in(engine)["new"] == 1


@pytest.mark.parametrize("kind", ["block", "mute", "show_less"])
def test_trusted_accounts_lower_trust_within_a_bound_and_puppets_do_not(kind):
    def after(users):
        about = {"post": "m0/0"} if kind == "show_less" else {"target": "m0"}
        return trust_in(
            engine_of([*community(), *ring(30), *(Event(kind, NOW, user, **about) for user in users)])
        )["m0"]

    assert after(f"puppet{n}" for n in range(30)) == 1
    assert after(MEMBERS[1:2]) == 1
    assert 0.5 < after(MEMBERS[1:4]) < 1
    assert after(MEMBERS[1:]) == 0.5


def test_an_account_with_few_vouchers_keeps_less():
    vouches = [follow(user, "pest") for user in MEMBERS[:3]]
    blocks = [Event("block", NOW, user, target="pest") for user in MEMBERS[3:53]]
    assert trust_in(engine_of([*community(), *vouches, *blocks]))["pest"] == pytest.approx(0.15, abs=0.004)


def test_without_follows_or_authors_history_and_joined_decide():
    joined = [
        Event("user", NOW, "backdater", joined=NOW - 60),
        Event("user", NOW, "quiet", joined=NOW - YEAR),
    ]
    shares = [share(user, "old", 500 * HOUR) for user in ("regular", "old hand", "backdater")]
    engine = engine_of(
        [*shares, share("new", "p"), share("quiet", "p"), *joined, share("marked", "p"), *mark("marked")]
    )
    assert engine.state.trust.standings.basis == "history"
    assert trust_in(engine) == pytest.approx(
        {"regular": 1, "old hand": 1, "backdater": 0, "new": 0, "quiet": 1, "marked": 1}, abs=0.004
    )


def test_in_a_new_network_everyone_counts():
    assert set(
        trust_in(engine_of([write("a", "p", HOUR), share("b", "p", 60), write("c", "q")])).values()
    ) == {1}


def test_backdating_does_not_make_one_account_the_only_old_one():
    young = [share(f"u{n}", "p", n) for n in range(30)]
    assert set(trust_in(engine_of([*young, share("backdater", "q", YEAR)])).values()) == {1}


def test_only_a_moderators_decision_makes_a_commit_wait_for_a_long_renewal(monkeypatch):
    monkeypatch.setattr("simgraph.models.trust.trust._QUICK", 0)
    engine = engine_of(community())
    assert trust_in(engine)["m0"] == 1
    for events, expected in ([follow(user, "new") for user in MEMBERS[:3]], 0), (mark(*MEMBERS[:30]), 1):
        for event in events:
            engine.state.apply(event)
        engine.state.settle(outdated_too=False)
        assert trust_in(engine)["new"] == expected


def test_a_renewal_gives_way_and_the_old_standings_serve_meanwhile(small_steps):
    engine = engine_of(community())
    trust, pauses = engine.state.trust, 0
    before = trust.standings
    for user in MEMBERS[:3]:
        engine.state.apply(follow(user, "m59"))
    while not trust.catch_up(lambda: True):
        if (pauses := pauses + 1) == 30:
            assert trust.standings is before
            for user in MEMBERS[:3]:
                engine.state.apply(follow(user, "late"))
    assert pauses > 30
    assert trust_in(engine)["late"] == 1
