"""Whole tables in and out of the graph."""

from collections.abc import Iterator
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from simgraph.network.links import LINKS
from simgraph.network.tables import SCHEMAS, Batch
from simgraph.network.text import tombstone_of
from simgraph.store.database import Database, Run
from simgraph.store.loading import ids_held, in_chunks
from simgraph.store.log import Pace
from simgraph.store.queries import query
from simgraph.store.writes import Writes

_LINK_OF = {link.table: link for link in LINKS}
_TOMBSTONES_A_BATCH = 50_000
# The columns that would create a node. A link only matches its ends, and the purge takes it with them.
_NODE_COLUMNS: dict[str, dict[str, Literal["user", "post"]]] = {
    "users": {"user": "user"},
    "posts": {"post": "post", "author": "user", "cited_author": "user", "reply_to": "post"},
}


def write_batch(pace: Pace, batch: Batch) -> None:
    """Merge rows into the graph, in as many transactions as the pace asks for."""
    table, rows = batch
    while len(rows):
        size = pace.size
        some, rows = rows.slice(0, size), rows.slice(size)
        with pace.batch(bulk=True) as run:
            writes = Writes()
            if table == "tombstones":
                writes.tombstones = some["tombstone"].to_pylist()
            else:
                writes.add_rows(_LINK_OF.get(table, table), _not_erased(run, table, some).to_pydict())
            writes.run(run)
            if writes.unsettles or writes.newest is not None:
                run(query("state/note"), newest=writes.newest, unsettles=writes.unsettles)


def _not_erased(run: Run, table: str, rows: pa.Table) -> pa.Table:
    """Honours erasures that came after the import began."""
    if table not in _NODE_COLUMNS or not run(query("lookup/has_tombstones"))[0]["any"]:
        return rows
    for column, kind in _NODE_COLUMNS[table].items():
        ids = {tombstone_of(kind, id_): id_ for id_ in rows[column].drop_null().to_pylist()}
        erased = [ids[found] for found in run(query("lookup/tombstones"), ids=list(ids))[0]["erased"]]
        is_erased = pc.is_in(rows[column], pa.array(erased, pa.string()))
        if column == "reply_to":
            rows = rows.set_column(
                rows.column_names.index(column), column, pc.if_else(is_erased, None, rows[column])
            )
        else:
            rows = rows.filter(pc.invert(is_erased))
    return rows


def read_batches(database: Database) -> Iterator[Batch]:
    """All that events and imports can store. Tombstones come last, to cover what is erased meanwhile."""
    with ids_held(database):
        users, posts = database.one("load/user_nodes")["nodes"], database.one("load/post_nodes")["nodes"]
        parts = [("users", query("export/users"), users), ("posts", query("export/posts"), posts)]
        parts += [
            (link.table, query("export/links", link), users)
            for link in LINKS
            if database.run(query("load/link_count", link))[0]["count"]
        ]
        for table, text, nodes in parts:
            for record in in_chunks(database, text, nodes, table):
                if record["rows"]:
                    yield _batch(table, record["rows"])
    after = ""
    while rows := database.one("export/tombstones", after=after, limit=_TOMBSTONES_A_BATCH)["rows"]:
        yield _batch("tombstones", rows)
        after = rows[-1][0]


def _batch(table: str, rows: list[list[Any]]) -> Batch:
    if table == "users":
        rows = [[*row[:-1], dict(row[-1])] for row in rows]
    return Batch(table, pa.table(list(map(list, zip(*rows, strict=True))), schema=SCHEMAS[table]))
