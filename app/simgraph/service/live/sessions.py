"""Starts and ends the console's sessions. This server knows of either before it answers."""

import asyncio
from typing import Any

from simgraph.service.home import Home
from simgraph.service.live.replica import Replica
from simgraph.service.logins import end_sessions, start_session


class Sessions:
    def __init__(self, home: Home, replica: Replica) -> None:
        self._home, self._replica = home, replica

    async def start(self, code: str) -> dict[str, Any] | None:
        if session := await asyncio.to_thread(start_session, self._home, code):
            await self._replica.follow()
        return session

    async def end(self, key: bytes) -> None:
        await asyncio.to_thread(end_sessions, self._home, key)
        await self._replica.follow()

    async def expire(self) -> None:
        await asyncio.to_thread(end_sessions, self._home)
