import pandas as pd
import pytest

from bare_driver import answers, query
from simgraph.localdb import admin
from simgraph.localdb.options import choose_ports
from simgraph.localdb.server import LocalOptions, LocalServer
from simgraph.network.tables import SCHEMAS

TEXTS = [
    "a\nb",
    "a\r\nb",
    "a\rb",
    " padded ",
    '"q"',
    "back\\",
    '\\"',
    "nul\0l",
    "\ufeffx",
    "\n",
    "NULL",
    "🙂",
]
COLUMNS = ["a:int", ":LABEL", "x,y", 'q"r', "é 🙂", "tags[]", "a`b", "back\\", "$1", "it's", "ID"]
RENAMED = {"Posts (2020)": "Posts [2020]", "a{b": "a[b", "two\nlines": "two lines", "name": "profile_name"}
FRAMES = {
    "users": pd.DataFrame(
        [{"user": "007", "handle": "bond", "opted_out": True} | {c: c for c in [*COLUMNS, *RENAMED]}]
    ).assign(discoverable=False, interests=[["a;b", ' "c", d']]),
    "hashtags": pd.DataFrame({"user": "007", "hashtag": ["a", "b,c"]}),
    "texts": pd.DataFrame({"post": TEXTS, "author": None, "time": 1, "text": TEXTS}),
    "posts": pd.DataFrame(
        [{"post": "p", "author": "007", "time": 5, "text": "#A #b", "lang": "en", "reply_to": "old"}]
    ).assign(group="g", hidden=True, quote_of="q", hashtags="C d", sensitive=True, visibility="followers"),
    "open": pd.DataFrame(
        {"post": ["\n"], "author": None, "time": 1, "hashtags": "[]", "visibility": "public"}
    ),
    "likes": pd.DataFrame({"user": "007", "post": ["p", "q"], "time": [6, 7], "author": "NA"}),
    "follows": pd.DataFrame({"follower": ["007", "NA"], "followee": ["NA", "007"], "weight": [0.5, None]}),
}


@pytest.fixture
def server(tmp_path):
    bolt, http = choose_ports()
    options = LocalOptions(heap_mb=512, page_cache_mb=64, bolt_port=bolt, http_port=http)
    server = LocalServer(tmp_path / "home", options, answers)
    yield server
    server.stop()


def test_the_offline_importer_builds_the_graph(staging, server, tmp_path):
    with (
        staging(FRAMES | {"tombstones": pd.DataFrame({"tombstone": ["a" * 32]})}) as staged,
        server.prepare_import(*staged.write_neo4j_csv(tmp_path / "it's")) as built,
    ):
        server.adopt(built)
    credentials = server.start()

    assert query(credentials, "MATCH (t:SimGraphTombstone) RETURN properties(t)") == [[{"id": "a" * 32}]]
    users = dict(query(credentials, "MATCH (u:User) RETURN u.id, properties(u)"))
    properties = {name: name for name in COLUMNS} | {name: column for column, name in RENAMED.items()}
    properties |= {"discoverable": False, "interests": ["a;b", ' "c", d']}
    assert users == {
        "007": {"id": "007", "name": "bond", "opted_out": True, "hashtags": ["a", "b,c"], **properties},
        "NA": {"id": "NA", "name": "NA"},
    }
    details = {"text": "#A #b", "hashtags": ["a", "b"], "lang": "en", "group": "g", "hidden": True}
    details |= {"given_hashtags": ["c", "d"], "sensitive": True, "visibility": "followers"}
    assert dict(query(credentials, "MATCH (p:Post) RETURN p.id, properties(p)")) == {
        "p": {"id": "p", "at": 5, "published": 5, **details},
        "q": {"id": "q", "at": 7},
        "old": {"id": "old"},
        **{text: {"id": text, "at": 1, "published": 1, "text": text} for text in TEXTS},
    }
    assert query(
        credentials, "MATCH (a)-[r]->(b) RETURN type(r) AS t, a.id, b.id, properties(r) ORDER BY t, b.id"
    ) == [
        ["FOLLOWS", "NA", "007", {}],
        ["FOLLOWS", "007", "NA", {"weight": 0.5}],
        ["LIKED", "007", "p", {"at": 6}],
        ["LIKED", "007", "q", {"at": 7}],
        ["POSTED", "007", "p", {}],
        ["POSTED", "NA", "q", {}],
        ["QUOTES", "p", "q", {}],
        ["REPLY_TO", "p", "old", {}],
    ]


def test_the_importer_takes_more_plain_rows_than_its_buffer_holds(staging, server, tmp_path, monkeypatch):
    monkeypatch.setattr(admin, "LONGEST_FIELD", "2m")
    posts = pd.DataFrame(
        {"post": [f"p{n:030}" for n in range(100_000)], "author": "a", "time": 5, "text": None}
    )
    posts.loc[99_999, "text"] = "two\nlines"
    with (
        staging({"posts": posts}) as staged,
        server.prepare_import(*staged.write_neo4j_csv(tmp_path)) as built,
    ):
        server.adopt(built)
    assert query(server.start(), "MATCH (p:Post) RETURN count(p), max(p.text)") == [[100_000, "two\nlines"]]


def test_released_rows_can_be_merged_again(staging):
    with staging(FRAMES) as staged:
        before = {table: staged.numbered(table) for table in SCHEMAS}
        staged.release()
        staged.merge()
        assert {table: staged.numbered(table) for table in SCHEMAS} == before
