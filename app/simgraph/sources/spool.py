"""Holds every row read, in DuckDB, and consolidates them: each id and each link once.

`read_<table>` keeps the rows as they came, with `seq` for their order. `<table>` is what they amount
to. There users and posts have a number `n`, in the order of their ids, by which the rest refers to them.
"""

import os
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from simgraph.network.links import LINKS, SHARES, SHOW_LESS, Link
from simgraph.network.tables import SCHEMAS, Batch

MEMORY_LIMIT = "1GB"
_MAX_THREADS = 4  # each needs its own part of that memory
_IDS_A_SLICE = 50_000


def _from_each(links: tuple[Link, ...], columns: str) -> str:
    return " UNION ALL ".join(f"SELECT {columns} FROM read_{link.table}" for link in links)


# What rows hold only as they are read. `record` is the key by which a later row can undo a link.
_AUTHOR, _RECORD = pa.field("author", pa.string()), pa.field("record", pa.string())
_EXTRA: dict[str, pa.Schema] = {
    **{link.table: pa.schema([_AUTHOR, _RECORD]) for link in LINKS},
    "undoings": pa.schema(dict.fromkeys(("link", "source", "target", "record"), pa.string())),
}

_TO_USERS = tuple(link for link in LINKS if link.to == "user")
_TO_POSTS = tuple(link for link in LINKS if link.to == "post")

_USER_MENTIONS = f"""
    SELECT "user" FROM read_users
    UNION ALL SELECT unnest([author, cited_author]) FROM read_posts
    UNION ALL {_from_each(LINKS, "source")}
    UNION ALL {_from_each(_TO_USERS, "target")}
    UNION ALL {_from_each(SHARES, "author")}"""
_POST_MENTIONS = f"""
    SELECT unnest([post, reply_to]) FROM read_posts UNION ALL {_from_each(_TO_POSTS, "target")}"""
_NUMBERED = """
    SELECT (row_number() OVER (ORDER BY id) - 1)::INTEGER AS n, id
    FROM (SELECT DISTINCT id FROM ({mentions}) mentions(id) WHERE id IS NOT NULL)"""

_USER_ROWS = 'SELECT n, read_users.* EXCLUDE "user" FROM read_users JOIN user_ids ON id = "user"'
_POST_ROWS = f"""
    SELECT n, rows.* EXCLUDE post FROM (
        FROM read_posts UNION ALL BY NAME
        ({_from_each(SHARES, "target AS post, author AS cited_author, time AS first_seen, seq")})
    ) rows JOIN post_ids ON id = post"""

# arg_max passes over nulls, so it gives the last value known.
_MERGED_USERS = """
    SELECT n, id AS "user", handle, opted_out, hashtags, properties FROM ids
    LEFT JOIN (
        SELECT n, arg_max(handle, seq) AS handle, arg_max(opted_out, seq) AS opted_out FROM rows GROUP BY n
    ) USING (n)
    LEFT JOIN (
        SELECT n, list_sort(list(tag)) AS hashtags
        FROM (SELECT DISTINCT n, unnest(hashtags) AS tag FROM rows) GROUP BY n
    ) USING (n)
    LEFT JOIN (
        SELECT n, map_from_entries(list_sort(list((key, value)))) AS properties FROM (
            SELECT n, key, arg_max(value, seq) AS value
            FROM (SELECT n, seq, unnest(map_entries(properties), recursive := true) FROM rows)
            WHERE value IS NOT NULL GROUP BY n, key
        ) GROUP BY n
    ) USING (n)"""
_MERGED_POSTS = """
    SELECT n, id AS post, merged.* EXCLUDE n FROM ids LEFT JOIN (
        SELECT n, min(published) AS published, min(first_seen) AS first_seen,
            arg_max(COLUMNS(* EXCLUDE (n, seq, published, first_seen)), seq)
        FROM rows GROUP BY n
    ) merged USING (n)"""

POST_REFERENCES = {"author": "user", "cited_author": "user", "reply_to": "post"}


def _links(link: Link) -> str:
    return f"""
    SELECT s.n AS source, t.n AS target, {"max" if link is SHOW_LESS else "min"}(time) AS time,
        arg_max(weight, seq) AS weight
    FROM read_{link.table} made {_unless_undone(link, "target")} {_unless_undone(link, "record")}
    JOIN user_ids s ON s.id = made.source JOIN {link.to}_ids t ON t.id = made.target
    GROUP BY ALL"""


def _unless_undone(link: Link, by: str) -> str:
    return f"""
    ANTI JOIN (
        SELECT source, {by}, max(seq) AS last FROM read_undoings WHERE link = '{link.table}' GROUP BY ALL
    ) by_{by} ON by_{by}.source = made.source AND by_{by}.{by} = made.{by} AND by_{by}.last > made.seq"""


def open_spool(folder: Path) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(
        config={
            "memory_limit": MEMORY_LIMIT,
            "threads": min(os.cpu_count() or 1, _MAX_THREADS),
            "temp_directory": str(folder),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
    )
    db.execute("SET enable_progress_bar = false")
    for table in SCHEMAS | _EXTRA:
        db.from_arrow(schema_as_read(table).empty_table()).create(f"read_{table}")
    return db


def schema_as_read(table: str) -> pa.Schema:
    return pa.schema([*SCHEMAS.get(table, ()), *_EXTRA.get(table, ()), pa.field("seq", pa.int64())])


def add(db: duckdb.DuckDBPyConnection, batch: Batch, rows_before: int) -> None:
    """Columns that the batch lacks are unknown."""
    rows = batch.rows
    if "seq" not in rows.column_names:
        rows = rows.append_column("seq", pa.array(np.arange(rows_before, rows_before + len(rows))))
    db.register("batch", rows)
    db.execute(f"INSERT INTO read_{batch.table} BY NAME FROM batch")
    db.unregister("batch")


def consolidate(db: duckdb.DuckDBPyConnection) -> None:
    _create(db, "tombstones", "SELECT DISTINCT tombstone FROM read_tombstones")
    _create(db, "user_ids", _NUMBERED.format(mentions=_USER_MENTIONS))
    _create(db, "post_ids", _NUMBERED.format(mentions=_POST_MENTIONS))
    _merge(db, "user", _USER_ROWS, _MERGED_USERS)
    _merge(db, "post", _POST_ROWS, _MERGED_POSTS)
    for column, to in POST_REFERENCES.items():
        numbered = f"posts.* REPLACE (ids.n AS {column})"
        _create(db, "posts", f"SELECT {numbered} FROM posts LEFT JOIN {to}_ids ids ON id = {column}")
    for link in LINKS:
        _create(db, link.table, _links(link))


def _create(db: duckdb.DuckDBPyConnection, table: str, query: str) -> None:
    db.execute(f"CREATE OR REPLACE TABLE {table} AS {query}")


def _merge(db: duckdb.DuckDBPyConnection, kind: str, rows: str, merged: str) -> None:
    """A slice at a time: DuckDB can spill a join or a sort, but not an aggregate of texts or lists."""
    _create(db, "sorted", f"{rows} ORDER BY n")
    for first in range(0, max(len(db.table(f"{kind}_ids")), 1), _IDS_A_SLICE):
        within = f"n >= {first} AND n < {first + _IDS_A_SLICE}"
        query = f"WITH ids AS (FROM {kind}_ids WHERE {within}), rows AS (FROM sorted WHERE {within}) {merged}"
        if first:
            db.execute(f"INSERT INTO {kind}s {query}")
        else:
            _create(db, f"{kind}s", query)
    db.execute("DROP TABLE sorted")


def forget(db: duckdb.DuckDBPyConnection, users: list[str], posts: list[str]) -> None:
    """Removes rows as they were read, so that nothing that followed from them remains either."""
    for name, ids in (("erased_users", users), ("named_posts", posts)):
        db.register(name, pa.table({"id": pa.array(ids, pa.string())}))
    db.execute("""
        CREATE OR REPLACE TABLE erased_posts AS FROM named_posts UNION
        SELECT post FROM posts JOIN user_ids u ON u.n = coalesce(author, cited_author)
        WHERE u.id IN (FROM erased_users);
        DELETE FROM read_users WHERE "user" IN (FROM erased_users);
        DELETE FROM read_posts WHERE post IN (FROM erased_posts) OR author IN (FROM erased_users);
        UPDATE read_posts SET cited_author = NULL WHERE cited_author IN (FROM erased_users);
        UPDATE read_posts SET reply_to = NULL WHERE reply_to IN (FROM erased_posts)""")
    for link in LINKS:
        db.execute(f"""
            DELETE FROM read_{link.table}
            WHERE source IN (FROM erased_users) OR target IN (FROM erased_{link.to}s)""")
    for link in SHARES:
        db.execute(f"UPDATE read_{link.table} SET author = NULL WHERE author IN (FROM erased_users)")
    consolidate(db)
