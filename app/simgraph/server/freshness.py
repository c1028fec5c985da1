"""The log follower's state, which follows from what it has heard of the log and what it has applied."""

import asyncio
import math
import time
from collections import deque
from enum import Enum
from typing import NamedTuple

from simgraph.errors import UnavailableError

STALE_SECONDS = 5
BEHIND_MESSAGE = "This server is behind the database, and is catching up. Try again."


class FollowerState(Enum):
    CURRENT = "current"  # it has applied every change that is over five seconds old
    RELOADING = "reloading"  # the same, while it loads a new engine beside the one that serves
    BEHIND = "behind"  # it has not, or cannot be sure: requests wait until it knows, or get 503
    CUT_OFF = "cut off"  # Neo4j does not answer: reads go on from memory, and writes get 503


class _Unapplied(NamedTuple):
    seq: int
    made_after: float
    heard_at: float


class Freshness:
    """The record of how far a server is behind the log."""

    def __init__(self) -> None:
        self.is_connected, self.is_loading = True, False
        self._polled_at = time.monotonic()
        self._unapplied: deque[_Unapplied] = deque()
        self._reloads: deque[float] = deque()  # when it heard of each change that only a reload applies

    def hear(self, seq: int, applied: int) -> None:
        """Note a poll, which found the log at `seq`."""
        now = time.monotonic()
        if seq > (self._unapplied[-1].seq if self._unapplied else applied):
            self._unapplied.append(_Unapplied(seq, self._polled_at, now))
        self._polled_at = now

    def apply(self, seq: float) -> None:
        """Note that the changes up to `seq` have been applied."""
        while self._unapplied and self._unapplied[0].seq <= seq:
            self._unapplied.popleft()

    def expect_reload(self, *, has_missed_changes: bool = False) -> None:
        """Note a change that only a reload applies. Any that has left the log is far too old already."""
        self._reloads.append(-math.inf if has_missed_changes else time.monotonic())

    def finish_reloads(self, count: int) -> None:
        for _ in range(count):
            self._reloads.popleft()

    @property
    def seconds_behind(self) -> float:
        """The time for which it has known of a change that it has not applied."""
        now = time.monotonic()
        return now - min((self._unapplied[0].heard_at if self._unapplied else now, *self._reloads))

    @property
    def state(self) -> FollowerState:
        if not self.is_connected:
            return FollowerState.BEHIND if -math.inf in self._reloads else FollowerState.CUT_OFF
        since = self._unapplied[0].made_after if self._unapplied else self._polled_at
        if time.monotonic() - min((since, *self._reloads)) >= STALE_SECONDS:
            return FollowerState.BEHIND
        return FollowerState.RELOADING if self.is_loading else FollowerState.CURRENT

    async def wait_while_behind(self) -> None:
        """Wait while a server finds out what it missed in a pause. Raise once it has known for too long."""
        while self.state is FollowerState.BEHIND:
            if self.seconds_behind >= STALE_SECONDS:
                raise UnavailableError(BEHIND_MESSAGE)
            await asyncio.sleep(0.02)
