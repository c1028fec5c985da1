"""A server's time, which a moment's fault of the wall clock does not move."""

import time
from collections.abc import Callable
from functools import partial

_JUMP_SECONDS = 60
# How long a jump must last. Going forward expires posts, and going back only keeps some for too long.
_FORWARD_SECONDS, _BACK_SECONDS = 600, 5

# Unlike the monotonic clock, Linux's boot time goes on while the machine sleeps.
uptime: Callable[[], float] = (
    partial(time.clock_gettime, time.CLOCK_BOOTTIME) if hasattr(time, "CLOCK_BOOTTIME") else time.monotonic
)


class Clock:
    """A clock that follows the wall clock. After a jump it counts on by itself, until the new time lasts."""

    def __init__(self) -> None:
        self._offset = self._former_offset = time.time() - uptime()
        self._jumped_at: float | None = None

    def now(self) -> float:
        running = uptime()
        offset = time.time() - running
        if abs(jump := offset - self._offset) > _JUMP_SECONDS:
            self._jumped_at = self._jumped_at or running
            has_lasted = running - self._jumped_at > (_FORWARD_SECONDS if jump > 0 else _BACK_SECONDS)
            if not has_lasted and abs(offset - self._former_offset) > _JUMP_SECONDS:
                return running + self._offset
            self._former_offset = self._offset
        self._offset, self._jumped_at = offset, None
        return running + offset
