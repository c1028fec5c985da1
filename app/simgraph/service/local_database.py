"""The use cases that replace or reveal a home's own database."""

import uuid
from pathlib import Path

from simgraph.service.home import Home
from simgraph.store import log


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
    home.server.restore(file)
    # The backup's log has numbers that running servers have already seen.
    log.announce(home.database, "reload", epoch=str(uuid.uuid4()))
