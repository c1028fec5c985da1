"""The what-if, against the engine after the same share has really happened."""

import numpy as np
import pytest

from simgraph.engine.engine import Engine
from simgraph.engine.spread import spread
from simgraph.engine.state import State
from simgraph.models.propagation import what_if as trial
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.network.events import Event
from simgraph.network.ids import Ids
from simgraph.network.network import Network
from simgraph.network.rows import Rows

NOW, USERS, NEIGHBORS = 1_700_000_000, 300, 3


@pytest.fixture(params=range(3))
def engine(request, monkeypatch):
    monkeypatch.setattr(trial, "_SHARERS_A_STEP", 2)
    monkeypatch.setattr(trial, "_EDGES_A_STEP", 20)
    rng, users = np.random.default_rng(request.param), np.repeat(np.arange(USERS), NEIGHBORS)
    network = Network(Ids(f"u{user}" for user in range(USERS)))
    neighbors = (users + rng.integers(1, USERS, len(users))) % USERS
    similar = Rows.of(network.capacity[0], users, neighbors, rng.uniform(0.1, 0.5, len(users)))
    engine = Engine(State(network, similar, NOW, 3600, PropagationSettings(beta=0)))
    happen(engine, *(Event("retweet", NOW, f"u{user}", "p") for user in range(5)))
    return engine


def happen(engine, *events):
    for event in events:
        engine.state.apply(event)
    engine.state.settle()


def finished(steps, between_steps=lambda: None):
    try:
        while True:
            next(steps)
            between_steps()
    except StopIteration as end:
        return end.value


def exact(engine):
    scores = engine.state.scores.of_post(engine.post_number("p"))
    return dict(zip(engine.state.network.users, scores, strict=False))


def test_what_is_supposed_is_what_would_happen_and_is_not_kept(engine):
    before = exact(engine)
    found = finished(spread(engine, "p", ["u7", "u8", "u0"], 100))
    assert exact(engine) == before

    happen(engine, Event("retweet", NOW, "u7", "p"), Event("retweet", NOW, "u8", "p"))
    after = exact(engine)
    assert found["sharers"] == 7
    assert 0 < found["raised"] <= found["reached"]
    for node in found["nodes"]:
        wanted = before[node["user"]], after[node["user"]]
        assert (node["before"], node["score"]) == pytest.approx(wanted, abs=1e-4)


def test_each_node_hangs_from_a_neighbor_one_hop_nearer(engine):
    nodes = finished(spread(engine, "p", [], 24))["nodes"]
    hops = {node["user"]: node["hops"] for node in nodes}
    assert (len(hops), set(hops.values())) == (len(nodes), {0, 1, 2})
    assert len(nodes) <= 24
    for node in nodes[5:]:
        neighbors = {account["user"] for account in engine.similar(node["user"], NEIGHBORS)}
        assert node["via"] in neighbors
        assert hops[node["via"]] == node["hops"] - 1
        assert any(hops.get(user) == 0 for user in neighbors) == (node["hops"] == 1)


def test_the_filter_holds(engine):
    *_, seer, private = (node["user"] for node in finished(spread(engine, "p", [], 100))["nodes"])
    happen(engine, Event("seen", NOW, seer, "p"), Event("opt_out", NOW, private), Event("opt_out", NOW, "u0"))
    nodes = finished(spread(engine, "p", [], 100))["nodes"]
    assert {seer, private, "u0"}.isdisjoint(node[field] for node in nodes for field in ("user", "via"))

    happen(engine, Event("hide", NOW, post="p"))
    found = finished(spread(engine, "p", ["u7"], 100))
    assert (found["reason"], found["nodes"]) == ("hidden", [])


def test_users_may_arrive_between_its_steps(engine):
    def arrive():
        happen(engine, *(Event("user", NOW, f"new{len(engine.state.network.users) + n}") for n in range(50)))
        newest = len(engine.state.network.users) - 1
        engine.state.set_neighbors(newest, np.array([0], np.int32), np.array([0.01]))

    known = exact(engine)
    nodes = [node for node in finished(spread(engine, "p", [], 40), arrive)["nodes"] if node["user"] in known]
    assert len(nodes) > 10
    assert [node["score"] for node in nodes] == pytest.approx(
        [known[node["user"]] for node in nodes], abs=1e-4
    )
