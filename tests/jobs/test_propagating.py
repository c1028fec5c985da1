import random
import time

import pandas as pd
import pytest

import slow
from graphs import frames_of, send, stored_edges
from simgraph.engine.engine import FeedOptions
from simgraph.jobs import propagating
from simgraph.jobs.asking import recommend
from simgraph.jobs.importing import import_tables
from simgraph.jobs.propagating import propagate
from simgraph.jobs.rebuilding import rebuild
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.network.events import Event
from simgraph.store.loading import Loader

THEN = 1_600_000_000
LIFETIME = 72 * 3600


def assert_best_scores(home, shares, length, suspended=frozenset()):
    """Compares each user's scores rather than posts, since tied posts may stand in for each other."""
    edges = {
        pair: score for pair, score in stored_edges(home, "SIMILAR").items() if suspended.isdisjoint(pair)
    }
    shares, exact = {share for share in shares if share[0] not in suspended}, {}
    for post, sharers in slow.grouped((post, user) for user, post in shares).items():
        scores = slow.exact_scores(edges, sharers)
        exact |= {(user, post): scores[user] for user in scores.keys() - sharers if scores[user] > 1e-14}
    stored = {pair: score for pair, score in stored_edges(home, "PROB").items() if score > 1e-14}
    assert stored == pytest.approx({pair: exact.get(pair) for pair in stored}, abs=1e-12)
    for user, posts in slow.grouped(exact).items():
        best = sorted(exact[user, post] for post in posts)[-length:]
        assert sorted(score for pair, score in stored.items() if pair[0] == user) == pytest.approx(
            best, abs=1e-12
        )


@pytest.mark.parametrize("solver", ["push", "sor"])
def test_after_every_kind_of_change_prob_equals_a_direct_solve(open_home, solver, monkeypatch):
    monkeypatch.setattr(propagating, "_MOST_SCORES_HELD", 100)
    home, draw = open_home(beta=0, prob_per_user=3, solver=solver), random.Random(0)
    shares, follows = slow.random_network(5, users=40, shares=130)
    import_tables(home, frames_of(shares, follows, THEN))
    rebuild(home, engine="native", chosen=SimilaritySettings(max_neighbors=2))
    assert propagate(home)["posts"] == len({post for _, post in shares})
    assert_best_scores(home, shares, 3)
    assert (propagate(home)["posts"], propagate(home)["scores"]) == (0, 0)

    for _ in range(4):
        taken = draw.choice(sorted(stored_edges(home, "PROB")))
        undone = draw.choice(sorted(shares))
        send(
            home,
            Event("like", THEN, *taken),
            Event("unlike", THEN, *undone),
            Event("unretweet", THEN, *undone),
        )
        shares = shares - {undone} | {taken}
        assert 1 <= propagate(home)["posts"] <= 2
        assert_best_scores(home, shares, 3)

    rebuild(home, engine="native", chosen=SimilaritySettings(max_neighbors=4))
    propagate(home)
    assert_best_scores(home, shares, 3)

    for kind, suspended in ("suspend", {"u1", "u2"}), ("unsuspend", set()):
        send(home, Event(kind, THEN, "u1"), Event(kind, THEN, "u2"))
        propagate(home)
        assert_best_scores(home, shares, 3, suspended)

    newer = {("007", "new"), ("u3", "newer")}
    send(home, *(Event("retweet", THEN + LIFETIME, *share) for share in newer))
    assert propagate(home)["posts"] == 2
    assert_best_scores(home, newer, 3)


def test_it_pulls_only_the_graph_around_the_changed_posts(home, monkeypatch):
    islands = {(f"{island}-{user}", f"old{island}") for island in range(30) for user in "abc"}
    import_tables(home, frames_of(islands, set(), int(time.time())))
    rebuild(home, engine="native")
    propagate(home)
    pulled, similar = set(), Loader.similar

    def watched(loader, users=None):
        edges = similar(loader, users)
        pulled.update(loader.users.ids.named(edges.sources))
        return edges

    monkeypatch.setattr(Loader, "similar", watched)
    send(home, Event("retweet", int(time.time()), "7-a", "news"))
    assert propagate(home)["posts"] == 1
    assert pulled == {"7-a", "7-b", "7-c"}
    assert stored_edges(home, "PROB").keys() == {("7-b", "news"), ("7-c", "news")}

    send(home, Event("seen", int(time.time()), "7-b", "news"), Event("post", int(time.time()), "7-c", "news"))
    propagate(home)
    assert stored_edges(home, "PROB") == {}


def test_on_real_data_the_default_top_ten_is_the_exact_one(open_home, shared_data):
    home = open_home(prob_per_user=10)
    import_tables(
        home, [shared_data / "congress-2020" / f"{name}.csv.gz" for name in ("follows", "retweets")]
    )
    rebuild(home, engine="native")
    propagate(home)
    found = pd.Series(stored_edges(home, "PROB"))
    listed = {
        item["post"]: item["score"]
        for item in recommend(home, "231510077", 10, FeedOptions(model="simgraph"))["items"]
    }
    assert listed == pytest.approx(found["231510077"].to_dict())

    propagate(open_home(prob_per_user=10, beta=0))
    exact = pd.Series(stored_edges(home, "PROB"))
    assert exact.index.isin(found.index).mean() > 0.98
