"""Tells whether a server may answer, from what it has heard of the log and what it has applied."""

import asyncio
import math
import time
from collections import deque
from typing import NamedTuple

from simgraph.errors import UnavailableError

STALE_SECONDS = 5


class _News(NamedTuple):
    seq: int
    made_after: float
    heard_at: float


class Freshness:
    def __init__(self) -> None:
        self.is_connected = True
        self._polled_at = time.monotonic()
        self._unapplied: deque[_News] = deque()
        self._reloads: deque[float] = deque()  # when it heard of each change that only a reload applies

    def hear(self, seq: int, applied: int) -> None:
        """Note a poll, which found the log at `seq`."""
        now = time.monotonic()
        if seq > (self._unapplied[-1].seq if self._unapplied else applied):
            self._unapplied.append(_News(seq, self._polled_at, now))
        self._polled_at = now

    def apply(self, seq: float) -> None:
        while self._unapplied and self._unapplied[0].seq <= seq:
            self._unapplied.popleft()

    def expect_reload(self, *, has_missed_changes: bool = False) -> None:
        """Changes that have left the log are far too old already."""
        self._reloads.append(-math.inf if has_missed_changes else time.monotonic())

    def finish_reloads(self, count: int) -> None:
        for _ in range(count):
            self._reloads.popleft()

    @property
    def seconds_behind(self) -> float:
        """For how long it has known of a change that it has not applied."""
        now = time.monotonic()
        return now - min((self._unapplied[0].heard_at if self._unapplied else now, *self._reloads))

    @property
    def is_current(self) -> bool:
        """Whether it has applied all that is over five seconds old, or all it can while Neo4j is down."""
        if not self.is_connected:
            return -math.inf not in self._reloads
        since = self._unapplied[0].made_after if self._unapplied else self._polled_at
        return time.monotonic() - min((since, *self._reloads)) < STALE_SECONDS

    async def wait_until_current(self) -> None:
        """After a pause of its own, a server first has to find out whether it missed anything."""
        while not self.is_current:
            if self.seconds_behind >= STALE_SECONDS:
                raise UnavailableError("This server is behind the database, and is catching up. Try again.")
            await asyncio.sleep(0.02)
