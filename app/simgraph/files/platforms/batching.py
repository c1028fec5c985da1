"""The conversion of one platform file's entries into batches, with its bad lines set aside."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import orjson
import pyarrow as pa

from simgraph.files.formats.chunks import CHUNK_CHARACTERS, CHUNK_ROWS, BadRow
from simgraph.files.platforms.entries import (
    MALFORMED,
    NOT_PUBLIC,
    Entry,
    Reader,
    Withholding,
    why_malformed,
)
from simgraph.files.spool import schema_as_read
from simgraph.files.values import CLOCK_SKEW_SECONDS
from simgraph.network.events import Event, Keyed
from simgraph.network.tables import Batch
from simgraph.network.text import hashtags_in, tombstone_of

Reasons = defaultdict[str, set[str]]  # why each account is withheld

_AS_GIVEN = ("reply_to", "quote_of", "sensitive", "visibility", "group", "ungroup")


class Batcher:
    """A builder of batches from the documents of one platform file.

    Rows carry their `seq`, because an undoing and its link are in different tables.
    """

    def __init__(self, read: Reader, now: int, reasons: Reasons, rows_before: int) -> None:
        self._read, self._latest, self._reasons = read, now + CLOCK_SKEW_SECONDS, reasons
        self._rows: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._seq, self._full_at, self._characters = rows_before, rows_before + CHUNK_ROWS, 0
        self.counts: Counter[str] = Counter()
        self._bad: list[BadRow] = []

    def through(
        self, documents: Iterable[tuple[int, Any] | BadRow]
    ) -> Iterator[tuple[list[Batch], list[BadRow]]]:
        """Read the documents, and yield the batches and the bad rows a chunk at a time."""
        for found in documents:
            if isinstance(found, BadRow):
                self._reject(found)
            else:
                self._add(*found)
            if self._seq + len(self._bad) >= self._full_at or self._characters >= CHUNK_CHARACTERS:
                yield self._flush()
        yield self._flush()

    def _flush(self) -> tuple[list[Batch], list[BadRow]]:
        rows, bad, self._rows, self._bad = self._rows, self._bad, defaultdict(list), []
        self._full_at, self._characters = self._seq + CHUNK_ROWS, 0
        structs = {table: pa.array(own, pa.struct(schema_as_read(table))) for table, own in rows.items()}
        return [Batch(table, pa.Table.from_struct_array(own)) for table, own in structs.items()], bad

    def _reject(self, row: BadRow) -> None:
        self._bad.append(row)
        self._characters += len(row.content)

    def _add(self, line: int, document: Any) -> None:
        try:
            entries = list(self._read(document))
            for entry in entries:
                self._check(entry.event if isinstance(entry, Keyed) else entry)
        except MALFORMED as error:
            self._reject(BadRow(line, why_malformed(error), _shown(document)))
            return
        for entry in entries:
            self._add_entry(entry)

    def _check(self, entry: Event | Withholding) -> None:
        if not 0 <= entry.time <= self._latest:
            raise ValueError(
                f"its time {entry.time} is {'before 1970' if entry.time < 0 else 'in the future'}"
            )
        if isinstance(entry, Event) and (entry.joined or 0) > self._latest:
            raise ValueError(f"joined {entry.joined} is in the future")

    def _add_entry(self, entry: Entry) -> None:
        if entry is NOT_PUBLIC:
            self.counts[NOT_PUBLIC.type] += 1
        elif isinstance(entry, Event):
            for event in entry.with_implied():
                self._add_event(event)
        elif isinstance(entry, Keyed):
            self._add_event(*entry)
        elif entry.starts or entry.user in self._reasons:
            for event in entry.applied_to(self._reasons[entry.user]):
                self._add_event(event)

    def _add_event(self, event: Event, record: int | None = None) -> None:
        kind = event.kind
        if kind.link and kind.action == "link":
            row = {"source": event.user, "target": event.other, "time": event.time if event.dated else None}
            self._put(kind.link.table, row | {"author": event.author, "record": record}, kind.link.table)
        elif kind.link:
            row = {
                "link": kind.link.table,
                "source": event.user,
                "target": event.other or None,
                "record": record,
            }
            self._put("undoings", row, f"un{kind.link.table}")
        elif kind.flag:
            subject, id_ = event.subject
            self._put(f"{subject}s", {subject: id_, kind.flag.name: kind.action == "flag"}, kind.name)
        elif kind.action == "erase":
            self._put("tombstones", {"tombstone": tombstone_of(*event.subject)}, "tombstones")
        elif kind.action == "describe":
            self._put("users", {name: getattr(event, name) for name in kind.fields + kind.optional}, "users")
        elif event.dated:
            self._add_post(event)
        else:
            self._put("posts", {"post": event.post, "cited_author": event.user, "first_seen": event.time})

    def _add_post(self, event: Event) -> None:
        text = event.text or None
        self._characters += len(text or "")
        row = {"post": event.post, "author": event.user, "published": event.time, "text": text}
        row |= {name: getattr(event, name) for name in _AS_GIVEN}
        tags = {"hashtags": hashtags_in(text) if text else None, "given_hashtags": event.hashtags}
        self._put("posts", row | tags | {"lang": event.lang or None}, "posts")

    def _put(self, table: str, row: dict[str, Any], counted_as: str | None = None) -> None:
        row["seq"] = self._seq
        self._seq += 1
        self._rows[table].append(row)
        if counted_as:
            self.counts[counted_as] += 1


def _shown(document: Any) -> str:
    try:
        return orjson.dumps(document).decode()
    except orjson.JSONEncodeError:
        return "(nested too deeply to show)"
