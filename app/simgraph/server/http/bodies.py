"""Limits on request bodies: on each one, and on all that a process holds at once."""

from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

MAX_BODY_BYTES = 8 << 20


@dataclass
class Budget:
    """The bytes that bodies may still take."""

    free: int


class Body:
    """One request's body, which counts against a budget from its first byte until its answer."""

    def __init__(self, receive: Receive, limit: int, budget: Budget) -> None:
        self._receive, self._limit, self._budget = receive, limit, budget
        self._received = self._reserved = 0
        self._has_more = True

    async def reserve(self, size: int) -> None:
        """Make room for a body of this size, or raise its 413 or 429."""
        if size <= self._reserved:
            return
        if size > self._limit:
            raise HTTPException(413, f"body: over the limit of {self._limit:,} bytes. Send less at a time.")
        # No body gets more than half of what the others leave, so there is always room for smaller ones.
        if 2 * size > self._budget.free + self._reserved:
            # A client that is still sending when its connection closes would get a reset in place of the 429.
            while self._has_more and self._received <= self._limit:
                await self._next_part()
            raise HTTPException(429, "Too many bytes are waiting to be written. Send these again shortly.")
        self._budget.free -= size - self._reserved
        self._reserved = size

    def release(self) -> None:
        self._budget.free += self._reserved

    async def receive(self) -> Message:
        """Pass on the next part, reserving room for it if the length was not declared."""
        message = await self._next_part()
        await self.reserve(self._received)
        return message

    async def _next_part(self) -> Message:
        message = await self._receive()
        self._received += len(message.get("body", b""))
        self._has_more = message.get("more_body", False)
        return message
