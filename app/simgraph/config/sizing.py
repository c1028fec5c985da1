"""How much memory and disk a network takes, and whether a piece of work fits before it starts."""

import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, Self

from simgraph.config.home import Home
from simgraph.config.settings import Settings
from simgraph.errors import NoRoomError, SimGraphError
from simgraph.machine import free_memory_mb
from simgraph.store import past, state, views
from simgraph.store.database import Database

Work = Literal[
    "serve",
    "serve Bluesky",
    "recommend",
    "old shares",
    "who-to-follow",
    "rebuild",
    "propagate",
    "train",
    "rebuild --data",
    "propagate --data",
]


class Size(NamedTuple):
    """Counts of a network or, as a cost, the bytes that each of them takes."""

    users: float = 0
    posts: float = 0
    follows: float = 0
    shares: float = 0
    similar: float = 0
    prob: float = 0
    seen: float = 0
    live_seen: float = 0  # the views of live posts
    recent_posts: float = 0  # those that a server holds
    recent_shares: float = 0

    @classmethod
    def of(cls, totals: Mapping[str, int]) -> Self:
        """Build a size from the totals of a database."""
        counts = {name: totals.get(name, 0) for name in cls._fields}
        return cls(**counts | {"shares": totals["retweets"] + totals["likes"]})

    def once_built(self, settings: Settings) -> Self:
        """Return the size with its SIMILAR and PROB edges or, if it has none, as many as it may get."""
        sharers = min(self.users, self.shares)
        return self._replace(
            similar=self.similar or sharers * min(settings.max_neighbors, sharers),
            prob=self.prob or sharers * min(settings.prob_per_user, self.posts),
        )

    def megabytes(self, cost: Size) -> float:
        """Return the room that these counts take, at `cost` bytes each."""
        return sum(count * each for count, each in zip(self, cost, strict=True)) / 2**20


# Fitted to the peaks that the benchmarks measure, from the reference load to the paper's size.
_PROCESS_MB = 350
_MEMORY: dict[Work, Size] = {
    "serve": Size(users=1500, follows=14, similar=40, live_seen=24, recent_posts=800, recent_shares=700),
    # There most users are mere names, and most posts have a text and a single share.
    "serve Bluesky": Size(
        users=1400, follows=25, similar=40, live_seen=24, recent_posts=1400, recent_shares=500
    ),
    "recommend": Size(users=2000, follows=35, similar=30, live_seen=24, recent_posts=600, recent_shares=200),
    # A server adds these two when it is first asked for them.
    "who-to-follow": Size(users=1000, follows=20),
    "old shares": Size(posts=30, shares=70),
    "rebuild": Size(users=500, follows=18, shares=15, similar=80),
    "propagate": Size(users=1500, similar=60, prob=60),
    "train": Size(users=4500, posts=300, follows=28, shares=85, similar=80),
    "rebuild --data": Size(users=200, follows=14, shares=14, similar=10),
    "propagate --data": Size(users=1500, shares=25, similar=60),
}
_DISK = Size(users=200, posts=220, follows=35, shares=76, similar=76, prob=76, seen=12)


def memory_mb(work: Work, size: Size) -> float:
    """Estimate the peak memory of one process that does this work on a network of this size."""
    return _PROCESS_MB + size.megabytes(_MEMORY[work])


def disk_mb(size: Size) -> float:
    """Estimate the disk space that a network of this size takes in Neo4j."""
    return size.megabytes(_DISK)


def usable_memory_mb(settings: Settings) -> int:
    """Return the memory that work may use: the `memory_mb` setting, or else what is free."""
    return settings.memory_mb or free_memory_mb()


def stored_size(database: Database, settings: Settings) -> Size:
    """Count what a database holds. Recent posts are taken to have as many shares as the others."""
    size, now = Size.of(state.totals(database)), state.read_state(database).now(time.time())
    seen, live_seen = views.count(database, time.time() - settings.lifetime)
    posts = min(
        max(past.count_posts_after(database, now - settings.recency), settings.recent_posts), size.posts
    )
    shares = size.shares * posts / max(size.posts, 1)
    return size._replace(seen=seen, live_seen=live_seen, recent_posts=posts, recent_shares=shares)


def require_room(home: Home, work: Work, processes: int = 1) -> None:
    """Refuse work on the home's network if it would not fit in memory or on disk.

    The disk is checked only for the home's own Neo4j, and only for the edges that the work adds.
    """
    size = stored_size(home.database, home.settings)
    built = size.once_built(home.settings)
    require_memory(home.settings, work, built, processes)
    if home.is_local and work in ("rebuild", "propagate"):
        similar, prob = built.similar - size.similar, built.prob - size.prob
        added = Size(similar=similar) if work == "rebuild" else Size(prob=prob)
        require_disk(home.settings.home, work, disk_mb(added))


def require_memory(settings: Settings, work: Work, size: Size, processes: int = 1) -> None:
    """Refuse work whose estimated memory is more than it may use."""
    needed, usable = processes * memory_mb(work, size), usable_memory_mb(settings)
    if needed > usable:
        fewer = "use fewer workers, " if processes > 1 else ""
        raise NoRoomError(
            f"This needs about {readable(needed)} of memory, and {readable(usable)} is free. Nothing was "
            f"started. Free some, {fewer}keep less history with `simadmin prune`, or set SIMGRAPH_MEMORY_MB "
            "to what it may use."
        )


def require_disk(folder: Path, work: str, needed: float) -> None:
    """Refuse work that needs more megabytes than the folder's disk has free."""
    if needed > (free := free_disk_mb(folder)):
        raise SimGraphError(
            f"The {work} needs about {readable(needed)} in {folder}, where {readable(free)} is free. "
            "Nothing was written. Make room, or choose a folder on another disk."
        )


def free_disk_mb(folder: Path) -> float:
    """Return the free space on the disk of a folder, which need not exist yet."""
    return shutil.disk_usage(next(filter(Path.exists, (folder, *folder.parents)))).free / 2**20


def readable(megabytes: float) -> str:
    """Format a size in MB or GB."""
    return f"{megabytes / 1024:,.1f} GB" if megabytes >= 1024 else f"{megabytes:,.0f} MB"
