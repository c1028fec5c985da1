"""A server's dealings with what it does not hold: it lets old posts go, and reads back what it needs."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import nullcontext
from functools import partial
from itertools import batched
from typing import Any

import numpy as np

from simgraph.config.home import Home
from simgraph.engine import forgetting
from simgraph.engine.state import State
from simgraph.jobs.loading import horizon_of, load_old_shares
from simgraph.machine import return_free_memory
from simgraph.network.events import Event
from simgraph.network.network import Network
from simgraph.network.past import OldShares, Past
from simgraph.server.routines import in_slices, reporting_to_the_log
from simgraph.store import past as stored_past
from simgraph.store.loading import loading
from simgraph.store.restating import Part, restated
from simgraph.store.state import StoredState

_USERS_A_REVISION, _POSTS_A_LOOK_UP = 200, 2_000
# Old posts leave so often by the wall clock. A replay moves the network's clock faster, and then that counts.
_SECONDS, _NETWORK_SECONDS = 600, 3_600
# After that, it waits this many times as long as it took.
_REST = 10
# The old shares are let go when no request has read them for this long.
_IDLE_SECONDS = 3_600

# Runs a read of Neo4j in a thread.
Reader = Callable[[Callable[[], Any]], Awaitable[Any]]


class History:
    """The part of the follower that keeps an engine's memory bounded, and its past equal to the database's.

    `applying` is the follower's lock. Whoever calls `restate` or `completed` must hold it.
    """

    def __init__(self, home: Home, read: Reader, applying: asyncio.Lock) -> None:
        self._home, self._read, self._applying = home, read, applying
        self._moving = asyncio.Lock()  # the horizon stands still while the past is read
        self._is_past_lost, self._has_past_changed = False, False
        self._reads, self._read_at = 0, time.monotonic()  # of the old shares, when their count last changed
        self._forgot_at, self._forgot_by = time.monotonic(), -math.inf  # by the wall clock and the network's

    async def completed(self, state: State, events: list[Event]) -> list[Event]:
        """Read back the old posts that events name, so that none counts as new. Give the events to apply."""
        network = state.network
        if network.past.horizon == -math.inf or not (lacking := _lacking(network, events)):
            return events
        found = await self._look_up(network, lacking)
        _outdate(network, found.users)
        if found.older:
            await self.restate(state, Part(posts=found.older))
        # Nothing tells any more how old these were.
        gone = {event.post for event in events if event.kind.is_share} & lacking.difference(found.standing)
        return events + [Event("delete_post", 0, post=post) for post in gone]

    async def restate(self, state: State, part: Part) -> None:
        """Bring the engine in line with a part of the database."""
        network = state.network
        found = await self._read(partial(restated, self._home.database, part, network.past.horizon))
        named = {post for event in found.events for post in (event.reply_to, event.quote_of) if post}
        await self.recall(state, named.difference(part.posts), is_applying=True)
        await in_slices(map(state.apply, found.events))
        for label in found.labels:
            state.label(*label)
        _outdate(network, found.outdated)

    async def recall(self, state: State, posts: Collection[str], *, is_applying: bool = False) -> None:
        """Read back those of the posts that have left memory. They stay until the next `forget`."""
        lacking = _untimed(state.network, posts) if state.network.past.horizon > -math.inf else None
        if lacking and (older := (await self._look_up(state.network, lacking)).older):
            async with nullcontext() if is_applying else self._applying:
                await self.restate(state, Part(posts=older))

    async def prune(self, state: State, before: float) -> None:
        """Follow a pruning. The past is read again later, since nothing in it tells a post's time."""
        for posts in batched(forgetting.prunable(state.network, before), _POSTS_A_LOOK_UP, strict=False):
            async with self._applying:
                found = await self._look_up(state.network, posts)
                await in_slices(forgetting.prune(state, set(posts).difference(found.standing)))
        self._is_past_lost |= state.network.past.horizon > -math.inf

    async def forget_if_due(self, state: State, stored: StoredState) -> None:
        began, now = time.monotonic(), state.window.now
        if began - self._forgot_at >= _SECONDS or now - self._forgot_by >= _NETWORK_SECONDS:
            await self.forget(state, stored)
            await asyncio.to_thread(return_free_memory)
            self._forgot_at, self._forgot_by = began, now
            await asyncio.sleep(min(_REST * (time.monotonic() - began), _SECONDS))

    async def forget(self, state: State, stored: StoredState) -> None:
        """Move the horizon, and free what has been left behind."""
        network, now = state.network, state.window.now
        await in_slices(forgetting.forget_views(network, stored.surely_expired(now, state.window.lifetime)))
        async with self._moving:
            horizon = max(await asyncio.to_thread(horizon_of, self._home, stored, now), network.past.horizon)
            old_shares = await self._renewed_old_shares(network, horizon)
            await in_slices(forgetting.forget(state, horizon))
            state.use_old_shares(old_shares)
            await in_slices(forgetting.forget_texts(state))
            async with self._applying:
                await in_slices(forgetting.release(network))

    async def revise(self, state: State) -> None:
        """Read again the past of those for whom it may have changed so far."""
        if not (self._is_past_lost or state.network.past.outdated):
            return
        async with self._moving:
            if self._is_past_lost:
                await self._revise_everyone(state)
            for users in batched(list(state.network.past.outdated), _USERS_A_REVISION, strict=False):
                await self._revise(state, users)
            self._has_past_changed = True

    async def load_old_shares(self, state: State) -> None:
        """Load all history, for a model that has asked for it."""
        network = state.network
        async with self._moving:
            if network.past.whole is None:
                with reporting_to_the_log():
                    loaded = await asyncio.to_thread(
                        load_old_shares, self._home, network, network.past.horizon
                    )
                state.use_old_shares(loaded)

    async def _revise_everyone(self, state: State) -> None:
        self._is_past_lost = False
        try:
            state.use_past(await asyncio.to_thread(self._read_past, state.network))
        except BaseException:
            self._is_past_lost = True
            raise

    async def _revise(self, state: State, users: Collection[int]) -> None:
        network, numbers = state.network, np.array(users, np.int32)
        # Before the read, so that an event during it calls for another.
        network.past.outdated.difference_update(users)
        try:
            reading = self._home.database, numbers, network.users, network.past.horizon
            state.revise_past(numbers, await asyncio.to_thread(stored_past.read_acts, *reading))
        except BaseException:
            network.past.outdated.update(users)
            raise

    async def _renewed_old_shares(self, network: Network, horizon: float) -> OldShares | None:
        """Give the old shares for a new horizon, if they are in use."""
        past = network.past
        if self._reads != past.reads_of_whole:
            self._reads, self._read_at = past.reads_of_whole, time.monotonic()
        if past.whole is None or time.monotonic() - self._read_at > _IDLE_SECONDS:
            return None
        if horizon == past.horizon and not self._has_past_changed:
            return past.whole
        renewed = await asyncio.to_thread(load_old_shares, self._home, network, horizon)
        self._has_past_changed = False
        return renewed

    async def _look_up(self, network: Network, posts: Collection[str]) -> stored_past.LookedUp:
        found: stored_past.LookedUp = await self._read(
            partial(stored_past.look_up, self._home.database, posts, network.past.horizon)
        )
        return found

    def _read_past(self, network: Network) -> Past:
        with loading(self._home.database, network.users) as loader:
            return stored_past.read_past(self._home.database, loader.users, network.past.horizon)


def _lacking(network: Network, events: list[Event]) -> set[str]:
    """List the posts whose age the network does not know, and the old ones that are published or deleted."""
    named = {post for event in events for post in (event.post, event.reply_to, event.quote_of) if post}
    numbers = (
        (event.other, network.posts.find(event.other))
        for event in events
        if event.post and event.kind.action in ("publish", "erase")
    )
    old = {
        post for post, number in numbers if number is not None and network.at[number] <= network.past.horizon
    }
    return old | _untimed(network, named)


def _untimed(network: Network, posts: Iterable[str]) -> set[str]:
    find, at = network.posts.find, network.at
    return {post for post in posts if (number := find(post)) is None or math.isnan(at.item(number))}


def _outdate(network: Network, users: Iterable[str]) -> None:
    network.past.outdated.update(user for user in map(network.find_user, users) if user is not None)
