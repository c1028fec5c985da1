"""How far a stream has come, and from where it is safe to resume."""

import time
from collections import deque
from datetime import UTC, datetime
from typing import NamedTuple

from simgraph import progress
from simgraph.connectors.bluesky.stream_store import StoredStream
from simgraph.files.platforms.jetstream import MICROS, Message

# While a server replays, its live messages can overtake the replayed ones, but not so many, or for so long.
MOST_AHEAD, _AHEAD_SECONDS = 1_000, 30
_REWIND_SECONDS = 10  # servers see the same message at slightly different times
_GAP_SECONDS = 60  # the whole network is never quiet for this long


class _Mark(NamedTuple):
    micros: int
    seq: int  # 0 in wire version 1
    received: float


def resume_point(stored: StoredStream, url: str) -> tuple[int | None, int | None]:
    """Give the time from which to ask a server for messages and, if it is known there, the number."""
    micros = stored.resume_micros or stored.micros
    if stored.url != url:
        return micros and micros - _REWIND_SECONDS * MICROS, None
    return micros, stored.resume_seq or stored.seq


class Position:
    """One connection's latest messages. The stream resumes from the earliest of them.

    Replaying messages in order changes nothing, so a cursor may be early, but never late.
    """

    def __init__(self, stored: StoredStream, url: str, retention: int) -> None:
        self._url, self._retention = url, retention
        micros, seq = resume_point(stored, url)
        self._latest = deque([_Mark(micros, seq or 0, time.monotonic())] if micros else (), MOST_AHEAD)

    def after(self, stored: StoredStream, messages: list[Message]) -> StoredStream:
        """Give the stream's state once these messages are stored."""
        now, times, reached = time.monotonic(), [message.micros for message in messages], stored.model_copy()
        self._latest += (_Mark(one.micros, one.seq or 0, now) for one in messages[-MOST_AHEAD:])
        while now - self._latest[0].received > _AHEAD_SECONDS:
            self._latest.popleft()
        _note_gap(reached, times)
        earliest = min(self._latest)
        reached.resume_micros, reached.resume_seq = earliest.micros, earliest.seq or None
        reached.url, reached.seq, reached.micros = (
            self._url,
            messages[-1].seq,
            max(stored.micros or 0, *times),
        )
        # A clock that has jumped back must not lower the floor, which protects imported posts.
        before = max(times[0] // MICROS, stored.pruned_at or 0) - self._retention
        reached.floor = min(stored.floor or before, before)
        reached.pruned_at = stored.pruned_at or times[0] // MICROS
        return reached


def _note_gap(stored: StoredStream, times: list[int]) -> None:
    """Record a leap in time as a gap, and take it back if it was only a message that came early."""
    if (gap := stored.last_gap) and any(gap[0] < time // MICROS < gap[1] for time in times):
        stored.gaps, stored.last_gap = stored.gaps - 1, None
    elif stored.micros:
        first = min((time for time in times if time > stored.micros), default=0) // MICROS
        if first - stored.micros // MICROS > _GAP_SECONDS:
            stored.gaps, stored.last_gap = stored.gaps + 1, [stored.micros // MICROS, first]
            progress.note(f"Gap: the server had nothing from {' to '.join(map(shown, stored.last_gap))}.")


def shown(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S} UTC"
