"""The pruning of posts that are older than the retention period."""

import time
from typing import Any

from simgraph.config.home import Home
from simgraph.errors import InvalidInputError
from simgraph.files.platforms.jetstream import is_dated_before
from simgraph.store import erasure, state
from simgraph.units import DAY


def prune(home: Home, *, dry_run: bool = False, trust_clock: bool = True) -> dict[str, Any]:
    """Remove the posts older than `retention_days` by the network's clock, with their shares.

    Without `trust_clock`, as on a schedule, the clock counts no further than the servers' steady time.
    """
    days = home.settings.retention_days
    if days is None:
        raise InvalidInputError("No retention period is set. Pass --days, or set retention_days.")
    database, wall_clock = home.database, time.time()
    stored = state.read_state(database)
    now = stored.now(wall_clock) if trust_clock else min(stored.now(wall_clock), stored.steady_time)
    before = int(now - days * DAY)
    result: dict[str, Any] = {**erasure.count_older(database, before), "before": before}
    if (ahead := (stored.now(wall_clock) - now) / DAY) >= 1:
        result["hint"] = (
            f"The clock is {ahead:,.0f} days ahead of the time that servers have counted, so those days "
            "were not pruned. If the clock is right, run `simadmin prune`."
        )
    if not dry_run:
        # Only the stream dates a post by its id when it meets a share of it.
        is_streamed = state.has_stream(database)
        erasure.prune(database, before, is_dated_before if is_streamed else None)
        state.set_state(
            database, pruned_at=wall_clock, **({"steady_time": wall_clock} if trust_clock else {})
        )
    return result
