"""The sender, which moves a site's events from its outbox table to SimGraph, in order and once each.

A batch is claimed in the outbox before it is sent, so that after a crash the same rows go again under the
same key. A new batch would have a new key, and the old request, if it were still on its way, could then
arrive after it and reverse an undoing.
"""

import hashlib
import json
import logging
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple, NoReturn, Protocol

from simgraph_client.client import Client
from simgraph_client.errors import RefusedError, SimGraphError

# A batch stays well under the server's limits, and under nginx's default of 1 MiB.
_BATCH_EVENTS, _BATCH_BYTES = 1_000, 1_000_000
_SERVER_BYTES = 8 << 20
_FAILURE_PAUSE_SECONDS = 5

log = logging.getLogger("simgraph_client")


class Row(NamedTuple):
    id: int  # never used twice, or a later batch could be taken for a repeat
    body: bytes  # one event as JSON, the same bytes at every reading


class Outbox(Protocol):
    """A table of events. Rows come in the order of their ids, and each change is committed at once."""

    def oldest(self, limit: int) -> Sequence[Row]:
        """Give the rows with the lowest ids, without those that are set aside."""

    def claim(self, rows: Sequence[Row]) -> None:
        """Mark these rows as the batch under way, and no others."""

    def claimed(self) -> Sequence[Row]:
        """Give the rows of the batch under way."""

    def remove(self, rows: Sequence[Row]) -> None:
        """Delete rows that SimGraph has acknowledged."""

    def set_aside(self, row: Row, reason: str) -> None:
        """Keep a refused row for an operator, and leave it out of `oldest` and `claimed`."""


class Sender:
    """Sends an outbox's events. Run only one for each outbox.

    A refused event is logged as an error and set aside. Then `alarm` is called with its row and the reason.
    """

    def __init__(
        self, client: Client, outbox: Outbox, alarm: Callable[[Row, str], object] | None = None
    ) -> None:
        self._client, self._outbox, self._alarm = client, outbox, alarm
        self._limit = _BATCH_EVENTS

    def run(self, poll_seconds: float = 0.2) -> NoReturn:
        """Send for ever. Through an outage, or with a wrong key or URL, log the error and keep the rows."""
        while True:
            try:
                self.drain()
            except SimGraphError as error:
                log.error("Events are waiting in the outbox. %s", error)
                time.sleep(_FAILURE_PAUSE_SECONDS)
            time.sleep(poll_seconds)

    def drain(self) -> None:
        """Send until the outbox is empty. A failure that is not one event's fault raises SimGraphError."""
        while rows := self._outbox.claimed() or self._claim_next():
            try:
                self._client.send_json(_body_of(rows), _key_of(rows))
            except RefusedError as error:
                self._narrow_down(rows, error)
            else:
                self._outbox.remove(rows)
                self._limit = min(2 * self._limit, _BATCH_EVENTS)

    def _claim_next(self) -> Sequence[Row]:
        """Claim the oldest rows that fit in a batch. No id is remembered, so a late commit is not missed."""
        if rows := self._outbox.oldest(self._limit):
            sizes = list(accumulate(len(row.body) + 1 for row in rows))
            rows = rows[: max(bisect_right(sizes, _BATCH_BYTES), 1)]
            self._outbox.claim(rows)
        return rows

    def _narrow_down(self, rows: Sequence[Row], error: RefusedError) -> None:
        """Halve a refused batch, none of which was applied, or set its only row aside."""
        if len(rows) > 1:
            self._limit = len(rows) // 2
            self._outbox.claim(rows[: self._limit])
            return
        log.error("Outbox row %s is refused, and set aside. %s", rows[0].id, error)
        self._outbox.set_aside(rows[0], str(error))
        if self._alarm:
            self._alarm(rows[0], str(error))


def _body_of(rows: Sequence[Row]) -> bytes:
    """Join rows into a JSON list. Raise RefusedError where the server's own refusal cannot be counted on."""
    for row in rows:
        try:
            json.loads(row.body)  # once joined, an empty row or one with two events would pass
        except (ValueError, RecursionError) as error:
            raise RefusedError(f"The body is not JSON: {error}. Store one event in each row.") from None
    body = b"[" + b",".join(row.body for row in rows) + b"]"
    if len(body) > _SERVER_BYTES:  # the server may hang up before its 413 is read, as if it were down
        raise RefusedError(f"The body has {len(body):,} bytes. Keep it under {_SERVER_BYTES:,}.")
    return body


def _key_of(rows: Sequence[Row]) -> str:
    """Hash the ids and the bodies: ids tell a second like from a repeat, and bodies a corrected row."""
    digest = hashlib.sha256()
    for row in rows:
        digest.update(f"{row.id}:{len(row.body)}:".encode() + row.body)
    return digest.hexdigest()
