import random

import pandas as pd
import pyarrow as pa
import pytest

from simgraph.errors import InvalidInputError
from simgraph.files import merging
from simgraph.network.tables import SCHEMAS
from simgraph.network.text import tombstone_of

NETWORK = {
    "a_users.csv": "user,handle,party,city\nann,old,R,Oslo\nann,new,,Rome\nann,,,\nloner,,,",
    "hashtags.csv": "user,hashtag\nann,b\nann,a\nann,b",
    "posts.csv": "post,author,time,text,reply_to\np1,bob,20,#Old,p0\np1,ann,30,new,\np1,,40,,",
    "retweets.csv": "user,post,time,author\nbob,p2,50,cy\nbob,p2,45,\nann,p1,60,bob",
    "likes.csv": "user,post,time\nann,p2,41",
    "follows.csv": "follower,followee,time,weight\nbob,ann,9,1\nann,dee,,\nbob,ann,7,2\nbob,ann,,",
    "show_less.csv": "user,post,time\nann,p2,70\nann,p2,80",
}


@pytest.mark.parametrize("slice_", [2, 1000])
def test_repeated_rows_are_merged(read, monkeypatch, slice_):
    monkeypatch.setattr(merging, "_IDS_A_SLICE", slice_)
    result = read(NETWORK)
    profile = {"handle": "new", "hashtags": ["a", "b"], "properties": [("city", "Rome"), ("party", "R")]}
    post = {"author": "ann", "cited_author": "bob", "published": 20, "first_seen": 60, "reply_to": "p0"}
    assert result.tables == {
        "users": [{"user": "ann", **profile}, *({"user": id_} for id_ in ("bob", "cy", "dee", "loner"))],
        "posts": [
            {"post": "p0"},
            {"post": "p1", "text": "new", "hashtags": [], **post},
            {"post": "p2", "cited_author": "cy", "first_seen": 41},
        ],
        "follows": [
            {"source": "ann", "target": "dee"},
            {"source": "bob", "target": "ann", "time": 7, "weight": 2},
        ],
        "retweets": [
            {"source": "ann", "target": "p1", "time": 60},
            {"source": "bob", "target": "p2", "time": 45},
        ],
        "likes": [{"source": "ann", "target": "p2", "time": 41}],
        "show_less": [{"source": "ann", "target": "p2", "time": 80}],
    }
    counts = {"users": 4, "posts": 3, "follows": 4, "retweets": 3, "likes": 1, "blocks": 0}
    assert counts.items() <= result.summary.rows.items()


def test_tables_come_in_their_schemas_and_by_number(staging, tmp_path):
    with staging(NETWORK) as staged:
        assert staged.newest == 60
        assert all(rows.schema == SCHEMAS[table] for table in SCHEMAS for rows in staged.batches(table, 2))
        assert [len(rows) for rows in staged.batches("users", 2)] == [2, 2, 1]
        posts, follows = staged.numbered("posts"), staged.numbered("follows")
    assert posts.select(["author", "cited_author", "reply_to"]).to_pydict() == {
        "author": [None, 0, None],
        "cited_author": [None, 1, 2],
        "reply_to": [None, 0, None],
    }
    assert follows.select(["source", "target"]).to_pydict() == {"source": [0, 1], "target": [3, 0]}
    assert follows["source"].type == follows["target"].type == pa.int32()
    assert not list((tmp_path / "work").iterdir())
    assert not (tmp_path / "rejects.csv").exists()


def test_a_network_without_posts_has_no_newest_time(staging):
    with staging({"a.csv": "follower,followee,time\na,b,5"}) as staged:
        assert staged.newest is None


def test_a_killed_imports_folder_is_removed_and_a_running_ones_is_not(staging, tmp_path):
    (abandoned := tmp_path / "work" / "staging-x").mkdir(parents=True)
    (abandoned / "locked").touch()
    with staging(NETWORK), staging(NETWORK):
        assert not abandoned.exists()
        assert len(list(abandoned.parent.iterdir())) == 2


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("in_a_file", [False, True])
def test_erasure_equals_never_having_read_those_rows(staging, read, contents_of, seed, in_a_file):
    chance = random.Random(seed)

    def some(letter, count):
        return [f"{letter}{chance.randrange(25)}" for _ in range(count)]

    posts = pd.DataFrame({"post": [f"p{i}" for i in range(15)], "author": some("u", 15), "time": 5})
    posts["reply_to"] = some("p", 15)
    likes = pd.DataFrame({"user": some("u", 40), "post": some("p", 40), "time": chance.sample(range(99), 40)})
    likes["author"] = likes["post"].str.replace("p", "u")
    follows = pd.DataFrame({"follower": some("u", 20), "followee": some("u", 20)})
    frames = {"posts": posts, "likes": likes, "follows": follows}
    users, erased_posts = set(some("u", 5)), set(some("p", 3))
    tombstones = {tombstone_of("user", u) for u in users} | {tombstone_of("post", p) for p in erased_posts}

    if in_a_file:
        found = read(frames | {"tombstones": pd.DataFrame({"tombstone": [*tombstones]})}).tables
    else:
        with staging(frames) as staged:
            assert staged.drop_erased(tombstones.intersection) > 0
            found = contents_of(staged)

    authors = dict(zip(likes["post"], likes["author"], strict=True)) | dict(posts[["post", "author"]].values)
    theirs = {post for post, author in authors.items() if author in users}
    buried = {tombstone_of("post", post) for post in theirs} | (tombstones if in_a_file else set())
    assert {row["tombstone"] for row in found.pop("tombstones", [])} == buried
    gone = users | erased_posts | theirs
    posts["reply_to"] = posts["reply_to"].mask(posts["reply_to"].isin(gone))
    likes["author"] = likes["author"].mask(likes["author"].isin(gone))
    assert found == read({name: rows[~rows.isin(gone).any(axis=1)] for name, rows in frames.items()}).tables


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("congress-2020", {"users": 576, "follows": 59_073, "posts": 52_221, "retweets": 16_344}),
        ("ego-twitter", {"follows": 1_768_135, "hashtags": 239_171}),
        ("twitter-2010", {"retweets": 93_040}),
        ("twitter-contacts/train", {"follows": 170_425}),
        ("twitter-contacts/test", {"follows": 54_355}),
        ("twitter-nlp-2021", {"follows": 24_888, "posts": 3_441, "retweets": 7_215}),
    ],
)
def test_real_data_sets_read_whole(staging, shared_data, name, rows):
    with staging([shared_data / name]) as staged:
        assert {kind: count for kind, count in staged.summary.rows.items() if count} == rows
        assert staged.summary.rejected == 0


def test_a_row_of_dashes_is_no_link(read):
    result = read({"a.csv": "follower,followee\n-,-\na,b"})
    assert (result.pairs("follows"), result.reasons) == ([("a", "b")], {2: "follower is empty"})


def test_a_file_named_for_an_undoing_is_refused(read):
    with pytest.raises(InvalidInputError, match="these are not show_less"):
        read({"undo_show_less.csv": "user,post\na,p"})


def test_only_a_later_ungroup_lifts_a_group(read):
    rows = ["a,g,", "a,,true", "b,,true", "b,g,", "c,g,", "c,,false", "c,,", "d,g,true"]
    result = read({"a.csv": "post,group,ungroup,author,time\n" + "".join(f"{row},u,5\n" for row in rows)})
    found = {row["post"]: (row.get("group"), row.get("ungroup")) for row in result["posts"]}
    assert found == {"a": (None, True), "b": ("g", None), "c": ("g", None)}
    assert result.reasons == {9: "ungroup is true beside the group 'g': keep one of the two"}


@pytest.mark.parametrize(
    ("text", "traits"),
    {
        "post,author,time,sensitive\np,,5,true": {"restricted_post"},
        "post,author,time,visibility\np,,5,followers": {"restricted_post"},
        "post,author,time,sensitive,visibility\np,,5,false,public": set(),
        "user,handle,discoverable\na,,false": {"restricted_account"},
    }.items(),
)
def test_rows_that_narrow_an_audience_give_a_trait(staging, text, traits):
    with staging({"a.csv": text}) as staged:
        assert staged.traits == traits


def test_a_quote_outlives_the_erased_post_that_it_quotes(read):
    tombstones = f"tombstone\n{tombstone_of('post', 'gone')}"
    result = read({"a.csv": "post,author,time,quote_of\np,u,5,gone", "b.csv": tombstones})
    assert result["posts"] == [{"post": "p", "author": "u", "published": 5}]
