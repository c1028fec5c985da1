"""`rebuild` and `propagate` with --data and --out."""

import json
import random

import pandas as pd
import pytest
from typer.testing import CliRunner

import slow
from graphs import frames_of, send, stored_edges
from simgraph.cli.main import app
from simgraph.config.settings import load_settings
from simgraph.errors import SimGraphError
from simgraph.jobs.importing import export_tables
from simgraph.jobs.on_files.propagating import propagate_files
from simgraph.jobs.on_files.rebuilding import rebuild_files
from simgraph.jobs.propagating import propagate
from simgraph.jobs.rebuilding import rebuild
from simgraph.network.events import Event
from simgraph.network.text import tombstone_of
from simgraph.store.log import announce

THEN = 1_600_000_000


@pytest.fixture
def out(tmp_path):
    return tmp_path / "it's [out]=*"


def saved(folder, shares, follows, **more):
    folder.mkdir()
    for name, frame in (frames_of(shares, follows, THEN) | more).items():
        frame.to_parquet(folder / f"{name}.parquet", index=False)
    return [folder]


def edges_in(file):
    with file.open("rb") as content:
        rows = pd.read_parquet(content).to_numpy().tolist()
    assert len(rows) == len({(user, other) for user, other, _ in rows})
    return {(user, other): score for user, other, score in rows}


@pytest.mark.parametrize("strategy", ["scratch", "crossfold", "update", "keep"])
def test_every_strategy_goes_on_from_the_graph_in_the_folder(strategy, tmp_path, out):
    (earlier, follows), (shares, _) = slow.random_network(1, users=30), slow.random_network(2)
    settings = load_settings(max_neighbors=3)
    rebuild_files(settings, saved(tmp_path / "earlier", earlier, follows), out)
    old = slow.similar_edges(earlier, follows, {}, max_neighbors=3)
    assert edges_in(out / "similar.parquet") == old

    result = rebuild_files(settings, saved(tmp_path / "later", shares, follows), out, strategy)
    present = {user for user, _ in shares}.union(*follows)
    standing = {pair: score for pair, score in old.items() if present.issuperset(pair)}
    new = slow.similar_edges(shares, follows, standing, strategy, max_neighbors=3)
    assert edges_in(out / "similar.parquet") == new
    assert [result[name] for name in ("edges", "added", "removed", "changed")] == [
        len(new),
        len(new.keys() - old),
        len(old.keys() - new),
        sum(old[pair] != new[pair] for pair in old.keys() & new),
    ]
    assert [path.name for path in out.iterdir()] == ["similar.parquet"]


def test_one_users_rebuild_leaves_the_others(tmp_path, out):
    shares, follows = slow.random_network(3)
    data = saved(tmp_path / "data", shares, follows)
    rebuild_files(load_settings(max_neighbors=1, candidates="cosharers"), data, out)
    rebuild_files(load_settings(candidates="cosharers"), data, out, users=["007"])
    few, all_ = (slow.similar_edges(shares, follows, {}, "scratch", "cosharers", 0, n) for n in (1, 50))
    assert edges_in(out / "similar.parquet") == few | {p: s for p, s in all_.items() if p[0] == "007"}


def test_an_erased_user_gets_and_gives_no_edge(tmp_path, out):
    shares, follows = slow.random_network(4)
    tombstones = pd.DataFrame({"tombstone": [tombstone_of("user", "007")]})
    rebuild_files(load_settings(), saved(tmp_path / "data", shares, follows, tombstones=tombstones), out)
    shares, follows = ({pair for pair in pairs if "007" not in pair} for pairs in (shares, follows))
    assert edges_in(out / "similar.parquet") == slow.similar_edges(shares, follows, {})


@pytest.mark.parametrize("seed", range(2))
def test_files_get_the_edges_that_a_database_gets_with_or_without_a_replay(open_home, tmp_path, out, seed):
    home, draw = open_home(beta=0, lifetime_hours=1, prob_per_user=100), random.Random(seed)
    announce(home.database, "reload", clock="archive")
    send(home, *slow.random_events(draw, 900, THEN, 4_000, users=40, posts=150, erasures=False))
    send(home, Event("retweet", THEN, "u0", "newest"))  # an export knows no time of a share that was undone
    rebuild(home, engine="native")
    propagate(home)
    export_tables(home, tmp_path / "data", "parquet")

    rebuild_files(home.settings, [tmp_path / "data"], out)
    assert edges_in(out / "similar.parquet") == stored_edges(home, "SIMILAR")
    expected = {pair: score for pair, score in stored_edges(home, "PROB").items() if score > 1e-13}
    assert len(expected) > 100
    for replay in 0, 0.4, 1:
        result = propagate_files(home.settings, [tmp_path / "data"], out, replay)
        found = edges_in(out / "prob.parquet")
        assert {pair: score for pair, score in found.items() if score > 1e-13} == pytest.approx(expected)
        assert (result["scores"], "replayed" in result) == (len(found), replay > 0)


def test_nothing_of_the_users_own_is_overwritten(tmp_path, out):
    data = saved(tmp_path / "data", *slow.random_network(5))
    with pytest.raises(SimGraphError, match="holds the data"):
        rebuild_files(load_settings(), data, data[0])
    with pytest.raises(SimGraphError, match="holds no graph yet"):
        propagate_files(load_settings(), data, out)
    out.mkdir()
    (out / "similar.parquet").write_text("mine")
    with pytest.raises(SimGraphError, match="Move it away"):
        rebuild_files(load_settings(), data, out)
    assert (out / "similar.parquet").read_text() == "mine"


@pytest.mark.parametrize("score", [1.5, 0, None, "high"])
def test_a_graph_that_could_not_have_been_built_is_refused(tmp_path, score):
    data = saved(tmp_path / "data", *slow.random_network(5))
    pd.DataFrame({"user": ["7"], "other": ["10"], "score": [score]}).to_parquet(tmp_path / "similar.parquet")
    with pytest.raises(SimGraphError, match=r"Cannot use .*similar\.parquet"):
        propagate_files(load_settings(), data, tmp_path)


def test_the_commands_start_no_database(tmp_path, out):
    [data], home = saved(tmp_path / "data", *slow.random_network(6)), tmp_path / "home"

    def run(*arguments):
        return CliRunner().invoke(app, [*map(str, arguments), "--home", str(home), "--json"])

    assert json.loads(run("rebuild", "--data", data, "--out", out).stdout)["edges"] > 0
    assert json.loads(run("propagate", "--data", data, "--out", out, "--replay", 0.1).stdout)["scores"] > 0
    assert run("rebuild", "--data", data).exit_code == 2
    assert run("rebuild", "--data", data, "--out", out, "--engine", "cypher").exit_code == 2
    assert run("propagate", "--replay", 0.1).exit_code == 2
    assert not home.exists()
