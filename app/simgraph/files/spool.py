"""A store on disk for every row as it is read, which then offers them all to SQL.

The DuckDB view `read_<table>` has the rows as they came, with `seq` for their order.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from simgraph.errors import SimGraphError
from simgraph.machine import machine_memory_mb
from simgraph.network.events import LINKS, SHARES
from simgraph.network.tables import SCHEMAS, Batch

_LEAST_MEMORY_MB, _MOST_MEMORY_MB = 1024, 4096
_MAX_THREADS = 4  # each needs its own part of that memory

# What rows hold only as they are read. `record` is the number by which a later row can undo a link.
_AUTHOR, _RECORD = pa.field("author", pa.string()), pa.field("record", pa.int64())
_EXTRA: dict[str, pa.Schema] = {
    **{link.table: pa.schema([_AUTHOR, _RECORD]) for link in LINKS},
    "undoings": pa.schema([*pa.schema(dict.fromkeys(("link", "source", "target"), pa.string())), _RECORD]),
    "not_public": pa.schema({"post": pa.string()}),
}
_SHARES = " UNION ALL ".join(f"SELECT source, target, time FROM read_{link.table}" for link in SHARES)


def schema_as_read(table: str) -> pa.Schema:
    """Return the schema of a table's rows before merging, `seq` included."""
    return pa.schema([*SCHEMAS.get(table, ()), *_EXTRA.get(table, ()), pa.field("seq", pa.int64())])


class Spool:
    """The rows of an import, in Parquet files, which take them ten times as fast as DuckDB's tables do."""

    def __init__(self, db: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self.db, self._folder = db, folder
        self._views: dict[str, str] = {}
        self._sets = count()

    def fill(self, batches: Iterator[Batch]) -> None:
        """Write the batches to disk and define the views over them.

        Each batch must have `seq`. Columns that it lacks are unknown.
        """
        writers: dict[str, pq.ParquetWriter] = {}
        with ExitStack() as opened:
            for table, rows in batches:
                if table not in writers:
                    writers[table] = opened.enter_context(self._writer(table))
                writers[table].write_table(_in_schema(rows, writers[table].schema))
        for table in SCHEMAS | _EXTRA:
            if table in writers:
                parked = self.db.read_parquet(str(self._file(table)), hive_partitioning=False)
                parked.create_view(f"parked_{table}")
            else:
                self.db.from_arrow(schema_as_read(table).empty_table()).create(f"parked_{table}")
            self._define(table, f"FROM parked_{table}")
        if self.count("not_public"):  # a share in any file would bring such a post back
            self._forget(self._set_of_ids([]), self._set_of("SELECT post FROM read_not_public"))

    def count(self, table: str) -> int:
        return len(self.db.view(f"read_{table}"))

    def forget(self, users: list[str], posts: list[str]) -> None:
        """Leave these users and posts out of the rows as read, so that nothing derived from them remains."""
        self._forget(self._set_of_ids(users), self._set_of_ids(posts))

    def _forget(self, users: str, posts: str) -> None:
        erased = {"user": users, "post": posts}

        def kept(column: str, kind: str = "user") -> str:
            return f"({column} ISNULL OR {column} NOT IN {erased[kind]})"

        def blanked(column: str, kind: str = "user") -> str:
            return f"if({kept(column, kind)}, {column}, NULL) AS {column}"

        self._narrow("users", kept('"user"'))
        mentions = f"{blanked('cited_author')}, {blanked('reply_to', 'post')}, {blanked('quote_of', 'post')}"
        self._narrow("posts", f"{kept('post', 'post')} AND {kept('author')}", mentions)
        for link in LINKS:
            self._narrow(link.table, f"{kept('source')} AND {kept('target', link.to)}", blanked("author"))

    def add_tombstones(self, tombstones: list[str]) -> None:
        added = f"SELECT id AS tombstone FROM {self._set_of_ids(tombstones)}"
        self._define("tombstones", f"({self._views['tombstones']}) UNION ALL BY NAME {added}")

    def share_time_at(self, fraction: float) -> int | None:
        """Return the time of the share that has this fraction of all rows of shares before it."""
        return self._time("max(time)" if fraction == 1 else f"quantile_disc(time, {fraction})", _SHARES)

    def newest(self) -> int | None:
        """Return the time of the newest post or share."""
        return self._time(
            "max(time)", f"{_SHARES} UNION ALL BY NAME SELECT published AS time FROM read_posts"
        )

    def keep_shared_posts_since(self, moment: float) -> None:
        """Leave out the follows, and the posts that are older or unshared, but no one who ever shared."""
        newer = f"time >= {moment} OR target IN (SELECT post FROM read_posts WHERE published >= {moment})"
        posts = self._set_of(f"SELECT DISTINCT target FROM ({_SHARES}) WHERE {newer}")
        sharers = self._set_of(f'SELECT DISTINCT source AS "user" FROM ({_SHARES})')
        self._define("users", f"({self._views['users']}) UNION ALL BY NAME {sharers}")
        self._narrow("posts", f"post IN {posts}")
        self._narrow("follows", "false")
        for link in LINKS:
            if link.to == "post":
                self._narrow(link.table, f"target IN {posts}")

    def drop_shares_of_suspended(self) -> None:
        """Leave out the shares of the accounts that end up suspended."""
        suspended = self._set_of(
            'SELECT "user" FROM read_users GROUP BY "user" HAVING arg_max(suspended, seq)'
        )
        for link in SHARES:
            self._narrow(link.table, f"source NOT IN {suspended}")

    def _time(self, aggregate: str, rows: str) -> int | None:
        time: int | None = self.db.sql(f"SELECT {aggregate} FROM ({rows})").fetchall()[0][0]
        return time

    def _writer(self, table: str) -> pq.ParquetWriter:
        return pq.ParquetWriter(
            self._file(table),
            schema_as_read(table),
            compression="lz4",
            use_dictionary=False,
            write_statistics=False,
            column_encoding={"seq": "DELTA_BINARY_PACKED"},
        )

    def _file(self, table: str) -> Path:
        return self._folder / f"{table}.parquet"

    def _narrow(self, table: str, condition: str, replaced: str = "") -> None:
        columns = f"* REPLACE ({replaced})" if replaced else "*"
        self._define(table, f"SELECT {columns} FROM ({self._views[table]}) WHERE {condition}")

    def _define(self, table: str, query: str) -> None:
        self._views[table] = query
        self.db.execute(f"CREATE OR REPLACE VIEW read_{table} AS {query}")

    def _set_of_ids(self, ids: list[str]) -> str:
        self.db.register("given", pa.table({"id": pa.array(ids, pa.string())}))
        return self._set_of("FROM given")

    def _set_of(self, query: str) -> str:
        """Store a query's result, and return SQL that names it on the right side of IN."""
        name = f"set_{next(self._sets)}"
        self.db.execute(f"CREATE TABLE {name} AS {query}")
        return f"(FROM {name})"


@contextmanager
def open_spool(folder: Path) -> Iterator[Spool]:
    """Create an empty spool in a new folder, with DuckDB's memory and threads bounded."""
    folder.mkdir()
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{min(max(machine_memory_mb() // 6, _LEAST_MEMORY_MB), _MOST_MEMORY_MB)}MiB",
        "threads": min(os.cpu_count() or 1, _MAX_THREADS),
        "temp_directory": str(folder / "spill"),
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
    }
    with duckdb.connect(config=config) as db:
        db.execute("SET enable_progress_bar = false")
        # This cache would hold on to the parked files, and leave less for joins.
        db.execute("SET enable_external_file_cache = false")
        yield Spool(db, folder)


def in_sequence(batch: Batch, rows_before: int) -> Batch:
    """Number a batch's rows in `seq` from `rows_before`, unless they are numbered already."""
    if "seq" in batch.rows.column_names:
        return batch
    places = pa.array(np.arange(rows_before, rows_before + len(batch.rows)))
    return batch._replace(rows=batch.rows.append_column("seq", places))


def _in_schema(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = [rows[f.name] if f.name in rows.column_names else pa.nulls(len(rows), f.type) for f in schema]
    return pa.Table.from_arrays(columns, schema=schema)


_PREFIX = "staging-"


@contextmanager
def scratch_in(workdir: Path) -> Iterator[Path]:
    """Yield a temporary folder in `workdir`, after removing those that killed processes left there."""
    with ExitStack() as held:
        try:
            workdir.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(workdir)
            folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix=_PREFIX, dir=workdir)))
            held.enter_context(FileLock(folder / "lock"))
            # Others test the lock only while this mark shows that it has been taken.
            (folder / "locked").touch()
            held.callback((folder / "locked").unlink)
        except OSError as error:
            raise SimGraphError(f"Cannot work in {workdir}: {error}. Check its permissions.") from None
        yield folder


def _remove_abandoned(workdir: Path) -> None:
    for mark in workdir.glob(f"{_PREFIX}*/locked"):
        with suppress(OSError):  # which includes a lock that is held
            with FileLock(mark.with_name("lock"), timeout=0):
                pass
            shutil.rmtree(mark.parent)
