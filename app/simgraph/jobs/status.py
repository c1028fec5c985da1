"""What a database holds, its clock, and whether all is well with it."""

import time
from contextlib import closing
from typing import Any

from simgraph.choices import ClockMode
from simgraph.config import sizing
from simgraph.config.home import Home
from simgraph.config.sizing import readable
from simgraph.errors import SimGraphError
from simgraph.localdb.server import Check
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.store import log, state
from simgraph.store.migrations import applied_migrations, migration_files
from simgraph.units import DAY

_ESTIMATED: tuple[sizing.Work, ...] = ("serve", "rebuild", "propagate", "train")


def status(home: Home) -> dict[str, Any]:
    """Report the database's totals, clock, similarity settings and format."""
    stored = state.read_state(home.database)
    return {
        **state.totals(home.database),
        **clock(home),
        "rebuilt_at": stored.rebuilt_at,
        **SimilaritySettings.model_validate_json(stored.similarity).model_dump(),
        "format": len(stored.migrations),
    }


def clock(home: Home, mode: ClockMode | None = None) -> dict[str, Any]:
    """Read the clock, after switching it if a mode is given."""
    if mode is not None and mode != state.read_state(home.database).clock:
        log.announce(home.database, "reload", clock=mode)
    stored = state.read_state(home.database)
    return {"clock": stored.clock, "now": int(stored.now(time.time())), "newest": stored.newest}


def migrate(home: Home) -> dict[str, Any]:
    """Open the database, which migrates it, and report its format and what was applied."""
    return {"format": len(state.read_state(home.database).migrations), "applied": home.migrated}


def doctor(home: Home) -> list[Check]:
    """Check the machine, the database and the data, without starting, downloading or writing anything."""
    checks = home.server.checks() if home.is_local else []
    if home.is_local and not home.server.running():
        return [
            *checks,
            Check("database", True, "not running; `simadmin db start` lets this check the data"),
        ]
    try:
        return checks + _database_checks(home)
    except SimGraphError as error:
        return [*checks, Check("database", False, str(error))]


def _database_checks(home: Home) -> list[Check]:
    with closing(home.connect(start=False)) as database:
        checks = [
            Check("database", True, f"Neo4j {state.server_version(database)} at {database.address.uri}")
        ]
        gds = "installed" if state.has_gds(database) else "unavailable, so rebuilds use the native builder"
        checks.append(Check("graph data science", True, gds))
        applied, known = len(applied_migrations(database)), len(migration_files())
        if applied < known:
            return [*checks, Check("format", True, f"{applied} of {known}; the next command migrates it")]
        stored, totals = state.read_state(database), state.totals(database)
        size = sizing.stored_size(database, home.settings)
    step = next_step(totals, stored, home.settings.lifetime) or "ready to recommend"
    room = _room_checks(home, size)
    return [*checks, Check("format", True, str(applied)), *room, Check("data", True, step)]


def _room_checks(home: Home, size: sizing.Size) -> list[Check]:
    built, usable, checks = size.once_built(home.settings), sizing.usable_memory_mb(home.settings), []
    for work in _ESTIMATED:
        needed = sizing.memory_mb(work, built)
        detail = f"about {readable(needed)}, of {readable(usable)} free"
        advice = "" if needed <= usable else ". Add memory, or keep less history with `simadmin prune`."
        checks.append(Check(f"memory to {work}", not advice, detail + advice))
    detail, advice = f"about {readable(sizing.disk_mb(built))} with SIMILAR and PROB edges", ""
    if home.is_local:
        free = sizing.free_disk_mb(home.settings.home)
        detail += f", and {readable(free)} is free"
        advice = "" if sizing.disk_mb(built) - sizing.disk_mb(size) <= free else ". Make room."
    return [*checks, Check("disk for the data", not advice, detail + advice)]


def next_step(totals: dict[str, int], stored: state.StoredState, lifetime: float) -> str | None:
    """Say what keeps the whole database from giving personal recommendations, if anything."""
    if stored.newest is None:
        return "There are no posts or shares yet. Add some with `simadmin import PATH`."
    if (age := stored.now(time.time()) - stored.newest) >= lifetime:
        return (
            f"No post is live: the newest post or share is {age / DAY:,.1f} days old. Import newer data, "
            "or run `simadmin clock archive` to work as on its last day."
        )
    if not totals["retweets"] + totals["likes"]:
        return "Nobody has shared a post yet. Add retweets or likes with `simadmin import PATH`."
    if not totals["similar"] and stored.rebuilt_at is None:
        return "There are no SIMILAR edges yet. Run `simadmin rebuild`."
    return None
