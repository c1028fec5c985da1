import random

import numpy as np
import pytest

import slow
from engine.feeds import feeds_of, slow_feeds
from graphs import facts_of, pairs_of, rows_of
from simgraph.engine.engine import Engine, FeedOptions
from simgraph.engine.explanation import explain
from simgraph.engine.forgetting import release
from simgraph.engine.state import State
from simgraph.models.propagation.graph import InfluenceGraph
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.network.events import BLOCKS, Event
from simgraph.network.ids import Ids
from simgraph.network.network import Network
from simgraph.network.rows import Rows

NOW, LIFETIME = 10_000, 900


def random_edges(draw, users):
    return {tuple(draw.sample(users, 2)): draw.uniform(0.05, 0.9) for _ in range(2 * len(users))}


def engine_on(edges, users):
    network = Network(Ids(users))
    similar = rows_of(edges, network.users, network.users, network.capacity[0])
    return Engine(State(network, similar, NOW, LIFETIME, PropagationSettings(beta=0)))


@pytest.mark.parametrize("seed", range(25))
def test_any_sequence_of_changes_equals_a_computation_from_nothing(seed):
    draw, users = random.Random(seed), [f"u{n}" for n in range(12)]
    edges = random_edges(draw, users)
    engine, erased, compared = engine_on(edges, users), set(), 0
    state, network = engine.state, engine.state.network
    for turn in range(8):
        state.advance(NOW + 100 * turn)
        for event in slow.random_events(draw, 25, state.window.now, 1000, posts=10 + 3 * turn):
            gone = erased | {post for post in network.posts if network.find_post(post) is None}
            if gone.isdisjoint(event):  # as the store sees to
                state.apply(event)
                erased |= {event.user} if event.type == "delete_user" else set()
            if draw.random() < 0.5:
                state.settle(lambda: draw.random() < 0.5)
        if turn == 3:
            edges = random_edges(draw, users)
            state.swap_graph(
                InfluenceGraph(rows_of(edges, network.users, network.users, network.capacity[0]))
            )
        if turn == 5:
            user, other = draw.sample(sorted(set(users) - erased), 2)
            edges = {pair: score for pair, score in edges.items() if pair[0] != user} | {(user, other): 0.5}
            state.set_neighbors(
                network.users.find(user), np.array([network.users.find(other)], np.int32), np.array([0.5])
            )
        state.settle()

        edges = {pair: score for pair, score in edges.items() if erased.isdisjoint(pair)}
        expected = slow_feeds(facts_of(network), edges, state.window.now, LIFETIME)
        assert feeds_of(engine, set(users) - erased) == pytest.approx(expected, abs=1e-12)
        compared += len(expected)
    assert compared


def test_nothing_of_a_post_stays_after_its_lifetime():
    engine = engine_on({("a", "b"): 0.5}, "ab")
    state = engine.state
    state.apply(Event("retweet", NOW, "b", "p", author="c"))
    state.settle()
    state.advance(NOW + LIFETIME - 1)
    assert feeds_of(engine, "a") == {("a", "p"): 0.5}
    state.advance(NOW + LIFETIME)
    state.apply(Event("retweet", NOW + LIFETIME, "c", "p"))  # a late share does not make it new
    state.settle()
    for rows in state.scores.stored, state.window.shared, state.window.written:
        assert pairs_of(rows, state.network.users, state.network.posts) == {}
    assert not state.window.by_fingerprint


def test_an_edit_does_not_make_a_post_newer():
    state = engine_on({}, "a").state
    for time, dated in (NOW - 500, True), (NOW - 100, True), (NOW, False):
        state.apply(Event("post", time, "a", "p", dated=dated))
    assert state.network.at[0] == NOW - 500


def test_an_explanations_paths_add_up_to_its_score():
    engine = engine_on({("u", "v"): 0.3, ("u", "w"): 0.5, ("w", "x"): 0.5, ("w", "y"): 0.4}, "uvwxy")
    for sharer in "xv":
        engine.state.apply(Event("retweet", NOW, sharer, "t"))
    engine.state.settle()
    found = explain(engine, "u", "t", FeedOptions(model="simgraph"))
    assert [(path["users"], path["score"]) for path in found["paths"]] == [
        (["v"], 0.15),
        (["w", "x"], 0.0625),
    ]
    assert (found["rank"], found["score"], found["simgraph_score"]) == pytest.approx((1, 0.2125, 0.2125))
    assert [account["user"] for account in engine.audience("t", 10)] == ["w", "u"]


def test_an_erasure_takes_effect_at_once_and_leaves_the_pass_over_the_network_for_later():
    state = State(Network(), Rows(), 1_000, 100, PropagationSettings())
    for event in (
        Event("post", 0, "gone", "old"),
        Event("post", 990, "gone", "live"),
        Event("retweet", 0, "fan", "undated", author="gone", dated=False),
        Event("follow", 0, "fan", target="gone"),
        Event("block", 0, "foe", target="gone"),
        Event("block", 0, "gone", target="foe"),
        Event("delete_user", 1_000, "gone"),
        Event("post", 999, None, "undated"),  # a later time must not bring it back
    ):
        state.apply(event)
    state.settle(outdated_too=False)
    network = state.network
    assert [network.find_post(post) for post in ("old", "live", "undated")] == [None] * 3
    assert not len(state.window.live_posts())
    assert network.links[BLOCKS].sizes().sum() == network.reversed[BLOCKS].sizes().sum() == 0
    assert (network.follows.sizes().sum(), network.deleted.sum()) == (1, 2)
    state.settle()
    assert (network.follows.sizes().sum(), network.deleted.sum()) == (0, 3)


@pytest.mark.parametrize("successor", ["old", "new"])
def test_nothing_of_a_user_passes_to_whoever_gets_their_number(successor):
    """An erased account that comes back keeps its number, and a dropped one's goes to a new account."""
    engine = engine_on({("reader", "old"): 0.5}, ["reader", "old"])
    state, number = engine.state, engine.user_number("old")
    for event in (
        *(Event("post", NOW, "old", "gone"), Event("follow", NOW, "reader", target="old")),
        *(Event("user", NOW, "old", handle="Old", discoverable=False), Event("opt_out", NOW, "old")),
    ):
        state.apply(event)
    if successor == "old":
        state.apply(Event("delete_user", NOW, "old"))
    else:
        state.drop_user("old")
        state.settle()
        list(release(state.network))
    state.apply(Event("post", NOW, successor, "own"))
    state.apply(Event("retweet", NOW, successor, "own"))
    state.settle()
    reader = engine.filter_for(engine.user_number("reader"))
    assert (engine.user_number(successor), state.network.handles) == (number, {})
    assert [item["post"] for item in engine.page(reader, "trending", 9)] == ["own"]
    assert engine.page(reader, "simgraph", 9) == engine.page(reader, "following", 9) == []
