"""Who is enrolled: a list's members, and the readers who have come. It also plans their circle."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Collection
from functools import partial

from simgraph import progress
from simgraph.config.home import Home
from simgraph.connectors.bluesky import reader_store
from simgraph.connectors.bluesky.budget import (
    has_room_for_follows,
    most_candidates,
    most_readers,
    plan_circle,
)
from simgraph.connectors.bluesky.circle import Circle
from simgraph.connectors.bluesky.directory import Directory
from simgraph.connectors.bluesky.errands import Errands
from simgraph.connectors.bluesky.fetching import Allowance, FetchError
from simgraph.connectors.bluesky.history import History
from simgraph.connectors.bluesky.intake import Intake
from simgraph.connectors.bluesky.reader_store import Reader
from simgraph.errors import InvalidInputError
from simgraph.units import DAY

_KEPT_DAYS = 30
_ACTIVE_DAYS = 7  # when every place is taken, a newcomer gets that of a reader who has been away longer
_MOST_READERS_PART = 0.75  # of the budget's acts. The rest is for the accounts that fill their feeds.
_READERS_A_SECOND, _BURST = 0.5, 10
_REVIEW_SECONDS = 300
_PLAN_SECONDS = 3_600  # by the stream's time
_AT_ONCE = 8


class Enrolment:
    """The keeper of the circle's members and readers. `listed` has the members' DIDs and handles."""

    def __init__(
        self,
        home: Home,
        intake: Intake,
        errands: Errands,
        circle: Circle,
        history: History,
        directory: Directory,
        listed: Collection[str],
    ) -> None:
        self._home, self._intake, self._errands, self._circle = home, intake, errands, circle
        self._history, self._directory, self._enrols = history, directory, intake.limits.enrols
        self._pace = Allowance(_READERS_A_SECOND, _BURST)
        self._unfetched: dict[str, None] = {}
        self._fetching: set[str] = set()
        self._reviewed_at = self._planned_at = -math.inf
        self._is_planning = False
        # A handle stays with the account that it first named, whoever has it now.
        enrolled = reader_store.enrolled(home.database)
        named = {reader.listed_as: reader.did for reader in enrolled}
        self._members: dict[str, str | None] = {name: None for name in listed if ":" in name}
        self._members |= {named[name]: name for name in listed if name in named}
        self._unresolved = deque(name for name in listed if ":" not in name and name not in named)
        circle.members.update(self._members)
        if self._enrols:
            self._resume(enrolled)

    async def resolve_handles(self) -> None:
        """Find the members who are listed by handle. Each review tries again for those that fail."""
        waiting, self._unresolved = self._unresolved, deque()

        async def resolve() -> None:
            while waiting:
                handle = waiting.popleft()
                try:
                    self._members[await self._directory.did_of(handle)] = handle
                except FetchError as error:
                    self._unresolved.append(handle)
                    progress.note(
                        f"Cannot resolve {handle}: {error}. If that lasts, correct it or give its DID."
                    )
                advance(1)

        with progress.task("Resolving handles", len(waiting)) as advance:
            await asyncio.gather(*(resolve() for _ in range(_AT_ONCE)))
        self._circle.members.update(self._members)
        if not (self._members or self._enrols):
            raise InvalidInputError(
                "None of the listed handles can be resolved. Check them, and the network."
            )

    async def step(self) -> None:
        if time.monotonic() - self._reviewed_at >= _REVIEW_SECONDS:
            if self._unresolved and self._reviewed_at > -math.inf:
                self._errands.start(self.resolve_handles())
            await self._review()
            self._reviewed_at = time.monotonic()
        self._errands.work_off(self._unfetched, self._fetch_next, _AT_ONCE)
        if self._enrols:
            if abs(self._intake.now - self._planned_at) >= _PLAN_SECONDS and not self._is_planning:
                self._is_planning = True
                self._errands.start(asyncio.to_thread(self._plan))
            await self._enrol_visitors()

    def _plan(self) -> None:
        try:
            self._planned_at = plan_circle(self._home, self._intake, self._circle)
        finally:
            self._is_planning = False

    def _resume(self, enrolled: list[Reader]) -> None:
        """Tell the circle what it knew before a restart, as far as the stored shares show it."""
        circle = self._circle
        circle.readers = {reader.did: reader.weight(time.time()) for reader in enrolled}
        circle.watch(self._intake.now, most_candidates(self._home.settings))
        with progress.task("Reading the readers' shares") as advance:
            for post, sharers in reader_store.shares(self._home.database, circle.readers):
                for reader in filter(circle.readers.__contains__, sharers):
                    circle.note_share(reader, post)
                circle.note_likers(post, [sharer for sharer in sharers if not circle.is_own(sharer)])
                advance(1)
        self._plan()

    async def _review(self) -> None:
        """Enrol the members, drop those who have stayed away, and queue the histories that are not whole."""
        database, now, members = self._home.database, time.time(), dict(self._members)
        if members:
            await asyncio.to_thread(reader_store.enrol, database, members, as_members=True)
        staying = []
        for reader in await asyncio.to_thread(reader_store.enrolled, database):
            if now - reader.seen > _KEPT_DAYS * DAY:
                await self._drop(reader.did)
            elif self._enrols or reader.did in members:
                staying.append(reader)
        if self._enrols:
            weights = {reader.did: reader.weight(now) for reader in staying}
            await self._errands.locked(partial(setattr, self._circle, "readers", weights))
        due = (reader.did for reader in staying if reader.fetched < self._intake.whole_since)
        self._unfetched.update(dict.fromkeys(did for did in due if did not in self._fetching))

    async def _enrol_visitors(self) -> None:
        database = self._home.database
        if self._pace.tokens < 1:
            return
        for visitor in await asyncio.to_thread(reader_store.take_visits, database, int(self._pace.tokens)):
            self._pace.spend(1)
            if visitor not in self._circle.readers and await self._has_place():
                await self._enrol(visitor)

    async def _enrol(self, reader: str) -> None:
        if await asyncio.to_thread(reader_store.enrol, self._home.database, {reader: None}, as_members=False):
            weight = Reader(reader, now := int(time.time()), 1, 0, None).weight(now)
            await self._errands.locked(partial(self._circle.readers.update, {reader: weight}))
            self._errands.start(self._fetch(reader, is_urgent=True))

    async def _has_place(self) -> bool:
        """Find a place for a newcomer, if need be that of the reader who has been away longest."""
        circle, most = self._circle, most_readers(self._home.settings)
        is_open = len(circle.readers) < most and circle.readers_part < _MOST_READERS_PART
        if is_open and await asyncio.to_thread(has_room_for_follows, self._home):
            return True
        enrolled = await asyncio.to_thread(reader_store.enrolled, self._home.database)
        if not enrolled or time.time() - enrolled[0].seen <= _ACTIVE_DAYS * DAY:
            return False
        await self._drop(enrolled[0].did)
        return True

    async def _drop(self, reader: str) -> None:
        await self._errands.locked(partial(self._circle.readers.pop, reader, None))
        await asyncio.to_thread(reader_store.drop, self._home.database, reader)

    async def _fetch_next(self) -> None:
        await self._fetch(self._unfetched.popitem()[0], is_urgent=False)

    async def _fetch(self, account: str, *, is_urgent: bool) -> None:
        self._fetching.add(account)
        try:
            await self._history.fetch_own(account, is_urgent=is_urgent)
        finally:
            self._fetching.discard(account)
