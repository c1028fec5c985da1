"""The staging of an import, which is read whole and merged before anything is written."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import duckdb
import pyarrow as pa

from simgraph.errors import SimGraphError
from simgraph.files import merging, neo4j_csv
from simgraph.files.hints import Columns, Hints
from simgraph.files.reading import Inputs, Reading
from simgraph.files.rejects import Rejects
from simgraph.files.spool import Spool, in_sequence, open_spool, scratch_in
from simgraph.files.summary import Summary
from simgraph.network.events import EVENT_TYPES, FOLLOWS, KEYED, LINKS, SHARES, Event, Keyed, Link, Trait
from simgraph.network.tables import SCHEMAS, Batch
from simgraph.network.text import tombstone_of

IsErased = Callable[[list[str]], set[str]]

_TOMBSTONES_A_CALL = 50_000
_UNDISCOVERABLE = "users WHERE NOT discoverable"
_ORDER = {"tombstones": "tombstone", "users": "n", "posts": "n"}
# For each table, the columns that hold the number of a user or of a post.
_REFERENCES: dict[str, dict[str, str]] = {
    "posts": merging.POST_REFERENCES,
    **{link.table: {"source": "user", "target": link.to} for link in LINKS},
}


class Staged:
    """A network in the schemas of `network.tables`. Users and posts are in code-point order of their ids."""

    def __init__(self, spool: Spool, summary: Summary) -> None:
        self._spool, self._db, self.summary = spool, spool.db, summary
        self.merge()
        if self.count("tombstones"):
            self.drop_erased(set(self.numbered("tombstones")["tombstone"].to_pylist()).intersection)

    @property
    def newest(self) -> int | None:
        """The time of the newest post or share."""
        shares = " UNION ALL ".join(f"SELECT time FROM {link.table}" for link in SHARES)
        times = f"SELECT coalesce(published, first_seen) AS time FROM posts UNION ALL {shares}"
        newest: int | None = self._db.sql(f"SELECT max(time) FROM ({times})").fetchall()[0][0]
        return newest

    @property
    def traits(self) -> set[Trait]:
        """The traits that these rows give a network."""
        rows: list[tuple[Trait, str]] = [
            ("restricted_post", """posts WHERE "group" NOTNULL OR sensitive OR visibility = 'followers'"""),
            ("restricted_account", _UNDISCOVERABLE),
            ("known_author", "posts WHERE coalesce(author, cited_author) NOTNULL"),
        ]
        for kind in EVENT_TYPES.values():
            if kind.trait and kind.link:
                rows.append((kind.trait, kind.link.table))
            elif kind.trait and kind.flag:
                rows.append((kind.trait, f'{kind.flag.on}s WHERE "{kind.flag.name}"'))
        return {trait for trait, found in rows if self._db.sql(f"FROM {found} LIMIT 1").fetchall()}

    @property
    def restricts(self) -> bool:
        """Whether these rows could keep from some reader what is shown now."""
        personal = (link for link in LINKS if link.restricts)
        return bool(self.traits - {"known_author"}) or any(self.count(link.table) for link in personal)

    @property
    def has_weights(self) -> bool:
        """Whether any follow has a weight."""
        return bool(self._db.sql(f"FROM {FOLLOWS.table} WHERE weight NOTNULL LIMIT 1").fetchall())

    @property
    def undiscoverable(self) -> int:
        """The number of accounts that may reach only their followers."""
        return len(self._db.sql(f"FROM {_UNDISCOVERABLE}"))

    def count(self, table: str) -> int:
        return len(self._db.table(table))

    def batches(self, table: str, size: int, *, numbered: bool = False) -> Iterator[pa.Table]:
        """Yield a table, at most `size` rows at a time. Links come sorted by source, then target.

        With `numbered`, they refer to users and posts as `numbered` does.
        """
        references = {} if numbered else _REFERENCES.get(table, {})
        columns = (f"{name}_.id" if name in references else f't."{name}"' for name in SCHEMAS[table].names)
        joins = (f"LEFT JOIN {to}_ids {name}_ ON {name}_.n = t.{name}" for name, to in references.items())
        query = f"SELECT {', '.join(columns)} FROM {table} t {' '.join(joins)} ORDER BY {_order(table)}"
        with self._db.cursor() as cursor:
            for rows in cursor.sql(query).to_arrow_reader(size):
                yield pa.Table.from_arrays(rows.columns, schema=rows.schema if numbered else SCHEMAS[table])

    def numbered(self, table: str) -> pa.Table:
        """Return the whole table, with each user or post that it refers to as an int32 row number."""
        references = _REFERENCES.get(table, {})
        schema = pa.schema(f.with_type(pa.int32()) if f.name in references else f for f in SCHEMAS[table])
        columns = ", ".join(f'"{name}"' for name in schema.names)
        query = f"SELECT {columns} FROM {table} t ORDER BY {_order(table)}"
        return self._db.sql(query).to_arrow_table().cast(schema)

    def undoings(self, size: int) -> Iterator[list[Event]]:
        """Yield lists of the undoings that name their link, which may be one from before this import."""
        undo = {
            link.table: (link.undo_event or "", "target" if link.to == "user" else "post") for link in LINKS
        }
        # In order, since an `unfollow` implies a dismissal that an `undismiss` may take back.
        query = """SELECT link, source, target FROM read_undoings WHERE target NOTNULL
            GROUP BY link, source, target ORDER BY max(seq)"""
        for rows in self._fetched(query, size):
            yield [Event(undo[link][0], 0, user, **{undo[link][1]: to}) for link, user, to in rows]

    def deleted_records(self, size: int) -> Iterator[list[Keyed]]:
        """Yield lists of the undoings that name only a record, which may be one from before this import."""
        undo = {link.table: link.undo_event or "" for link in KEYED}
        query = "SELECT DISTINCT link, source, record FROM read_undoings WHERE record NOTNULL"
        for rows in self._fetched(query, size):
            yield [Keyed(Event(undo[link], 0, user), record) for link, user, record in rows]

    def records(self, link: Link, size: int) -> Iterator[list[tuple[str, str, list[int]]]]:
        """Yield lists of the links that records stand behind, as (user, target, records)."""
        ends = f"JOIN user_ids s ON s.n = source JOIN {link.to}_ids t ON t.n = target"
        return self._fetched(f"SELECT s.id, t.id, records FROM {link.table}_records {ends}", size)

    def write_neo4j_csv(self, folder: Path) -> tuple[dict[str, list[Path]], dict[str, list[Path]]]:
        """Write the files for `neo4j-admin database import`: nodes by label, relationships by type."""
        return neo4j_csv.write(self._db, folder)

    def release(self) -> None:
        """Free the memory and the disk of the merged posts and links, until `merge` is called again."""
        for table in ("posts", "post_ids", *(link.table for link in LINKS)):
            self._db.execute(f"DROP TABLE {table}")

    def merge(self) -> None:
        merging.consolidate(self._db)

    def drop_erased(self, is_erased: IsErased) -> int:
        """Leave out the users and posts whose tombstones `is_erased` gives back, and count them."""
        users, posts = self._erased("user", is_erased), self._erased("post", is_erased)
        if users or posts:
            theirs = self._posts_by(users)
            self._spool.forget(users, posts + theirs)
            # Without tombstones, a later share that names no author would bring such a post back.
            self._spool.add_tombstones([tombstone_of("post", post) for post in theirs])
            self.merge()
        return len(users) + len(posts)

    def _fetched(self, query: str, size: int) -> Iterator[list[Any]]:
        with self._db.cursor() as cursor:
            cursor.execute(query)
            while rows := cursor.fetchmany(size):
                yield rows

    def _erased(self, kind: Literal["user", "post"], is_erased: IsErased) -> list[str]:
        erased = []
        with self._db.cursor() as cursor:
            for rows in cursor.sql(f"SELECT id FROM {kind}_ids").to_arrow_reader(_TOMBSTONES_A_CALL):
                ids = {tombstone_of(kind, id_): id_ for id_ in rows["id"].to_pylist()}
                erased += [ids[tombstone] for tombstone in ids.keys() & is_erased(list(ids))]
        return erased

    def _posts_by(self, users: list[str]) -> list[str]:
        query = """SELECT post FROM posts JOIN user_ids ON user_ids.n = coalesce(author, cited_author)
            WHERE id IN (SELECT unnest($1::VARCHAR[]))"""
        return [post for (post,) in self._db.execute(query, [users]).fetchall()]


def honour_tombstones(spool: Spool, summary: Summary) -> None:
    """Leave out of the spool what its own tombstones erase, for work that reads the spool directly.

    Only merged rows tell whose post is whose, so this may merge them.
    """
    if spool.count("tombstones"):
        Staged(spool, summary)


def _order(table: str) -> str:
    return f"t.{_ORDER[table]}" if table in _ORDER else "t.source, t.target"


@contextmanager
def stage(
    inputs: Inputs,
    *,
    now: int,
    workdir: Path,
    rejects: Path,
    kind: str | None = None,
    columns: Columns | None = None,
) -> Iterator[Staged]:
    """Read and merge files and folders, or frames whose keys serve as file names.

    `columns` names the header of each field (`{"user": "who"}` or `"user=who,post=what"`), or lists
    the fields of tables that have no header (`"follower,followee"`). Bad rows go to `rejects`. What
    does not fit in memory goes to a folder under `workdir`, which is removed on leaving.
    """
    with spooled(inputs, Hints.of(kind, columns), now, workdir, rejects) as (spool, summary):
        yield Staged(spool, summary)


@contextmanager
def spooled(
    inputs: Inputs, hints: Hints, now: int, workdir: Path, rejects: Path
) -> Iterator[tuple[Spool, Summary]]:
    """Read and check every row into a spool without merging any, as the first half of `stage`."""
    with scratch_in(workdir) as scratch, open_spool(scratch / "spool") as spool:
        try:
            reading = Reading(hints, now, scratch, Rejects(scratch / "rejects.csv"))
            try:
                spool.fill(_in_sequence(reading, inputs))
            except OSError as error:
                raise _no_room(error, workdir) from None
            reading.summary.rejects = reading.rejects.publish(rejects)
            yield spool, reading.summary
        except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
            raise _no_room(error, workdir) from None


def _in_sequence(reading: Reading, inputs: Inputs) -> Iterator[Batch]:
    for batch in reading.batches(inputs):
        yield in_sequence(batch, reading.rows_read)
        reading.rows_read += len(batch.rows)


def _no_room(error: Exception, workdir: Path) -> SimGraphError:
    cause = str(error).splitlines()[0]
    return SimGraphError(f"{cause}. Free space in {workdir}, or import fewer files at once.")
