"""What must hold after every fault. Each check returns what it finds wrong."""

import time
from collections import Counter
from collections.abc import Mapping

from simgraph.bench.faults.ledger import facts_of
from simgraph.bench.faults.site import Site
from simgraph.engine.engine import Engine
from simgraph.jobs.loading import load_network
from simgraph.network.events import FOLLOWS, LIKES, RETWEETS
from simgraph.server.follower import loaded_engine
from simgraph.store.state import totals

_READERS, _DEPTH = 60, 100
# Longer than a server takes to notice that an import was killed.
_CATCH_UP_SECONDS = 45
_ROUNDING = 1e-7


def wrong_facts(site: Site) -> list[str]:
    """The database must hold what was imported and acknowledged, once, and nothing else."""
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
    """The server's feeds must come to equal those of an engine that is loaded now."""
    fresh, deadline = loaded_engine(site.home)[0], time.monotonic() + seconds
    readers = site.draw.sample(site.users, _READERS)
    while (problems := _differences(site, fresh, readers)) and time.monotonic() < deadline:
        time.sleep(0.5)
    return problems


def _differences(site: Site, fresh: Engine, readers: list[str]) -> list[str]:
    fresh.state.advance(time.time())
    rho = fresh.state.scores.graph.contraction()
    # Both are within the bound of the exact score.
    bound = 2 * rho**2 * site.home.settings.beta / (1 - rho) + _ROUNDING
    feeds = [(user, _live_feed(site, user), _fresh_feed(fresh, user)) for user in readers]
    if not any(theirs for _, _, theirs in feeds):
        return ["no reader has a feed to compare"]
    return [
        f"the feed of {user} is not that of a fresh start"
        for user, ours, theirs in feeds
        if not are_alike(ours, theirs, bound)
    ]


def are_alike(ours: Mapping[str, float] | None, theirs: Mapping[str, float] | None, bound: float) -> bool:
    """None is an unknown user. A post that a full page lacks may score as much as that page's last."""
    if ours is None or theirs is None:
        return ours is theirs
    for one, other in ((ours, theirs), (theirs, ours)):
        last = min(other.values()) if len(other) == _DEPTH else 0
        if any(score > other.get(post, last) + bound for post, score in one.items()):
            return False
    return True


def _live_feed(site: Site, user: str) -> dict[str, float] | None:
    response = site.call(f"/v1/users/{user}/recommendations?model=simgraph&limit={_DEPTH}")
    if response.status_code == 404:
        return None
    return {item["post"]: item["score"] for item in response.json()["items"]}


def _fresh_feed(engine: Engine, user: str) -> dict[str, float] | None:
    if (number := engine.state.network.find_user(user)) is None:
        return None
    posts, scores, _ = engine.rank(engine.reader(number), "simgraph", _DEPTH)
    return dict(zip(engine.state.network.posts.named(posts), scores.tolist(), strict=True))
