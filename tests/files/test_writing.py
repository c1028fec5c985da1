import csv
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from simgraph.errors import InvalidInputError
from simgraph.files.escaping import MARKER
from simgraph.files.writing import write_tables
from simgraph.network.events import LINKS, SHARES
from simgraph.network.tables import SCHEMAS, Batch
from simgraph.network.text import hashtags_in

AWKWARD = ["=1+1", "'=1+1", "'", "''a", "@bob", "-5", "+", "\t=x", " =x", "a ", " ", "\u00a0", "a\r\nb", "\r"]
AWKWARD += ['"', "a,b", "a;b", "NA", "007", "1.0", "1.3E+18", "1,000", "#N/A", "#tag", "\0", "\ufeffx"]
AWKWARD += ["user", "handle", "follower", "followee", "post", "time", MARKER]
TEXTS = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=6)
TIMES = st.integers(0, 1000) | st.integers(10**9, 1_700_000_000)
TAGS = st.lists(st.sampled_from(["a", "é", "-x", "a b", "a;b", "na", "[]"]), min_size=1, unique=True)
PROPERTIES = [
    "party",
    "Party",
    "=cmd",
    "'q",
    "Handle",
    "username",
    "post",
    "time",
    "a,b",
    'a"b',
    "2020",
    "type",
]


def known(row):
    return {name: value for name, value in row.items() if value is not None}


@st.composite
def networks(draw):
    """As staging gives them: each id and link once, in order."""

    def maybe(strategy):
        return draw(st.none() | strategy)

    users, posts = (sorted(draw(st.sets(TEXTS, min_size=1, max_size=5))) for _ in range(2))
    ids = {"user": st.sampled_from(users), "post": st.sampled_from(posts)}
    tables = {"tombstones": [{"tombstone": "0" * 32}] * draw(st.booleans()), "users": [], "posts": []}
    for link in LINKS:
        pairs = sorted(draw(st.sets(st.tuples(ids["user"], ids[link.to]), max_size=3)))
        times = TIMES if link in SHARES else st.none() | TIMES
        weights = st.none() | st.floats(allow_nan=False, allow_infinity=False)
        tables[link.table] = [
            {"source": s, "target": t, "time": draw(times), "weight": draw(weights)} for s, t in pairs
        ]
    for user in users:
        tags = maybe(st.sets(st.sampled_from(["a", "é", "-x", "1.0", "hashtag"]), min_size=1).map(sorted))
        properties = draw(st.dictionaries(st.sampled_from(PROPERTIES), TEXTS, max_size=3))
        row = {"user": user, "handle": maybe(TEXTS), "opted_out": maybe(st.just(True)), "hashtags": tags}
        row |= {"discoverable": maybe(st.just(False)), "interests": maybe(st.lists(TEXTS, max_size=2))}
        tables["users"].append(row | {"properties": sorted(properties.items()) or None})
    for post in posts:
        shared = [row["time"] for link in SHARES for row in tables[link.table] if row["target"] == post]
        row = {"post": post, "published": maybe(TIMES), "first_seen": min(shared, default=maybe(TIMES))}
        row |= {name: maybe(ids["user"]) for name in ("author", "cited_author")}
        row |= {name: maybe(TEXTS) for name in ("text", "lang", "group")}
        row |= {name: maybe(ids["post"]) for name in ("reply_to", "quote_of")}
        row |= {name: maybe(st.just(True)) for name in ("hidden", "sensitive")}
        row |= {"visibility": maybe(st.just("followers")), "given_hashtags": maybe(TAGS)}
        tables["posts"].append(row | {"hashtags": row["text"] and hashtags_in(row["text"])})
    return {table: [known(row) for row in rows] for table, rows in tables.items() if rows}


def batches_of(tables, size=2):
    for table, rows in tables.items():
        whole = pa.Table.from_pylist(rows, SCHEMAS[table])
        yield from (Batch(table, whole.slice(start, size)) for start in range(0, len(rows), size))


def formulas_in(folder):
    for path in folder.iterdir():
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        cells = [cell for row in rows for name, cell in zip(header, row, strict=True) if name != "weight"]
        yield from (c for c in header + cells if c.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")))


@pytest.mark.parametrize("format_", ["csv", "parquet"])
@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(network=networks())
def test_any_network_imports_back_unchanged(read, format_, network):
    with tempfile.TemporaryDirectory() as folder:
        write_tables(batches_of(network), Path(folder), format_)
        result = read([Path(folder)])
        assert format_ == "parquet" or not list(formulas_in(Path(folder)))
    assert (result.tables, result.rejects) == (network, [])


@pytest.mark.parametrize("id_", AWKWARD)
def test_an_awkward_id_survives_alone_in_its_column(read, tmp_path, id_):
    write_tables(batches_of({"follows": [{"source": id_, "target": "followee"}]}), tmp_path / "out")
    assert read([tmp_path / "out" / "follows.csv"]).pairs("follows") == [(id_, "followee")]


def test_a_foreign_apostrophe_is_kept(read):
    result = read({"a.csv": "post,author,time,text\n1,u,1,'=1+1\n2,u,1,'Tis so"})
    assert [row["text"] for row in result["posts"]] == ["'=1+1", "'Tis so"]


def test_a_plain_network_has_the_public_headers_alone(tmp_path):
    network = {
        "users": [{"user": "u", "opted_out": False}],
        "posts": [{"post": "p", "author": "u", "published": 5, "text": "Hi", "hidden": False}],
        "mutes": [{"source": "u", "target": "v"}],
    }
    rows = write_tables(batches_of(network), tmp_path)
    assert rows == {
        "users": 1,
        "posts": 1,
        "mutes": 1,
        "follows": 0,
        "retweets": 0,
        "likes": 0,
        "hashtags": 0,
    }
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "users.csv": "user,handle\nu,\n",
        "posts.csv": "post,author,time,text\np,u,5,Hi\n",
        "follows.csv": "follower,followee\n",
        "retweets.csv": "user,post,time\n",
        "likes.csv": "user,post,time\n",
        "hashtags.csv": "user,hashtag\n",
        "mutes.csv": "user,target,time\nu,v,\n",
    }


def test_a_folder_that_holds_tables_is_refused(folder_of):
    folder = folder_of({"mine.csv.gz": "precious"})
    with pytest.raises(InvalidInputError, match=r"already holds mine\.csv\.gz"):
        write_tables([], folder)
    assert [path.read_text() for path in folder.iterdir()] == ["precious"]


def test_an_interrupted_export_leaves_nothing_to_import(read, tmp_path):
    def interrupted():
        yield from batches_of({"users": [{"user": "u"}]})
        with pytest.raises(InvalidInputError, match="did not finish"):  # as it would stay after a kill
            read([tmp_path / "out"])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_tables(interrupted(), tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())
