"""The copying of a whole database, through files, into a new store that has no byte of anything deleted.

The offline importer makes the nodes, bare and with their old internal ids, and the relationships that hold
only numbers, which are nearly all. Everything else goes back through Bolt, which carries any value exactly.
"""

import pickle
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from simgraph import progress
from simgraph.store.database import Database
from simgraph.store.queries import query

_LINKS_A_READ = 50_000
_BYTES_A_WRITE = 500_000


@dataclass
class Contents:
    """What `read_contents` found. Its rows are in files in the folder."""

    folder: Path
    types: list[str]
    schema: list[str]  # the statements that create the constraints and indexes
    link_tables: dict[str, Path] = field(default_factory=dict)  # for the importer, by header

    @property
    def node_table(self) -> Path:
        """The nodes' ids, for the importer."""
        return self.folder / "nodes.csv"

    @property
    def node_rows(self) -> Path:
        return self.folder / "nodes.pickle"

    @property
    def link_rows(self) -> Path:
        """The relationships that are in no table."""
        return self.folder / "links.pickle"


def read_contents(database: Database, folder: Path) -> Contents:
    """Read a database that no one writes to into a private folder."""
    schema = [
        *database.one("backup/constraints")["statements"],
        *database.one("backup/indexes")["statements"],
    ]
    contents = Contents(folder, database.one("backup/types")["types"], schema)
    nodes, link_ids = database.one("backup/extent")
    _read_nodes(database, contents, nodes)
    _read_links(database, contents, link_ids)
    return contents


def complete(database: Database, contents: Contents) -> None:
    """Add the rest to a database that the importer has made from the tables."""
    database.run(query("backup/create_types"), types=contents.types)
    _write_rows(database, "backup/fill_nodes", contents.node_rows, "Writing nodes")
    _write_rows(database, "backup/create_links", contents.link_rows, "Writing relationships")
    with progress.task("Indexing", len(contents.schema)) as advance:
        for statement in contents.schema:
            database.run(statement)
            advance(1)
        await_indexes(database)


def await_indexes(database: Database) -> None:
    while database.one("backup/populating")["any"]:
        time.sleep(0.1)


def _read_nodes(database: Database, contents: Contents, count: int) -> None:
    with (
        progress.task("Reading nodes", count) as advance,
        contents.node_table.open("w", encoding="ascii") as table,
        contents.node_rows.open("wb") as rows,
    ):
        table.write(":ID\n")
        for node in database.stream(query("backup/nodes")):
            table.write(f"{node['id']}\n")
            _pickle_row(node, rows)
            advance(1)


def _read_links(database: Database, contents: Contents, ids: int) -> None:
    with progress.task("Reading relationships", ids) as advance, contents.link_rows.open("wb") as rows:
        for first in range(0, ids, _LINKS_A_READ):
            last = min(first + _LINKS_A_READ, ids) - 1
            for header, found in database.run(query("backup/numeric_links"), first=first, last=last):
                if header:
                    _append(contents, header, found)
                else:
                    for link in database.stream(query("backup/links"), ids=found):
                        _pickle_row(link, rows)
            advance(last + 1 - first)


def _append(contents: Contents, header: str, lines: list[str]) -> None:
    if header not in contents.link_tables:
        contents.link_tables[header] = contents.folder / f"links-{len(contents.link_tables)}.csv"
        lines = [header, *lines]
    with contents.link_tables[header].open("a", encoding="ascii") as table:
        table.write("\n".join(lines) + "\n")


def _pickle_row(row: Iterable[Any], file: IO[bytes]) -> None:
    pickle.dump(list(row), file)


def _write_rows(database: Database, name: str, file: Path, step: str) -> None:
    size = file.stat().st_size
    with progress.task(step, size) as advance, file.open("rb") as pickled:
        while (start := pickled.tell()) < size:
            rows = []
            while pickled.tell() < min(start + _BYTES_A_WRITE, size):
                rows.append(pickle.load(pickled))
            database.run(query(name), rows=rows)
            advance(pickled.tell() - start)
