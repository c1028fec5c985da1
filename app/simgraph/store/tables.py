"""Whole tables in and out of the graph."""

from array import array
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simgraph.network.events import LINKS, SEEN, Link
from simgraph.network.tables import SCHEMAS, Batch
from simgraph.network.text import tombstone_of
from simgraph.store import views
from simgraph.store.database import Database, Run
from simgraph.store.loading import count_links, flag_names, ids_held, in_chunks
from simgraph.store.log import Pace
from simgraph.store.queries import query
from simgraph.store.state import invalidate_prob
from simgraph.store.writes import Writes, write

_LINK_OF = {link.table: link for link in LINKS}
_TOMBSTONES_A_BATCH = 50_000
# The columns that would create a node. A link only matches its ends, and the purge takes it with them.
_NODE_COLUMNS: dict[str, dict[str, Literal["user", "post"]]] = {
    "users": {"user": "user"},
    "posts": {
        "post": "post",
        "author": "user",
        "cited_author": "user",
        "reply_to": "post",
        "quote_of": "post",
    },
}


class TableWriter:
    """A writer that merges tables into the graph, in the order of SCHEMAS. Use it while `ids_held`.

    Links come sorted by source, and name users and posts by their place in those two tables.
    """

    def __init__(self, database: Database) -> None:
        self._pace = Pace(database)
        self._nodes = {"user": array("q"), "post": array("q")}

    def write(self, table: str, rows: pa.Table) -> None:
        while len(rows):
            size = self._pace.size
            some, rows = rows.slice(0, size), rows.slice(size)
            if link := _LINK_OF.get(table):
                self._write_links(link, some)
            elif table == "tombstones":
                with self._pace.batch() as run:
                    run(query("write/tombstones"), rows=[tuple(row.values()) for row in some.to_pylist()])
            else:
                self._write_nodes(table, some)

    def _write_nodes(self, table: str, rows: pa.Table) -> None:
        kind, writes = table.removesuffix("s"), Writes()
        with self._pace.batch(bulk=True) as run:
            writes.add_rows(table, _not_erased(run, table, rows).to_pylist())
            write(run, writes.statements())
            nodes = run(query("load/internal_ids", label=kind.title()), ids=rows[kind].to_pylist())[0][
                "nodes"
            ]
            run(query("state/note"), newest=writes.newest)
            if writes.invalidates_prob:
                invalidate_prob(run)
        self._nodes[kind].extend(nodes)

    def _write_links(self, link: Link, rows: pa.Table) -> None:
        sources = np.array(self._nodes["user"], copy=False)[rows["source"]].tolist()
        targets = np.array(self._nodes[link.to], copy=False)[rows["target"]].tolist()
        links = list(zip(sources, targets, rows["time"].to_pylist(), rows["weight"].to_pylist(), strict=True))
        packed = []
        if link is SEEN:
            packed = [row[:3] for row in links if row[3] is None]
            links = [row for row in links if row[3] is not None]
        groups = [(source, list(own)) for source, own in groupby(links, itemgetter(0))]
        newest = pc.max(rows["time"]).as_py() if link.is_share else None
        with self._pace.batch(bulk=True) as run:
            if existing := run(query("write/new_links", link), groups=groups)[0]["existing"]:
                write(run, [(("write/link", link), existing)])
            if packed:
                views.add_new(run, packed)
            run(query("state/note"), newest=newest)
            if link.restricts:
                invalidate_prob(run)


def _not_erased(run: Run, table: str, rows: pa.Table) -> pa.Table:
    """Leave out of the rows the users and posts that were erased after the import began."""
    if not run(query("lookup/has_tombstones"))[0]["any"]:
        return rows
    for column, kind in _NODE_COLUMNS[table].items():
        ids = {tombstone_of(kind, id_): id_ for id_ in rows[column].drop_null().to_pylist()}
        erased = [ids[found] for found in run(query("lookup/tombstones"), ids=list(ids))[0]["erased"]]
        is_erased = pc.is_in(rows[column], pa.array(erased, pa.string()))
        if column in ("reply_to", "quote_of"):
            rows = rows.set_column(
                rows.column_names.index(column), column, pc.if_else(is_erased, None, rows[column])
            )
        else:
            rows = rows.filter(pc.invert(is_erased))
    return rows


def read_batches(database: Database) -> Iterator[Batch]:
    """Yield all that events and imports can store.

    Tombstones come last, to cover what is erased meanwhile.
    """
    with ids_held(database):
        users, posts = database.one("load/user_nodes")["nodes"], database.one("load/post_nodes")["nodes"]
        parts = [("users", query("export/users"), users), ("posts", query("export/posts"), posts)]
        parts += [
            (link.table, query("export/links", link), users)
            for link in LINKS
            if count_links(database, link.relationship)
        ]
        if any(views.count(database, since=0)):
            parts.append((SEEN.table, query("views/of_users"), users))
        flags = {"users": flag_names("user"), "posts": flag_names("post")}
        for table, text, nodes in parts:
            for record in in_chunks(
                database, text, nodes, table, flags=flags.get(table), undated=views.UNDATED_VIEW
            ):
                if record["rows"]:
                    yield _batch(table, record["rows"])
    after = ""
    while rows := database.one("export/tombstones", after=after, limit=_TOMBSTONES_A_BATCH)["rows"]:
        yield _batch("tombstones", rows)
        after = rows[-1][0]


def _batch(table: str, rows: list[list[Any]]) -> Batch:
    columns = dict(zip(SCHEMAS[table].names, map(list, zip(*rows, strict=True)), strict=True))
    if table == "users":
        columns["properties"] = list(map(dict, columns["properties"]))
    return Batch(table, pa.table(columns, schema=SCHEMAS[table]))
