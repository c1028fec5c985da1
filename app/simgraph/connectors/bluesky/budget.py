"""The room that a server's memory leaves for the acts of a stream."""

from simgraph.config import sizing
from simgraph.config.home import Home
from simgraph.config.settings import Settings
from simgraph.connectors.bluesky import reader_store
from simgraph.connectors.bluesky.circle import Budget, Circle
from simgraph.connectors.bluesky.intake import Intake
from simgraph.store import state

_WORK: sizing.Work = "serve Bluesky"
_CANDIDATES_A_MB, _READERS_A_MB = 60, 2
# The readers' own acts take this part of the room at most, as long as keeping fewer days can see to that.
_READERS_PART = 0.6
_USERS_PART = 0.5  # of the budget, for accounts and follows
# Until enough is stored to tell, an act is taken to bring this much.
_USUAL = sizing.Size(recent_shares=10_000, recent_posts=5_000, similar=20_000)


def most_readers(settings: Settings) -> int:
    return _READERS_A_MB * settings.bluesky_budget_mb


def has_room_for_follows(home: Home) -> bool:
    """Tell whether the stored users and follows, which a new reader adds to, leave enough for the acts."""
    held, empty = sizing.Size.of(state.totals(home.database)), sizing.memory_mb(_WORK, sizing.Size())
    taken = sizing.memory_mb(_WORK, sizing.Size(users=held.users, follows=held.follows)) - empty
    return taken <= _USERS_PART * (home.settings.bluesky_budget_mb - empty)


def most_candidates(settings: Settings) -> int:
    return _CANDIDATES_A_MB * settings.bluesky_budget_mb


def plan_circle(home: Home, intake: Intake, circle: Circle) -> float:
    """Decide for how long acts are kept, have the circle choose anew within that, and return the time."""
    settings, (held, free) = home.settings, _acts_held_and_free(home)
    room, candidates = max(held + free, 0), most_candidates(settings)
    votes = reader_store.votes(home.database, dict(circle.readers), candidates)
    with intake.lock:
        affordable = _READERS_PART * room / max(circle.own_rate(now := intake.now), 1e-9)
        intake.kept_seconds = int(min(max(affordable, settings.lifetime), intake.retention))
        circle.plan(now, Budget(room / min(intake.kept_seconds, settings.recency), free, candidates), votes)
    return now


def _acts_held_and_free(home: Home) -> tuple[float, float]:
    """Count the shares that are held, and how many more, with their posts, would fill `bluesky_budget_mb`."""
    held = sizing.stored_size(home.database, home.settings)
    acts = sizing.Size(
        recent_shares=held.recent_shares + _USUAL.recent_shares,
        recent_posts=held.recent_posts + _USUAL.recent_posts,
        similar=held.similar + _USUAL.similar,
    )
    each = (sizing.memory_mb(_WORK, acts) - sizing.memory_mb(_WORK, sizing.Size())) / acts.recent_shares
    return held.recent_shares, (home.settings.bluesky_budget_mb - sizing.memory_mb(_WORK, held)) / each
