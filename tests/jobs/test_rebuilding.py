import subprocess
import sys
import time
from unittest.mock import ANY

import pandas as pd
import pytest

import slow
from graphs import frames_of, send, stored_edges
from served import eventually
from simgraph.errors import BusyError, NotFoundError
from simgraph.jobs.importing import import_tables
from simgraph.jobs.rebuilding import rebuild
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.network.events import Event
from simgraph.store import state
from simgraph.store.loading import ids_held
from simgraph.store.state import running_alone

NOW = int(time.time())
both_builders = pytest.mark.parametrize("engine", ["cypher", "native"])

# `simadmin`, but dead at the first check of its lock that finds new edges. That is between two batches.
DYING = """
import contextlib, os
from simgraph.cli.main import main
from simgraph.jobs import rebuilding
from simgraph.store import state

@contextlib.contextmanager
def running_alone(database, *arguments, **options):
    with state.running_alone(database, *arguments, **options):
        before = state.totals(database)["similar"]
        yield lambda: state.totals(database)["similar"] > before and os._exit(9)

rebuilding.running_alone = running_alone
main()
"""


def change_shares(home, before, after):
    events = [
        Event(kind, NOW, user, post)
        for user, post in sorted(before - after)
        for kind in ("unretweet", "unlike")
    ]
    send(home, *events, *(Event("like", NOW, user, post) for user, post in sorted(after - before)))


def assert_rebuild(home, engine, shares, follows, strategy, **settings):
    old = stored_edges(home, "SIMILAR")
    new = slow.similar_edges(shares, follows, old, strategy, **settings)
    result = rebuild(home, strategy, engine, chosen=SimilaritySettings(**settings))
    assert stored_edges(home, "SIMILAR") == new
    assert [result[count] for count in ("edges", "nodes", "added", "removed", "changed")] == [
        len(new),
        len(set().union(*new)),
        len(new.keys() - old.keys()),
        len(old.keys() - new.keys()),
        sum(old.get(pair, score) != score for pair, score in new.items()),
    ]


@both_builders
@pytest.mark.parametrize("candidates", ["follows", "cosharers"])
def test_every_strategy_equals_the_slow_version_on_random_graphs(home, engine, candidates):
    shares, follows = slow.random_network(0)
    import_tables(home, frames_of(shares, follows, NOW))
    for seed, strategy in enumerate(
        ["scratch", "crossfold", "keep", "update", "crossfold", "scratch"], start=1
    ):
        kept = {(user, post) for user, post in sorted(shares)[seed::2] if user != f"u{seed}"}
        before, shares = shares, kept | slow.random_network(seed, users=25 + seed, shares=50)[0]
        change_shares(home, before, shares)
        settings = {"candidates": candidates, "tau": [0, 0.07][seed % 2], "max_neighbors": 2 + seed}
        assert_rebuild(home, engine, shares, follows, strategy, **settings)


def test_both_builders_equal_the_slow_version_on_a_real_graph(home, shared_data):
    folder = shared_data / "twitter-nlp-2021"
    import_tables(home, [folder])
    shares, follows = (
        set(map(tuple, pd.read_csv(folder / f"{name}.csv.gz", dtype=str).iloc[:, :2].values))
        for name in ("retweets", "follows")
    )
    steps = [("cypher", "scratch"), ("native", "crossfold"), ("cypher", "crossfold"), ("native", "scratch")]
    for engine, strategy in steps:
        assert_rebuild(home, engine, shares, follows, strategy, max_neighbors=5)


@both_builders
def test_one_users_rebuild_changes_no_other_and_settings_persist(home, engine):
    shares, follows = slow.random_network(1)
    import_tables(home, frames_of(shares, follows, NOW))
    rebuild(home, engine=engine, chosen=SimilaritySettings(max_neighbors=2, candidates="cosharers"))
    old, more = stored_edges(home, "SIMILAR"), shares | slow.random_network(2)[0]
    change_shares(home, shares, more)

    rebuild(home, engine=engine, users=["007"])

    new = slow.similar_edges(more, follows, {}, candidates="cosharers", max_neighbors=2)
    expected = {
        pair: edges[pair] for edges in (old, new) for pair in edges if (pair[0] == "007") == (edges is new)
    }
    assert stored_edges(home, "SIMILAR") == expected != old
    with pytest.raises(NotFoundError, match="'7 '"):
        rebuild(home, engine=engine, users=["7 "])


@both_builders
def test_with_nothing_new_it_writes_nothing(home, engine):
    import_tables(home, frames_of(*slow.random_network(3), NOW))
    rebuild(home, engine=engine)
    before = state.read_state(home.database)
    rebuild(home, engine=engine)
    assert state.read_state(home.database) == before.model_copy(
        update={"rebuilt_at": ANY, "rebuilt_seq": before.seq}
    )


def test_a_second_rebuild_is_refused(home):
    with running_alone(home.database, "rebuild"), pytest.raises(BusyError, match="Another rebuild"):
        rebuild(home)
    assert rebuild(home)["engine"] == "cypher"


@both_builders
def test_a_killed_rebuild_leaves_each_user_whole_and_blocks_nothing(home, environment, engine):
    shares, follows = slow.random_network(4, users=1500, posts=150, shares=6000)
    import_tables(home, frames_of(shares, follows, NOW))
    rebuild(home, engine="native", chosen=SimilaritySettings(max_neighbors=2))
    old = stored_edges(home, "SIMILAR")
    command = [sys.executable, "-c", DYING, "rebuild", "--engine", engine, "--max-neighbors", "40"]
    assert subprocess.run(command, env=environment).returncode == 9
    eventually(lambda: len(home.database.run("SHOW TRANSACTIONS")) == 1)

    new = slow.similar_edges(shares, follows, {}, candidates="cosharers", max_neighbors=40)
    found, old, new_by_user = (slow.grouped(edges) for edges in (stored_edges(home, "SIMILAR"), old, new))
    outcomes = {(found[user] == old[user], found[user] == new_by_user[user]) for user in list(new_by_user)}
    assert outcomes == {(True, False), (False, True)}
    rebuild(home, engine="native", chosen=SimilaritySettings(max_neighbors=40))
    assert stored_edges(home, "SIMILAR") == new


def test_neo4j_reuses_no_internal_id_while_a_transaction_is_open(home):
    database = home.database
    create = "UNWIND range(1, 500) AS n CREATE (node:Scratch) RETURN collect(id(node))"
    first = database.run(create)[0][0]
    with ids_held(database):
        database.run("MATCH (node:Scratch) DELETE node")
        for _ in range(5):  # Neo4j frees ids once a second
            time.sleep(0.5)
            assert set(first).isdisjoint(database.run(create)[0][0])


@both_builders
def test_a_suspended_accounts_shares_count_for_nothing_until_it_is_back(home, engine):
    shares, follows = slow.random_network(0)
    import_tables(home, frames_of(shares, follows, NOW))
    send(home, Event("suspend", NOW, "u1"), Event("suspend", NOW, "u2"))
    others = {share for share in shares if share[0] not in ("u1", "u2")}
    assert_rebuild(home, engine, others, follows, "scratch", candidates="cosharers")
    send(home, Event("unsuspend", NOW, "u1"), Event("unsuspend", NOW, "u2"))
    assert_rebuild(home, engine, shares, follows, "scratch", candidates="cosharers")
