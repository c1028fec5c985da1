"""Decides which job a server should start by itself."""

import time
from collections import deque
from typing import NamedTuple

import numpy as np

from simgraph.config.settings import Settings
from simgraph.network.links import SHARES
from simgraph.server.follower import Replica
from simgraph.server.job_requests import Job, JobRequest, Prune, Rebuild, Train
from simgraph.store.log import Change

# A young network outgrows its graph long before the schedule comes round.
_GROWTH = 0.25
# After a job, wait this many times its length: upkeep then takes a small part of the machine.
_REST = 5
_MOST_NEWCOMERS = 10_000
_DAY = 86400
# A server whose network was never trained on lets the first imports and events come before it tries.
_FIRST_TRAINING_SECONDS = 3600
# A server that does not lead remembers newcomers for at least this long, in case it has to take over.
_HANDOVER_SECONDS = 30


class _Stirrings(NamedTuple):
    """What may bring a user their first neighbours."""

    since: float
    shared_posts: set[str]
    followers: set[str]


class Planner:
    def __init__(self, settings: Settings, replica: Replica) -> None:
        self._settings, self._replica = settings, replica
        self._stirrings = deque([_Stirrings(time.monotonic(), set(), set())], maxlen=2)
        self._rebuilt_at = replica.stored.rebuilt_at
        self._shares_at_rebuild = self._shares()
        # The last change that this server has planned no rebuild for. One that has just started assumes one.
        self._changed_seq = replica.stored.seq
        self._looked_at = time.monotonic()
        self._started_at, self._links_at_training = time.time(), (0, 0)
        replica.watchers.append(self._note)

    def next_job(self, last: Job | None) -> JobRequest | None:
        if last and last.ended:
            rest = max(_REST * (last.ended - last.created), 60 if last.error else 0)
            if _since(last.ended) < min(rest, 600):
                return None
        if self._settings.retention_days and _since(self._replica.stored.pruned_at) > _DAY:
            return Prune(kind="prune", trust_clock=False)
        if time.monotonic() - self._looked_at < self._settings.new_user_seconds:
            return None
        self._looked_at = time.monotonic()
        return self._everyone() or self._training() or self._newcomers()

    def forget(self) -> None:
        """Let go of what the leading server has seen to by now."""
        if time.monotonic() - self._stirrings[-1].since > _HANDOVER_SECONDS:
            self._stirrings.append(_Stirrings(time.monotonic(), set(), set()))

    def _take_stirrings(self) -> tuple[set[str], set[str]]:
        _, posts, followers = zip(*self._stirrings, strict=True)
        self._stirrings.clear()
        self._stirrings.append(_Stirrings(time.monotonic(), set(), set()))
        return set().union(*posts), set().union(*followers)

    def _everyone(self) -> Rebuild | None:
        settings, shares = self._settings, self._shares()
        if self._rebuilt_at != self._replica.stored.rebuilt_at:  # by this server, another or the CLI
            self._rebuilt_at, self._shares_at_rebuild = self._replica.stored.rebuilt_at, shares
        is_due = _since(self._rebuilt_at) >= settings.rebuild_hours * 3600
        has_outgrown = shares > self._shares_at_rebuild * (1 + _GROWTH)
        has_changed = self._changed_seq > self._replica.stored.rebuilt_seq
        if not (settings.rebuild_hours and shares and has_changed and (is_due or has_outgrown)):
            return None
        self._changed_seq = -1
        if settings.rebuild_strategy in ("scratch", "crossfold"):  # these admit newcomers too
            self._take_stirrings()
        return Rebuild(kind="rebuild", strategy=settings.rebuild_strategy)

    def _training(self) -> Train | None:
        period, trained_at = self._settings.train_hours * 3600, self._replica.stored.trained_at
        wait = period if trained_at else min(period, _FIRST_TRAINING_SECONDS)
        if not period or _since(trained_at or self._started_at) < wait:
            return None
        links = self._shares(), int(self._replica.engine.state.network.follows.sizes().sum())
        if links == self._links_at_training:
            return None
        self._links_at_training = links
        return Train(kind="train")

    def _newcomers(self) -> Rebuild | None:
        """Users without edges who may now get some: they followed someone, or a share was echoed."""
        state = self._replica.engine.state
        network = state.network
        post_ids, follower_ids = self._take_stirrings()
        posts = [post for id_ in post_ids if (post := network.find_post(id_)) is not None]
        followers = [user for id_ in follower_ids if (user := network.find_user(id_)) is not None]
        users = np.union1d(state.window.sharers.entries(posts)[1], np.array(followers, np.int32))
        has_shared = sum(network.links[link].sizes(users) for link in SHARES) > 0
        users = users[has_shared & (state.scores.graph.influencers.sizes(users) == 0)]
        if not (len(users) and self._settings.new_user_seconds):
            return None
        return Rebuild(kind="rebuild", users=network.users.named(users[-_MOST_NEWCOMERS:]))

    def _shares(self) -> int:
        return sum(int(self._replica.engine.state.network.links[link].sizes().sum()) for link in SHARES)

    def _note(self, change: Change) -> None:
        if change.kind in ("events", "reload"):
            self._changed_seq = change.seq
        _, shared_posts, followers = self._stirrings[-1]
        for event in change.body if change.kind == "events" else ():
            if event.type in ("retweet", "like"):
                shared_posts.add(event.post)
            elif event.type == "follow":
                followers.add(event.user)


def _since(moment: float | None) -> float:
    """Seconds since then. A moment that a wrong clock put in the future must not hold up the schedule."""
    return abs(time.time() - (moment or 0))
