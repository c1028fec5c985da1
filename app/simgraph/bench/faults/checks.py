"""What must hold after every fault. Each check returns what it finds wrong."""

import time
from collections import Counter
from collections.abc import Mapping

from simgraph.bench.faults.ledger import facts_of
from simgraph.bench.faults.site import Site
from simgraph.engine.engine import Engine
from simgraph.errors import NotFoundError
from simgraph.jobs.loading import load_network
from simgraph.models.registry import MODELS
from simgraph.network.events import FOLLOWS, LIKES, RETWEETS
from simgraph.server.warming import loaded_engine
from simgraph.store.state import totals

_READERS, _DEPTH = 20, 100  # for each model
# Longer than a server takes to notice that an import was killed.
_CATCH_UP_SECONDS = 45
_UNKNOWN_USER = "never seen"
_ROUNDING = 1e-9
_DECAY = 1.002  # scores fade between the two readings


def wrong_facts(site: Site) -> list[str]:
    """Name what the database lacks, holds twice, or holds beyond what was imported and acknowledged."""
    expected, stored = site.ledger.facts(), facts_of(load_network(site.home))
    problems = [
        f"{' '.join(fact)} is stored with the time {stored.get(fact)}, not {expected.get(fact)}"
        for fact in expected.keys() | stored.keys()
        if stored.get(fact) != expected.get(fact)
    ]
    distinct, counts = Counter(kind for kind, _, _ in stored), totals(site.home.database)
    return problems + [
        f"{counts[link.table]:,} {link.table} are stored, of which {distinct[link.event]:,} differ"
        for link in (FOLLOWS, RETWEETS, LIKES)
        if counts[link.table] != distinct[link.event]
    ]


def wrong_feeds(site: Site, seconds: float = _CATCH_UP_SECONDS) -> list[str]:
    """Name the feeds, of any model, that do not come to equal those of an engine that is loaded now."""
    fresh, deadline = loaded_engine(site.home)[0], time.monotonic() + seconds
    feeds = [(model, user) for model in MODELS for user in site.draw.sample(site.users, _READERS)]
    feeds.append(("feed", _UNKNOWN_USER))
    compared = {model for model, user in feeds if _fresh_feed(fresh, model, user)}
    if len(compared) < len(MODELS):
        return [f"no reader has a {model} feed to compare" for model in MODELS.keys() - compared]
    while (feeds := [feed for feed in feeds if _differs(site, fresh, *feed)]) and time.monotonic() < deadline:
        time.sleep(0.5)
    return [f"the {model} feed of {user} is not that of a fresh start" for model, user in feeds]


def _differs(site: Site, fresh: Engine, model: str, user: str) -> bool:
    """Compare one feed. Only propagated scores may differ, since β makes them depend on the events' order."""
    rho, settings = fresh.state.scores.graph.contraction(), fresh.settings
    bound = 2 * rho**2 * site.home.settings.beta / (1 - rho)  # each is within half of this of the exact score
    pages = _live_feed(site, model, user), _fresh_feed(fresh, model, user)
    if model == "feed" and user != _UNKNOWN_USER:
        # That error can also reorder an author's posts, and so change their discounts.
        return not are_alike(*pages, settings.weights.propagation * bound, settings.repeat_factor**-4)
    return not are_alike(*pages, bound if model == "simgraph" else 0)


def are_alike(
    ours: Mapping[str, float] | None, theirs: Mapping[str, float] | None, bound: float, factor: float = _DECAY
) -> bool:
    """Compare two pages' scores within a bound and a factor, where None is an unknown user.

    A post that a full page lacks may score as much as that page's last.
    """
    if ours is None or theirs is None:
        return ours is theirs
    for one, other in ((ours, theirs), (theirs, ours)):
        last = min(other.values()) if len(other) == _DEPTH else 0
        if any(score > other.get(post, last) * factor + bound + _ROUNDING for post, score in one.items()):
            return False
    return True


def _live_feed(site: Site, model: str, user: str) -> dict[str, float] | None:
    response = site.call(f"/v1/users/{user}/recommendations?model={model}&limit={_DEPTH}")
    if response.status_code == 404:
        return None
    # A server that is still behind answers 503, and so has no items yet.
    return {item["post"]: item["score"] for item in response.json().get("items", [])}


def _fresh_feed(engine: Engine, model: str, user: str) -> dict[str, float] | None:
    engine.state.advance(time.time())
    try:
        number = engine.user_number(user, or_nobody=model == "feed")
    except NotFoundError:
        return None
    return {item["post"]: item["score"] for item in engine.page(engine.filter_for(number), model, _DEPTH)}
