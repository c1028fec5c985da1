"""Restoring a home's own database, and reaching it and its Neo4j Browser."""

import uuid
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from simgraph.config.connecting import local_database
from simgraph.config.home import Home
from simgraph.localdb.browser import EXPLORE, STYLE_SHEET, guide_url
from simgraph.localdb.options import Credentials
from simgraph.store import keys, log, state
from simgraph.store.migrations import migrate


def credentials(home: Home) -> dict[str, str | None]:
    """Return the database's address and login.

    This starts the home's own server if need be, since its ports are only known then.
    """
    address = home.database.address
    browser = home.server.credentials().browser if home.is_local else None
    return {
        "uri": address.uri,
        "username": address.username,
        "password": address.password,
        "browser": browser,
    }


def restore(home: Home, file: Path, *, with_keys: bool = True) -> None:
    """Replace the home's database by a backup, migrate it, and make running servers reload.

    Without its keys, the copy accepts no key, console session, log-in link or cursor of the original.
    """
    home.disconnect()
    # The keys go before the swap, so that neither a running server nor a kill can expose a copy with them.
    edit = None if with_keys else _remove_keys
    # Migrated here and under the lock, so that no one takes a backup of what has just come from one.
    with home.server.restoring(file, edit), closing(home.connect(start=True)) as database:
        migrate(database)
        # The backup's log has numbers that running servers have already seen.
        log.announce(database, "reload", epoch=str(uuid.uuid4()))


def _remove_keys(login: Credentials) -> None:
    with closing(local_database(login)) as database:
        keys.remove_all(database)


def browser_login(home: Home) -> dict[str, str | None]:
    """Return what it takes to open Neo4j Browser on the database.

    An external server's password is the user's own, and is not repeated.
    """
    address = home.database.address
    url = home.server.credentials().browser if home.is_local else _external_browser(home)
    return {
        "browser": url,
        "uri": address.uri,
        "username": address.username,
        "password": address.password if home.is_local else None,
        "guide": guide_url(url.partition("/browser/")[0]) if url and home.is_local else None,
        "queries": str(EXPLORE),
        "style": str(STYLE_SHEET),
    }


def _external_browser(home: Home) -> str | None:
    """Build the address of an external server's Browser, if it has one.

    The host is the one that NEO4J_URI names, since what a server advertises is often just `localhost`.
    """
    settings, uri = state.web_settings(home.database), home.database.address.uri
    host = urlsplit(uri).hostname or ""
    for scheme in ("https", "http"):
        if settings.get(f"server.{scheme}.enabled") == "true":
            port = settings[f"server.{scheme}.advertised_address"].rpartition(":")[2]
            origin = f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
            return f"{origin}/browser/?{urlencode({'connectURL': uri}, safe=':/')}"
    return None
