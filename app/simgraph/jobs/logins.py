"""Logs a person in to the console.

A link holds no key. It holds a code that works once and not for long, and that buys a key for one session.
"""

import secrets
from collections.abc import Collection
from typing import Any

from simgraph.config.home import Home
from simgraph.jobs.keys import digest_of, new_key
from simgraph.store import keys, logins

LINK_MINUTES = 15
SESSION_HOURS = 12


def login_link(home: Home, url: str) -> str:
    """The code is in the fragment, which a browser sends to no server or proxy."""
    code = secrets.token_urlsafe(24)
    logins.offer(home.database, digest_of(code.encode()), LINK_MINUTES * 60)
    return f"{url.rstrip('/')}/#login={code}"


def start_session(home: Home, code: str) -> dict[str, Any] | None:
    """An admin key, which `simadmin keys` lists and revokes like any other; None for a useless code."""
    name, key = f"console-{secrets.token_hex(4)}", new_key()
    expires = logins.redeem(
        home.database, digest_of(code.encode()), name, digest_of(key.encode()), SESSION_HOURS * 3600
    )
    return {"key": key, "name": name, "expires": expires} if expires else None


def end_sessions(home: Home, digests: Collection[str] = ()) -> None:
    """Revoke the sessions whose time is up, and those whose keys have these digests."""
    for name in logins.ended(home.database, list(digests)):
        keys.revoke(home.database, name)
