"""Restoring a home's own database, and reaching it and its Neo4j Browser."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from simgraph import progress
from simgraph.config.connecting import local_database
from simgraph.config.home import Home
from simgraph.errors import UnavailableError
from simgraph.localdb.browser import EXPLORE, STYLE_SHEET, guide_url
from simgraph.store import restoring, state
from simgraph.store.database import Database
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

    If it replaces a later state of the same network, that state's erasures and keys hold on. Without its
    keys, the copy accepts no key, console session, log-in link or cursor of the original.
    """
    home.disconnect()
    server = home.server
    # All is done before the swap, so that neither a server nor a kill can expose the backup as it was.
    with server.loaded_backup(file) as scratch, closing(local_database(scratch.start())) as restored:
        migrate(restored)
        with server.exclusive(), _frozen(home) as replaced:
            restoring.succeed(restored, replaced, with_keys=with_keys)
            server.take_over(scratch)
            server.start()


@contextmanager
def _frozen(home: Home) -> Iterator[Database | None]:
    """Yield the home's database while no one can write to it, or None if it has none that opens."""
    with ExitStack() as held:
        database = None
        try:
            if home.server.has_data():
                opened = held.enter_context(closing(home.connect(start=True)))
                held.enter_context(state.frozen(opened))
                database = opened
        except UnavailableError:
            progress.note(
                "The database that is replaced does not open, so its erasures and keys cannot be kept. "
                "Erase and revoke again whatever you did since the backup."
            )
        yield database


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
