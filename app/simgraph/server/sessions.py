"""Starts and ends the console's sessions. This server knows of either before it answers."""

import asyncio
import math
import time
from typing import Any

from simgraph.config.home import Home
from simgraph.errors import UnavailableError
from simgraph.jobs.logins import end_sessions, start_session
from simgraph.server.follower import Replica

# The console's next request may go to another worker, and a refusal there would log it out.
_SECONDS_FOR_OTHERS_TO_LEARN = 0.5


class Sessions:
    def __init__(self, home: Home, replica: Replica) -> None:
        self._home, self._replica = home, replica
        self._expired_at = -math.inf

    async def start(self, code: str) -> dict[str, Any] | None:
        if session := await asyncio.to_thread(start_session, self._home, code):
            await asyncio.gather(self._replica.follow(), asyncio.sleep(_SECONDS_FOR_OTHERS_TO_LEARN))
        return session

    async def end(self, key: bytes) -> None:
        if not self._replica.keyring.log_out(key):
            return
        try:
            await self._replica.watched(self._revoke)
        except UnavailableError as error:
            raise UnavailableError(
                "Neo4j is down, so only this server has ended the session. It will tell the others when "
                "Neo4j is back. If it is restarted before then, end the session with `simadmin keys revoke`."
            ) from error
        await self._replica.follow()

    async def expire(self) -> None:
        """Revoke the sessions that have ended: at once those logged out of, and the rest once a minute."""
        logged_out = self._replica.keyring.logged_out
        if logged_out or time.monotonic() - self._expired_at > 60:
            revoked = await asyncio.to_thread(self._revoke)
            await self._replica.keyring.reload()
            logged_out -= revoked
            self._expired_at = time.monotonic()

    def _revoke(self) -> set[str]:
        end_sessions(self._home, digests := self._replica.keyring.logged_out.copy())
        return digests
