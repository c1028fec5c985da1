"""The merging of the spool's rows: each id and each link once, in the DuckDB table `<table>`.

Users and posts get a number `n`, in the order of their ids, by which the rest refers to them.
"""

import duckdb

from simgraph import progress
from simgraph.network.events import KEYED, LINKS, SHARES, Link

_IDS_A_SLICE = 100_000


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
    SELECT unnest([post, reply_to, quote_of]) FROM read_posts UNION ALL {_from_each(_TO_POSTS, "target")}"""
_NUMBERED = """
    SELECT (row_number() OVER (ORDER BY id) - 1)::INTEGER AS n, id
    FROM (SELECT DISTINCT id FROM ({mentions}) mentions(id) WHERE id IS NOT NULL)"""

_USER_ROWS = 'SELECT n, read_users.* EXCLUDE "user" FROM read_users JOIN user_ids ON id = "user"'
_SHARE_ROWS = _from_each(SHARES, "target AS post, author AS cited_author, time, seq")
_POST_ROWS = f"""
    SELECT n, rows.* EXCLUDE post FROM (
        FROM read_posts
        UNION ALL BY NAME SELECT post, cited_author, seq FROM ({_SHARE_ROWS}) WHERE cited_author NOTNULL
        UNION ALL BY NAME SELECT post, min(time) AS first_seen FROM ({_SHARE_ROWS}) GROUP BY post
    ) rows JOIN post_ids ON id = post"""

# arg_max passes over nulls, so it gives the last value known.
_MERGED_USERS = """
    SELECT n, id AS "user", * EXCLUDE (n, id) FROM ids
    LEFT JOIN (
        SELECT n, arg_max(COLUMNS(* EXCLUDE (n, seq, hashtags, properties)), seq) FROM rows GROUP BY n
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
# `ungroup` counts as an empty group, which no row can name, so that the later of the two holds.
_MERGED_POSTS = """
    SELECT n, id AS post, merged.* EXCLUDE n FROM ids LEFT JOIN (
        SELECT n, min(published) AS published, min(first_seen) AS first_seen,
            nullif(bool_or(awaited) AND min(published) ISNULL, false) AS awaited,
            nullif(arg_max(if(ungroup, '', "group"), seq), '') AS "group",
            nullif(arg_max(if(ungroup, '', "group"), seq) = '', false) AS ungroup,
            arg_max(COLUMNS(* EXCLUDE (n, seq, published, first_seen, awaited, "group", ungroup)), seq)
        FROM rows GROUP BY n
    ) merged USING (n)"""

# Only the few links with several records go through a list aggregate, which cannot spill to disk.
_RECORDS = """
    WITH made AS (SELECT DISTINCT source, target, record FROM ({standing}) WHERE record NOTNULL),
        counted AS (SELECT source, target, min(record) AS record, count(*) AS n FROM made GROUP BY ALL)
    SELECT source, target, [record] AS records FROM counted WHERE n = 1
    UNION ALL SELECT source, target, list(record)
    FROM made SEMI JOIN (FROM counted WHERE n > 1) USING (source, target) GROUP BY ALL"""

POST_REFERENCES = {"author": "user", "cited_author": "user", "reply_to": "post", "quote_of": "post"}


def consolidate(db: duckdb.DuckDBPyConnection) -> None:
    """Create or replace every merged table from the spool's views."""
    with progress.task("Merging repeated rows", 4 + len(LINKS)) as advance:
        only_pruned = "nullif(bool_and(coalesce(pruned, false)), false) AS pruned"
        _create(db, "tombstones", f"SELECT tombstone, {only_pruned} FROM read_tombstones GROUP BY ALL")
        number_users(db)
        advance(1)
        _create(db, "post_ids", _NUMBERED.format(mentions=_POST_MENTIONS))
        advance(1)
        _merge(db, "user", _USER_ROWS, _MERGED_USERS)
        advance(1)
        _merge(db, "post", _POST_ROWS, _MERGED_POSTS)
        for column, to in POST_REFERENCES.items():
            numbered = f"posts.* REPLACE (ids.n AS {column})"
            _create(db, "posts", f"SELECT {numbered} FROM posts LEFT JOIN {to}_ids ids ON id = {column}")
        advance(1)
        for link in LINKS:
            time = f"{'max' if link.renews else 'min'}(time) AS time"
            merged = f"source, target, {time}, arg_max(weight, seq) AS weight"
            _create(db, link.table, f"SELECT {merged} FROM ({standing(link)}) GROUP BY ALL")
            if link in KEYED:
                _create(db, f"{link.table}_records", _RECORDS.format(standing=standing(link)))
            advance(1)


def number_users(db: duckdb.DuckDBPyConnection) -> None:
    """Create `user_ids`, which numbers every mentioned user in the order of the ids."""
    _create(db, "user_ids", _NUMBERED.format(mentions=_USER_MENTIONS))


def number_shared_posts(db: duckdb.DuckDBPyConnection) -> None:
    """Create `post_ids` for the shared posts only, numbered in any order, which is quicker."""
    ids = f"SELECT DISTINCT id FROM ({_from_each(SHARES, 'target AS id')})"
    _create(db, "post_ids", f"SELECT (row_number() OVER () - 1)::INTEGER AS n, id FROM ({ids})")


def standing(link: Link) -> str:
    """Return a query for the rows that no later one undid, repeats included, with their ends numbered."""
    return f"""
    SELECT s.n AS source, t.n AS target, time, weight, seq, made.record
    FROM read_{link.table} made {_unless_undone(link, "target")} {_unless_undone(link, "record")}
    JOIN user_ids s ON s.id = made.source JOIN {link.to}_ids t ON t.id = made.target"""


def _unless_undone(link: Link, by: str) -> str:
    return f"""
    ANTI JOIN (
        SELECT source, {by}, max(seq) AS last FROM read_undoings WHERE link = '{link.table}' GROUP BY ALL
    ) by_{by} ON by_{by}.source = made.source AND by_{by}.{by} = made.{by} AND by_{by}.last > made.seq"""


def _create(db: duckdb.DuckDBPyConnection, table: str, query: str) -> None:
    db.execute(f"CREATE OR REPLACE TABLE {table} AS {query}")


def _merge(db: duckdb.DuckDBPyConnection, kind: str, rows: str, merged: str) -> None:
    """Create the merged table of users or posts, a slice of ids at a time.

    DuckDB can spill a join or a sort to disk, but not an aggregate of texts or lists.
    """
    _create(db, "sorted", f"{rows} ORDER BY n")
    for first in range(0, max(len(db.table(f"{kind}_ids")), 1), _IDS_A_SLICE):
        within = f"n >= {first} AND n < {first + _IDS_A_SLICE}"
        query = f"WITH ids AS (FROM {kind}_ids WHERE {within}), rows AS (FROM sorted WHERE {within}) {merged}"
        if first:
            db.execute(f"INSERT INTO {kind}s {query}")
        else:
            _create(db, f"{kind}s", query)
    db.execute("DROP TABLE sorted")
