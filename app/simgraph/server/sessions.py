"""The console's sessions. This server knows of a session's start or end before it answers."""

import asyncio
import shlex
from typing import Any

from simgraph.config.home import Home
from simgraph.errors import UnavailableError
from simgraph.jobs.keys import end_sessions, start_session
from simgraph.server.follower import Follower
from simgraph.server.routines import Routine

# The console's next request may go to another worker, and a refusal there would log it out.
_SECONDS_FOR_OTHERS_TO_LEARN = 0.5


class Sessions:
    def __init__(self, home: Home, follower: Follower) -> None:
        self._home, self._follower = home, follower
        self._expiry = Routine(self._expire, 60)
        self.routines = [self._expiry]

    async def start(self, code: str) -> dict[str, Any] | None:
        """Exchange a log-in code for a session, or return None if the code is not valid."""
        if session := await asyncio.to_thread(start_session, self._home, code):
            await asyncio.gather(self._follower.follow(), asyncio.sleep(_SECONDS_FOR_OTHERS_TO_LEARN))
        return session

    @property
    def link_command(self) -> str:
        """The command that prints a new link. A demo's home is not the one that commands open by default."""
        home = f" --home {shlex.quote(str(self._home.settings.home))}" if self._home.is_temporary else ""
        return f"simadmin keys link{home}"

    async def end(self, key: bytes) -> None:
        """End the session of this key. Any other key stays as it is."""
        if not self._follower.keyring.log_out(key):
            return
        try:
            await self._follower.watched(self._revoke)
        except UnavailableError as error:
            self._expiry.wake()  # and it tries again until it succeeds
            raise UnavailableError(
                "Neo4j is down, so only this server has ended the session. It will tell the others when "
                "Neo4j is back. If it is restarted before then, end the session with `simadmin keys revoke`."
            ) from error
        await self._follower.follow()

    async def _expire(self) -> None:
        """Revoke the sessions whose time is up, and those logged out of while Neo4j was down."""
        if revoked := await asyncio.to_thread(self._revoke):
            await self._follower.keyring.reload()
            self._follower.keyring.logged_out -= revoked

    def _revoke(self) -> set[str]:
        end_sessions(self._home, digests := self._follower.keyring.logged_out.copy())
        return digests
