"""The use cases that replace or reveal a home's own database."""

import uuid
from contextlib import closing
from pathlib import Path

from simgraph.config.home import Home
from simgraph.store import log
from simgraph.store.migrations import migrate


def credentials(home: Home) -> dict[str, str | None]:
    """Starts the home's own server if need be, since its ports are only known then."""
    address = home.database.address
    browser = home.server.credentials().browser if home.is_local else None
    return {
        "uri": address.uri,
        "username": address.username,
        "password": address.password,
        "browser": browser,
    }


def restore(home: Home, file: Path) -> None:
    home.disconnect()
    # Migrated here and under the lock, so that no one takes a backup of what has just come from one.
    with home.server.restoring(file), closing(home.connect(start=True)) as database:
        migrate(database)
        # The backup's log has numbers that running servers have already seen.
        log.announce(database, "reload", epoch=str(uuid.uuid4()))
