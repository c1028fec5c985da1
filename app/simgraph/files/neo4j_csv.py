"""A staged network as the CSV files of Neo4j's offline importer, with row numbers as its ids."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import duckdb

from simgraph import progress
from simgraph.network.events import FLAGS_ON, KEYED, LINKS, Link
from simgraph.network.text import LIST_SEPARATOR

Files = dict[str, list[Path]]


def _stored_while_true(*flags: str) -> dict[str, str]:
    return {f"{flag}:boolean": f'nullif("{flag}", false)' for flag in flags}


def _lists(*columns: str) -> dict[str, str]:
    """Join each list's items. The importer has no escape for the separator, so within one it is a space."""
    items = "list_transform({0}, lambda item: replace(item, '{1}', ' '))"
    joined = f"nullif(array_to_string({items}, '{{1}}'), '')"
    return {f"{column}:string[]": joined.format(column, LIST_SEPARATOR) for column in columns}


_POST_COLUMNS = {
    ":ID(Post)": "n",
    "id": "post",
    "at:long": "coalesce(published, first_seen)",
    "published:long": "published",
    "text": "text",
    **_lists("hashtags", "given_hashtags"),
    "lang": "lang",
    "visibility": "nullif(visibility, 'public')",
    "group": '"group"',
    **_stored_while_true("sensitive", "awaited", *(flag.name for flag in FLAGS_ON["post"])),
}
_USER_COLUMNS = {
    ":ID(User)": "n",
    "id": '"user"',
    "name": 'coalesce(handle, "user")',
    "joined:long": "joined",
    **_stored_while_true("trusted", *(flag.name for flag in FLAGS_ON["user"])),
    "discoverable:boolean": "nullif(discoverable, true)",
    **_lists("hashtags", "interests"),
}


def write(db: duckdb.DuckDBPyConnection, folder: Path) -> tuple[Files, Files]:
    """Write the importer's files, and return those of the nodes by label and the relationships by type.

    Each list of files is a header, then the rows. Texts may span lines.
    """
    folder.mkdir(parents=True, exist_ok=True)
    keys = [key for (key,) in db.sql("SELECT DISTINCT unnest(map_keys(properties)) FROM users").fetchall()]
    properties = {f"{key}:string": f"properties[${i}]" for i, key in enumerate(keys, start=1)}
    with progress.task("Preparing the importer's files"):
        nodes = {
            "User": _copy(db, folder / "User", _USER_COLUMNS | properties, "users ORDER BY n", keys),
            "Post": _copy(db, folder / "Post", _POST_COLUMNS, "posts ORDER BY n"),
        }
        if len(db.table("tombstones")):
            columns = {":ID(Tombstone)": "rowid", "id": "tombstone", "pruned:boolean": "pruned"}
            nodes["SimGraphTombstone"] = _copy(db, folder / "Tombstone", columns, "tombstones")
        return nodes, {name: _copy(db, folder / name, *query) for name, query in _relationships().items()}


def _relationships() -> dict[str, tuple[dict[str, str], str]]:
    author = "coalesce(author, cited_author)"
    return {
        "POSTED": ({":START_ID(User)": author, ":END_ID(Post)": "n"}, f"posts WHERE {author} NOTNULL"),
        **{
            relationship: ({":START_ID(Post)": "n", ":END_ID(Post)": column}, f"posts WHERE {column} NOTNULL")
            for relationship, column in (("REPLY_TO", "reply_to"), ("QUOTES", "quote_of"))
        },
        **{link.relationship: _links(link) for link in LINKS},
    }


def _links(link: Link) -> tuple[dict[str, str], str]:
    ends = {":START_ID(User)": "source", f":END_ID({link.to.title()})": "target"}
    columns, source = ends | {"at:long": "time", "weight:double": "weight"}, link.table
    if link in KEYED:
        columns["records:long[]"] = f"array_to_string(records, '{LIST_SEPARATOR}')"
        columns["imported:boolean"] = "nullif(records NOTNULL, false)"
        source += f" LEFT JOIN {link.table}_records USING (source, target)"
    return columns, f"{source} ORDER BY source, target"


def _copy(
    db: duckdb.DuckDBPyConnection,
    stem: Path,
    columns: Mapping[str, str],
    source: str,
    keys: Sequence[str] = (),
) -> list[Path]:
    header, rows = stem.with_suffix(".header.csv"), stem.with_suffix(".csv")
    with header.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow(columns)
    query = f"SELECT {', '.join(columns.values())} FROM {source}"
    db.execute(f"COPY ({query}) TO ${len(keys) + 1} (FORMAT csv, HEADER false)", [*keys, str(rows)])
    return [header, rows]
