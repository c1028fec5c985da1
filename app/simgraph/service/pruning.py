"""Applies a retention period."""

import time
from typing import Any

from simgraph.errors import InvalidInputError
from simgraph.service.home import Home
from simgraph.store import erasure, state


def prune(home: Home, *, dry_run: bool = False) -> dict[str, Any]:
    """Remove the posts older than `retention_days` by the network's clock, with their shares."""
    days = home.settings.retention_days
    if days is None:
        raise InvalidInputError("No retention period is set. Pass --days, or set retention_days.")
    before = int(home.now() - days * 86400)
    counts = erasure.count_older(home.database, before)
    if not dry_run:
        erasure.prune(home.database, before)
        state.set_state(home.database, pruned_at=time.time())
    return {**counts, "before": before}
