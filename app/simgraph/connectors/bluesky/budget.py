"""The room that a server's memory leaves for the acts of a stream."""

from simgraph.config import sizing
from simgraph.config.home import Home
from simgraph.config.settings import Settings
from simgraph.connectors.bluesky import reader_store
from simgraph.connectors.bluesky.circle import Budget, Circle
from simgraph.connectors.bluesky.intake import Intake

_WORK: sizing.Work = "serve Bluesky"
_READERS_A_MB, _CANDIDATES_A_MB = 2, 75
# Until enough is stored to tell, an act is taken to bring this much.
_USUAL = sizing.Size(recent_shares=10_000, recent_posts=5_000, similar=20_000)


def most_readers(settings: Settings) -> int:
    return _READERS_A_MB * settings.bluesky_budget_mb


def plan_circle(home: Home, intake: Intake, circle: Circle) -> float:
    """Have the circle choose anew, by the budget and the readers' stored follows, and return the time."""
    budget = budget_of(home, intake.retention)
    votes = reader_store.votes(home.database, dict(circle.readers), budget.candidates)
    with intake.lock:
        circle.plan(now := intake.now, budget, votes)
    return now


def budget_of(home: Home, retention: float) -> Budget:
    """Divide what users and follows leave of `bluesky_budget_mb` by what the stored acts take each."""
    settings, held = home.settings, sizing.stored_size(home.database, home.settings)
    acts = sizing.Size(
        recent_shares=held.recent_shares + _USUAL.recent_shares,
        recent_posts=held.recent_posts + _USUAL.recent_posts,
        similar=held.similar + _USUAL.similar,
    )
    each = (sizing.memory_mb(_WORK, acts) - sizing.memory_mb(_WORK, sizing.Size())) / acts.recent_shares
    free = (settings.bluesky_budget_mb - sizing.memory_mb(_WORK, held)) / each
    rate = max(free + held.recent_shares, 0) / min(retention, settings.recency)
    return Budget(rate, free, _CANDIDATES_A_MB * settings.bluesky_budget_mb)
