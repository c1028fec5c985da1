"""The REST API's keys, and logging a person in to the console.

A log-in link holds no key. It holds a code that works once and not for long, and buys a key for one session.
"""

import hashlib
import secrets
from collections.abc import Collection
from typing import Any

from simgraph.choices import Scope
from simgraph.config.home import Home
from simgraph.errors import InvalidInputError, NotFoundError
from simgraph.store import keys
from simgraph.store import keys as logins

_LONGEST_NAME = 100


def digest_of(key: bytes) -> str:
    """Hash a key for storage. A key is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(key).hexdigest()


def new_key() -> str:
    return f"sg_{secrets.token_urlsafe(32)}"


def create_key(home: Home, name: str, scope: Scope) -> dict[str, str]:
    """Store a new key's digest, and return the key itself this once."""
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InvalidInputError(f"A key's name has 1 to {_LONGEST_NAME} characters, not {len(name)}.")
    if key := _added(home, name, scope, only_first=False):
        return {"name": name, "scope": scope, "key": key}
    raise InvalidInputError(f"There is a key called {name!r} already. Choose another name, or revoke it.")


def create_first_key(home: Home) -> str | None:
    """Make an admin key, if there would otherwise be no way in."""
    return None if home.settings.api_key else _added(home, "first", "admin", only_first=True)


def list_keys(home: Home) -> list[dict[str, Any]]:
    return [
        {field: key[field] for field in ("name", "scope", "created")} for key in keys.stored(home.database)
    ]


def revoke_key(home: Home, name: str) -> None:
    if not keys.revoke(home.database, name):
        raise NotFoundError(f"There is no key called {name!r}. `simadmin keys list` shows their names.")


def _added(home: Home, name: str, scope: Scope, *, only_first: bool) -> str | None:
    key = new_key()
    return (
        key if keys.add(home.database, name, scope, digest_of(key.encode()), only_first=only_first) else None
    )


LINK_MINUTES = 15
SESSION_HOURS = 12


def login_link(home: Home, url: str) -> str:
    """Make a link that logs in to the console once.

    The code is in the fragment, which a browser sends to no server or proxy.
    """
    code = secrets.token_urlsafe(24)
    logins.offer(home.database, digest_of(code.encode()), LINK_MINUTES * 60)
    return f"{url.rstrip('/')}/#login={code}"


def start_session(home: Home, code: str) -> dict[str, Any] | None:
    """Exchange a log-in code for an admin key, or return None if the code is not valid.

    `simadmin keys` lists and revokes that key like any other.
    """
    name, key = f"console-{secrets.token_hex(4)}", new_key()
    expires = logins.redeem(
        home.database, digest_of(code.encode()), name, digest_of(key.encode()), SESSION_HOURS * 3600
    )
    return {"key": key, "name": name, "expires": expires} if expires else None


def end_sessions(home: Home, digests: Collection[str] = ()) -> None:
    """Revoke the sessions whose time is up, and those whose keys have these digests."""
    for name in logins.ended(home.database, list(digests)):
        keys.revoke(home.database, name)
