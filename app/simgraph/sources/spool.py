"""Holds every row read, in DuckDB, and consolidates them: each id and each link once.

`read_<table>` keeps the rows as they came, with `seq` for their order. `<table>` is what they amount
to. There users and posts have a number `n`, in the order of their ids, by which the rest refers to them.
"""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from simgraph.network.links import LINKS, SHARES, SHOW_LESS, Link
from simgraph.network.tables import SCHEMAS, Batch

MEMORY_LIMIT = "1GB"


def _from_each(links: tuple[Link, ...], columns: str) -> str:
    return " UNION ALL ".join(f"SELECT {columns} FROM read_{link.table}" for link in links)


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

# arg_max passes over nulls, so it gives the last value known.
_USERS = """
    WITH profiles AS (
        SELECT "user" AS id, arg_max(handle, seq) AS handle, arg_max(opted_out, seq) AS opted_out
        FROM read_users GROUP BY ALL
    ), tags AS (
        SELECT id, list_sort(list(tag)) AS hashtags
        FROM (SELECT DISTINCT "user" AS id, unnest(hashtags) AS tag FROM read_users) GROUP BY id
    ), entries AS (
        SELECT id, key, arg_max(value, seq) AS value
        FROM (SELECT "user" AS id, seq, unnest(map_entries(properties), recursive := true) FROM read_users)
        WHERE value IS NOT NULL GROUP BY ALL
    ), maps AS (
        SELECT id, map_from_entries(list_sort(list((key, value)))) AS properties FROM entries GROUP BY id
    )
    SELECT n, id AS "user", handle, opted_out, hashtags, properties
    FROM user_ids LEFT JOIN profiles USING (id) LEFT JOIN tags USING (id) LEFT JOIN maps USING (id)"""

# Texts are joined afterwards, since DuckDB can spill a join to disk but not an aggregate's strings.
_POSTS = f"""
    WITH facts AS (
        SELECT post AS id, arg_max(author, seq) AS author, arg_max(cited_author, seq) AS cited_author,
            min(published) AS published, min(first_seen) AS first_seen,
            max(seq) FILTER (text IS NOT NULL) AS text_seq,
            max(seq) FILTER (hashtags IS NOT NULL) AS tags_seq,
            arg_max(lang, seq) AS lang, arg_max(reply_to, seq) AS reply_to,
            arg_max("group", seq) AS "group", arg_max(hidden, seq) AS hidden
        FROM (
            FROM read_posts UNION ALL BY NAME
            ({_from_each(SHARES, "target AS post, author AS cited_author, time AS first_seen, seq")})
        ) GROUP BY post
    )
    SELECT own.n, own.id AS post, author.n AS author, cited.n AS cited_author, published, first_seen,
        text_seq, tags_seq, lang, parent.n AS reply_to, "group", hidden
    FROM post_ids own LEFT JOIN facts USING (id)
    LEFT JOIN user_ids author ON author.id = facts.author
    LEFT JOIN user_ids cited ON cited.id = facts.cited_author
    LEFT JOIN post_ids parent ON parent.id = facts.reply_to"""
_POSTS_WITH_TEXT = """
    SELECT post_facts.* EXCLUDE (text_seq, tags_seq), texts.text, tags.hashtags FROM post_facts
    LEFT JOIN read_posts texts ON texts.seq = text_seq LEFT JOIN read_posts tags ON tags.seq = tags_seq"""


def _links(link: Link) -> str:
    return f"""
    SELECT s.n AS source, t.n AS target, {"max" if link is SHOW_LESS else "min"}(time) AS time,
        arg_max(weight, seq) AS weight
    FROM read_{link.table} JOIN user_ids s ON s.id = source JOIN {link.to}_ids t ON t.id = target
    GROUP BY ALL"""


def open_spool(folder: Path) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(
        config={
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(folder),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
    )
    db.execute("SET enable_progress_bar = false")
    for table, schema in SCHEMAS.items():
        db.from_arrow(schema.append(pa.field("seq", pa.int64())).empty_table()).create(f"read_{table}")
    for link in SHARES:
        db.execute(f"ALTER TABLE read_{link.table} ADD author VARCHAR")
    return db


def add(db: duckdb.DuckDBPyConnection, batch: Batch, rows_before: int) -> None:
    """Columns that the batch lacks are unknown."""
    order = pa.array(np.arange(rows_before, rows_before + len(batch.rows)))
    db.register("batch", batch.rows.append_column("seq", order))
    db.execute(f"INSERT INTO read_{batch.table} BY NAME FROM batch")
    db.unregister("batch")


def consolidate(db: duckdb.DuckDBPyConnection) -> None:
    tables = {
        "tombstones": "SELECT DISTINCT tombstone FROM read_tombstones",
        "user_ids": _NUMBERED.format(mentions=_USER_MENTIONS),
        "post_ids": _NUMBERED.format(mentions=_POST_MENTIONS),
        "users": _USERS,
        "post_facts": _POSTS,
        **{link.table: _links(link) for link in LINKS},
    }
    for table, query in tables.items():
        db.execute(f"CREATE OR REPLACE TABLE {table} AS {query}")
    db.execute(f"CREATE OR REPLACE VIEW posts AS {_POSTS_WITH_TEXT}")


def forget(db: duckdb.DuckDBPyConnection, users: list[str], posts: list[str]) -> None:
    """Removes rows as they were read, so that nothing that followed from them remains either."""
    for name, ids in (("erased_users", users), ("named_posts", posts)):
        db.register(name, pa.table({"id": pa.array(ids, pa.string())}))
    db.execute("""
        CREATE OR REPLACE TABLE erased_posts AS FROM named_posts UNION
        SELECT post FROM post_facts JOIN user_ids u ON u.n = coalesce(author, cited_author)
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
