"""Events, imports and exports, and the database's own bookkeeping."""

import random
import time

import pandas as pd
import py2neo
import pytest

import slow
from graphs import facts_of, frames_of, send, stored_graph, stored_network
from neo4j_fixtures import emptied, own_home
from simgraph.engine.state import State
from simgraph.errors import InvalidInputError, SimGraphError
from simgraph.jobs import importing
from simgraph.jobs.importing import export_tables, import_tables
from simgraph.jobs.offline import read_network
from simgraph.jobs.pruning import prune
from simgraph.jobs.status import clock, status
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.network.events import Event
from simgraph.network.network import Network
from simgraph.network.rows import Rows
from simgraph.network.text import tombstone_of
from simgraph.store import erasure, log, state, tables

NOW = int(time.time())
DAY = 86400


def send_randomly(home, seed):
    draw = random.Random(seed)
    for _ in range(12):
        send(home, *slow.random_events(draw, draw.choice([1, 10, 40]), NOW, DAY, users=20, posts=25))
        erasure.purge(home.database)


@pytest.mark.parametrize("seed", range(3))
def test_following_the_log_gives_the_network_that_loading_does(home, seed):
    send_randomly(home, seed)
    follower = State(Network(), Rows(), NOW, DAY / 2, PropagationSettings())
    for change in log.changes_since(home.database, 0)[1]:
        for event in change.body:
            follower.apply(event)
    follower.settle()
    assert facts_of(follower.network) == facts_of(stored_network(home))


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_export_imports_back_to_the_same_graph(open_home, neo4j_address, tmp_path, format):
    home = open_home()
    users = pd.DataFrame({"user": ["u1", "alone"], "handle": ["one", None], "party": ["=R", "D"]})
    follows = pd.DataFrame({"follower": ["007"], "followee": ["NA"], "weight": [2.5]})
    hashtags = pd.DataFrame({"user": ["007"], "hashtag": ["nlp"]})
    import_tables(home, {"users": users, "follows": follows, "hashtags": hashtags})
    send_randomly(home, 7)
    graph, facts = stored_graph(home), facts_of(stored_network(home))
    assert {"SimGraphTombstone", "BLOCKS", "SAW", "REPLY_TO"} <= {row[0] for row in graph}
    export_tables(home, tmp_path / "out", format)

    emptied(neo4j_address, tmp_path)
    for _ in range(2):
        assert import_tables(again := open_home(), [tmp_path / "out"])["rejected"] == 0
        assert stored_graph(again) == graph
    assert facts_of(read_network([tmp_path / "out"])) == facts


def test_an_interrupted_import_is_finished_by_running_it_again(home, monkeypatch):
    shares, follows = slow.random_network(0)
    frames, write = frames_of(shares, follows, NOW - 30 * DAY), tables.TableWriter.write

    def interrupted(writer, table, rows):
        write(writer, table, rows.slice(0, 20) if table == "retweets" else rows)
        if table == "retweets":
            raise KeyboardInterrupt

    monkeypatch.setattr(tables.TableWriter, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        import_tables(home, frames)
    monkeypatch.undo()
    assert status(home)["retweets"] == 20
    import_tables(home, frames)
    assert facts_of(stored_network(home)) == facts_of(read_network(frames))
    assert (clock(home)["clock"], home.now()) == ("archive", NOW - 30 * DAY)


def test_a_table_that_makes_no_sense_keeps_all_others_out(home):
    frames = frames_of(*slow.random_network(0), NOW) | {"weather": pd.DataFrame({"rain": [1], "wind": [2]})}
    with pytest.raises(InvalidInputError, match="weather"):
        import_tables(home, frames)
    assert stored_graph(home) == []


def test_old_data_makes_an_archive_only_of_an_empty_database(home):
    send(home, Event("retweet", NOW, "a", "p"))
    import_tables(home, frames_of({("b", "old")}, set(), NOW - 30 * DAY))
    assert clock(home)["clock"] == "live"
    assert clock(home, "archive")["now"] == NOW


def test_no_import_brings_back_what_was_erased_and_a_tombstone_erases(open_home, neo4j_address, tmp_path):
    home, frames = open_home(), frames_of({(user, post) for user in "ab" for post in "pq"}, {("b", "a")}, NOW)
    send(home, Event("delete_user", NOW, "a"), Event("delete_post", NOW, post="p"))
    import_tables(home, frames)
    graph = stored_graph(home)
    assert [row[1] for row in graph if row[0] in ("User", "Post")] == ["q", "b"]

    export_tables(home, tmp_path / "out")
    emptied(neo4j_address, tmp_path)
    import_tables(home := open_home(), frames)
    import_tables(home, [tmp_path / "out"])
    assert stored_graph(home) == graph


def test_an_account_is_purged_in_batches_with_its_posts(home):
    fans = [Event("follow", NOW, f"fan{n}", target="star") for n in range(5_000)]
    send(home, *fans, Event("post", NOW, "star", "hit"), Event("like", NOW, "fan0", "hit"))
    send(home, Event("delete_user", NOW, "star"))
    erasure.purge(home.database)
    send(home, Event("like", NOW, "fan1", "hit"))
    assert [status(home)[count] for count in ("users", "posts", "follows", "likes")] == [5_000, 0, 0, 0]


def test_prune_removes_old_posts_with_their_shares(open_home):
    home, old = open_home(retention_days=7), NOW - 8 * DAY
    send(
        home,
        Event("retweet", old, "a", "old"),
        Event("like", NOW, "b", "old"),
        Event("seen", old, "a", "unknown"),
    )
    send(home, Event("retweet", NOW - 6 * DAY, "a", "young"), Event("follow", old, "a", target="b"))
    assert (prune(home, dry_run=True)["shares"], status(home)["posts"]) == (2, 3)
    prune(home)
    assert [row[:2] for row in stored_graph(home)] == [
        *[
            ("Post", "young"),
            ("SimGraphTombstone", tombstone_of("post", "old")),
            ("User", "a"),
            ("User", "b"),
        ],
        *[("FOLLOWS", "a"), ("RETWEETED", "a")],
    ]
    with pytest.raises(InvalidInputError, match="live posts"):
        open_home(retention_days=1)


def test_a_database_with_someone_elses_users_is_left_alone(home):
    database = home.connect(start=False)
    database.run("CREATE (:User {email: 'a@example.org'})")
    with pytest.raises(SimGraphError, match="someone else's :User"):
        status(home)
    assert database.run("MATCH (n) RETURN count(n)")[0][0] == 1
    database.close()


def test_a_database_from_a_newer_release_is_refused(open_home):
    database = open_home().database
    state.set_state(database, migrations=[*state.read_state(database).migrations, "future"])
    with pytest.raises(SimGraphError, match="newer SimGraph"):
        status(open_home())


def test_py2neo_reads_the_graph(home, neo4j_address):
    send(home, Event("post", NOW, "007", "p", text="Hello #World"), Event("retweet", NOW, "NA", "p"))
    graph = py2neo.Graph(neo4j_address.uri, auth=(neo4j_address.username, neo4j_address.password))
    text = "MATCH (a:User)-[:POSTED]->(p:Post)<-[r:RETWEETED]-(b) RETURN a.id, p.hashtags, r.at, b.name"
    assert graph.run(text).to_table() == [("007", ["world"], NOW, "NA")]
    graph.service.connector.close()


def test_the_offline_importer_gives_the_same_graph(home, shared_data, monkeypatch):
    monkeypatch.setattr(importing, "OFFLINE_ROWS", 1_000)
    inputs = [shared_data / "twitter-nlp-2021", shared_data.parent / "formats/bluesky/expected_v1.jsonl"]
    import_tables(home, inputs)
    with own_home() as local:
        epoch = state.read_state(local.database).epoch
        import_tables(local, inputs)
        assert state.read_state(local.database).epoch != epoch, "the database was not replaced"
        assert (stored_graph(local), clock(local)) == (stored_graph(home), clock(home))
