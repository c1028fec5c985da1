"""The keys that a server accepts."""

import asyncio
import math

from simgraph.choices import Scope
from simgraph.config.home import Home
from simgraph.jobs.keys import digest_of
from simgraph.server.clock import Clock
from simgraph.store import keys


class Keyring:
    """The keys' scopes and expiry times, in memory.

    A session ends here on time, and when it is logged out of, even while Neo4j is down.
    """

    def __init__(self, home: Home, clock: Clock) -> None:
        self._home, self._clock = home, clock
        self.logged_out: set[str] = set()  # the digests of sessions that Neo4j has yet to hear have ended
        self._grants = self._read()

    async def reload(self) -> None:
        self._grants = await asyncio.to_thread(self._read)

    def scope_of(self, key: bytes) -> Scope | None:
        """Return a key's scope, or None if it is unknown or its session has ended."""
        scope, expires = self._grants.get(digest := digest_of(key), (None, math.inf))
        has_ended = expires < math.inf and (expires <= self._clock.now() or digest in self.logged_out)
        return None if has_ended else scope

    def log_out(self, key: bytes) -> bool:
        """Refuse a session's key from now on. False for any other key, which stays as it is."""
        if is_session := self._grants.get(digest := digest_of(key), (None, math.inf))[1] < math.inf:
            self.logged_out.add(digest)
        return is_session

    def _read(self) -> dict[str, tuple[Scope, float]]:
        """Read each key's scope and expiry time, by its digest."""
        stored = keys.stored(self._home.database)
        grants = {key["digest"]: (key["scope"], key["expires"] or math.inf) for key in stored}
        if api_key := self._home.settings.api_key:
            grants[digest_of(api_key.get_secret_value().strip().encode())] = "admin", math.inf
        return grants
