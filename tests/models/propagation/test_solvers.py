import random

import numpy as np
import pytest

import slow
from graphs import rows_of
from simgraph.engine.state import State
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.network.events import Event
from simgraph.network.ids import Ids
from simgraph.network.network import Network

SOLVERS = ["push", "jacobi", "gauss-seidel", "sor"]
NOW = 1_000


def state_on(edges, **settings):
    network = Network(Ids(sorted({user for pair in edges for user in pair})))
    similar = rows_of(edges, network.users, network.users, network.capacity[0])
    return State(network, similar, NOW, 3600, PropagationSettings(**settings))


def share(state, *users, post="t"):
    for user in users:
        state.apply(Event("retweet", NOW, user, post))
        state.settle()


def read(state, post="t"):
    """Each user's score as a feed gives it, checked against the same as an audience and as reasons do."""
    number, scores = state.network.posts.find(post), {}
    of_post = state.scores.of_post(number)
    for user, id_ in enumerate(state.network.users):
        if state.window.shared.get(user, number) is None:
            posts, found = state.scores.of_user(user)
            scores[id_] = found[posts == number].sum()
            assert of_post[user] == pytest.approx(scores[id_], abs=1e-13)
            assert state.scores.carried(user, np.array([number], np.int32)).sum() == pytest.approx(
                scores[id_], abs=1e-13
            )
    return scores


def random_edges(seed, users=40):
    draw = random.Random(seed)
    pairs = {tuple(f"u{n}" for n in draw.sample(range(users), 2)) for _ in range(users * (1 + seed % 4))}
    return {pair: draw.choice([0.91, draw.uniform(0.001, 0.9)]) for pair in sorted(pairs)}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("beta", [0, 1e-3])
def test_the_papers_example(solver, beta):
    state = state_on(
        {("u", "v"): 0.3, ("u", "w"): 0.5, ("w", "x"): 0.5, ("w", "y"): 0.4}, solver=solver, beta=beta
    )
    share(state, "x")
    assert read(state) == pytest.approx({"w": 0.25, "u": 0.0625, "v": 0, "y": 0})


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("beta", "gamma_k"), [(0, 0), (1e-3, 0), (0.05, 0), (0.05, 3)])
@pytest.mark.parametrize("seed", range(4))
def test_scores_are_within_the_stated_bound_of_a_direct_solve(solver, beta, gamma_k, seed):
    edges = random_edges(seed)
    state = state_on(edges, solver=solver, beta=beta, gamma_k=gamma_k)
    sharers = random.Random(seed).sample(list(state.network.users), 6)
    share(state, sharers[-1], post="another")
    for count in range(1, 7):
        share(state, sharers[count - 1])
        rho, exact = state.scores.graph.contraction(), slow.exact_scores(edges, sharers[:count])
        bound = rho**2 * state.scores.settings.threshold(count) / (1 - rho)
        assert max(abs(score - exact[user]) for user, score in read(state).items()) <= bound + 1e-12


def test_small_changes_add_up_until_they_move():
    chain = {("near", "hub"): 0.9, ("far", "near"): 0.9, ("farthest", "far"): 0.9}
    state = state_on(chain | {("hub", f"s{n}"): 0.5 for n in range(10)}, beta=0.12)
    share(state, "s0", "s1")
    assert read(state)["farthest"] == 0
    share(state, "s2")
    assert read(state)["farthest"] == pytest.approx(0.15 * 0.9**3)


def test_gamma_is_half_at_k_and_rises_with_popularity():
    threshold = PropagationSettings(beta=0.01, gamma_k=10, gamma_p=2).threshold
    assert [threshold(m) for m in (1, 10, 30)] == pytest.approx([0.01 / 101, 0.005, 0.009])


def test_a_post_that_lost_its_residuals_is_solved_anew():
    edges = random_edges(1)
    state = state_on(edges, beta=0, residual_cache_mb=0)
    share(state, "u1", "u2", "u3")
    exact = slow.exact_scores(edges, ["u1", "u2", "u3"])
    assert read(state) == pytest.approx({user: exact[user] for user in read(state)}, abs=1e-12)


def test_with_delta_a_busy_post_gets_its_turn_sooner():
    state = state_on({("reader", sharer): 0.5 for sharer in "abcd"}, delta_seconds=100, beta=0)
    share(state, "a", post="quiet")
    share(state, "a", "b", "c", "d", post="busy")
    seen = []
    for seconds in (24, 25, 100):
        state.advance(NOW + seconds)
        state.settle()
        seen.append(
            sorted(state.network.posts.named(state.scores.of_user(state.network.users.find("reader"))[0]))
        )
    assert seen == [[], ["busy"], ["busy", "quiet"]]
