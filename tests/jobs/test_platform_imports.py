import json

import pytest

import jetstream_messages as sky
from simgraph.errors import InvalidInputError
from simgraph.jobs.importing import import_tables
from simgraph.store import state


def test_events_in_a_file_undo_and_erase_what_is_stored(home, tmp_path):
    (tmp_path / "follows.csv").write_text("follower,followee,time\na,b,1\na,c,1\na,d,1\n")
    import_tables(home, [tmp_path / "follows.csv"])
    events = [
        {"type": "unfollow", "user": "a", "target": "b"},
        {"type": "undismiss", "user": "a", "target": "b"},
        {"type": "unfollow", "user": "a", "target": "c"},
        {"type": "follow", "user": "a", "target": "c", "time": 9},
        {"type": "delete_user", "user": "d"},
    ]
    (tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    import_tables(home, [tmp_path / "events.jsonl"])
    assert [tuple(row) for row in home.database.run("MATCH ()-[f:FOLLOWS]->(b) RETURN b.id, f.at")] == [
        ("c", 9)
    ]
    assert home.database.run("MATCH ()-[:DISMISSED]->(b) RETURN collect(b.id)")[0][0] == ["c"]
    assert state.totals(home.database)["users"] == 3


def test_a_capture_undoes_the_records_of_an_earlier_one(home, tmp_path):
    def capture(*messages):
        (tmp_path / "capture.jsonl").write_text("\n".join(map(json.dumps, messages)))
        import_tables(home, [tmp_path / "capture.jsonl"])
        links = home.database.run("MATCH (a)-[link:LIKED|BLOCKS|FOLLOWS]->() RETURN a.id, type(link)")
        return {(user.removeprefix("did:plc:"), kind) for user, kind in links}

    blocks = [sky.follow("a", "b", key, collection=sky.BLOCK) for key in ("k1", "k2", "k3")]
    capture(sky.like("a", sky.uri("b")), sky.like("c", sky.uri("b")), sky.follow("c", "b"), *blocks)
    unblocks = [sky.delete("a", sky.BLOCK, key) for key in ("k1", "k2", "k3")]
    again = sky.delete("c", sky.FOLLOW, "k1"), sky.follow("c", "b", "k2")
    rest = {("c", "LIKED"), ("c", "FOLLOWS")}
    assert capture(sky.delete("a", sky.LIKE, "k1"), *unblocks[::2], *again) == {("a", "BLOCKS"), *rest}
    assert capture(unblocks[1]) == rest


def test_a_graph_under_other_labels(simadmin, home, environment, neo4j_address):
    home.database.run(
        "CREATE (a:Person {n: 1307553596154798082})-[:KNOWS]->(:Person {n: 2}),"
        " (a)-[:RT {on: datetime('2020-09-20T19:34:00.123456789[Europe/Paris]')}]->(:Tweet {n: '007'})"
    )
    environment["SOURCE_NEO4J_PASSWORD"] = neo4j_address.password

    def imported(*queries):
        options = [word for query in queries for word in ("--query", query)]
        return simadmin("import", "--from-neo4j", neo4j_address.uri, *options, "--json")

    result = imported(
        "follows=MATCH (a)-[:KNOWS]->(b) RETURN a.n AS follower, b.n AS followee",
        "likes=MATCH (a)-[r:RT]->(t) RETURN a.n AS user, t.n AS post, r.on AS time",
    )
    assert (result["follows"], result["likes"], result["rejected"]) == (1, 1, 0)
    (like,) = home.database.run("MATCH (a)-[like:LIKED]->(post) RETURN a.id, post.id, like.at")
    assert tuple(like) == ("1307553596154798082", "007", 1600623240)

    for query, message in {
        "follows=MATCH (a:Person) DETACH DELETE a RETURN 1 AS follower, 2 AS followee": "the query writes",
        "follows=MATCH (a)-[:KNOWS]->(b) RETURN a AS follower, b AS followee": "follower is a whole node",
        "follows=RETURN 1 AS follower": "has no followee",
        "follows=MATCH": "refused the query",
        "friends=RETURN 1": "not a kind of table",
    }.items():
        with pytest.raises(InvalidInputError, match=message):
            imported(query)
    assert home.database.run("MATCH (a:Person) RETURN count(a)")[0][0] == 2


def test_an_import_changes_stored_audiences_only_where_it_says_so(home, tmp_path):
    def imported(**tables):
        for name, text in tables.items():
            (tmp_path / name).write_text(text)
        return import_tables(home, [tmp_path / name for name in tables])

    def stored(fields):
        return [list(row) for row in home.database.run(f"MATCH (n:Post|User) RETURN {fields} ORDER BY n.id")]

    users, posts = (
        "user,handle,discoverable\n",
        "post,author,time,group,ungroup,visibility,sensitive,hashtags\n",
    )
    closed = "".join(f"{post},u,5,g,,followers,true,tea\n" for post in "pq")
    assert imported(users=users + "u,,false\nv,,false", posts=posts + closed)["undiscoverable"] == 2
    imported(users=users + "u,,\nv,,true", posts=posts + "p,u,5,,,,,\nq,u,5,,true,public,false,[]")
    assert stored("n.group, n.visibility, n.sensitive, n.given_hashtags")[:2] == [
        ["g", "followers", True, ["tea"]],
        [None] * 4,
    ]
    assert stored("n.discoverable")[2:] == [[False], [None]]
