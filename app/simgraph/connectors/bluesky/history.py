"""The fetching of what the stream does not hold: accounts' earlier records, and posts' earlier likers."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from simgraph import progress
from simgraph.config.home import Home
from simgraph.connectors.bluesky.circle import COLLECTIONS_OF, Circle, Role
from simgraph.connectors.bluesky.directory import Directory, Repository
from simgraph.connectors.bluesky.errands import Errands
from simgraph.connectors.bluesky.fetching import Allowance, FetchError
from simgraph.connectors.bluesky.intake import Intake
from simgraph.connectors.bluesky.vetting import checked_now
from simgraph.files.platforms.entries import MALFORMED
from simgraph.files.platforms.jetstream import (
    BLOCK,
    DID,
    FOLLOW,
    LIKE,
    POST_URI,
    POSTS,
    REPOST,
    Message,
    created_at,
)

# How many of the latest records are fetched. What restricts comes first, and so is stored first.
_OF_A_READER = {BLOCK: 5_000, FOLLOW: 2_000, LIKE: 500, REPOST: 100}
_OF_A_MEMBER = _OF_A_READER | {BLOCK: 50_000, FOLLOW: 50_000}
_OF_THE_FOLLOWED = {POSTS: 20, REPOST: 10, LIKE: 30}
# For a new reader's first page: the accounts closest to them, and the posts whose likers are looked up.
_CLOSEST: dict[Role, int] = {"posts": 20, "likes": 10}
_ASKED_POSTS = 5
# So many new readers get that at once. The rest of a burst wait their turn, or vetting would have to.
_HURRIED_A_SECOND, _HURRIED_AT_ONCE = 1 / 15, 5
_NEXT_CLOSEST = 100  # up to here, they go to the head of the queue
READER_SECONDS = 60  # the most that a reader's own server gets
_UNREAD_AT_ONCE = 4


class History:
    """The fetcher of history. A new reader's is urgent, and the rest leaves it room."""

    def __init__(
        self,
        home: Home,
        intake: Intake,
        errands: Errands,
        circle: Circle,
        urgent: Directory,
        patient: Directory,
    ) -> None:
        self._intake, self._errands, self._circle = intake, errands, circle
        self._urgent, self._patient, self._lifetime = urgent, patient, home.settings.lifetime
        self._hurried = Allowance(_HURRIED_A_SECOND, _HURRIED_AT_ONCE)

    async def step(self) -> None:
        self._errands.work_off(self._circle.unread, self._read_followed, _UNREAD_AT_ONCE)
        self._errands.work_off(self._circle.unasked, self._ask_for_likers, 1)

    async def fetch_own(self, account: str, *, is_urgent: bool) -> None:
        """Store an enrolled account's history. What was fetched before a failure is stored too."""
        messages: list[Message] = []
        limits = _OF_A_MEMBER if account in self._circle.members else _OF_A_READER
        notes: dict[str, int] = {}
        try:
            async with asyncio.timeout(READER_SECONDS if is_urgent else None):
                repository = await (self._urgent if is_urgent else self._patient).repository_of(account)
                await _fetch(repository, limits, time.time() - self._intake.kept_seconds, messages, notes)
            notes["bluesky_fetched"] = int(time.time())
        except (FetchError, TimeoutError) as error:
            why = str(error) or "its server is too slow"
            progress.note(f"The history of {account} is not whole, and will be fetched again: {why}.")
        follows, shared = _subjects_in(messages)
        is_reader = await self._errands.locked(partial(self._introduce, account, follows, shared))
        if is_reader and is_urgent:
            self._errands.start(self._read_closest(follows, shared))
        if messages or notes:
            await self._errands.deliver(messages, {account: notes})

    def _introduce(self, reader: str, follows: list[str], shared: list[str]) -> bool:
        if reader in self._circle.readers:
            for post in shared:
                self._circle.note_share(reader, post)
            self._circle.note_follows(reader, follows)
        return reader in self._circle.readers

    async def _read_closest(self, follows: list[str], shared: list[str]) -> None:
        """Fetch the live acts of a reader's closest authors, and of those who like the same posts."""
        authors = Counter([*follows, *(post.split("/")[2] for post in shared)])
        is_urgent = self._hurried.tokens >= 1
        self._hurried.spend(is_urgent)
        self._read("posts", authors, is_urgent=is_urgent)
        asked = shared[:_ASKED_POSTS] if is_urgent else ()
        found = await asyncio.gather(*(self._likers_of(post, self._urgent) for post in asked))
        self._read("likes", Counter(liker for likers in found for liker in likers), is_urgent=is_urgent)

    def _read(self, role: Role, closeness: Counter[str], *, is_urgent: bool) -> None:
        others = [account for account, _ in closeness.most_common() if not self._circle.is_own(account)]
        unread, closest = self._circle.unread, others[: _CLOSEST[role]] if is_urgent else []
        for account in reversed(others[:_NEXT_CLOSEST]):
            with suppress(ValueError):
                unread.remove((role, account))
                unread.extend(() if account in closest else [(role, account)])
        for account in closest:
            self._errands.start(self._read_live_acts(role, account, is_urgent=True))

    async def _read_followed(self) -> None:
        await self._read_live_acts(*self._circle.unread.pop(), is_urgent=False)

    async def _read_live_acts(self, role: Role, account: str, *, is_urgent: bool) -> None:
        if not self._circle.has_room_for_history(is_urgent=is_urgent):
            return
        messages: list[Message] = []
        limits, notes = {name: _OF_THE_FOLLOWED[name] for name in COLLECTIONS_OF[role]}, dict[str, int]()
        with suppress(FetchError):
            repository = await (self._urgent if is_urgent else self._patient).repository_of(account)
            await _fetch(repository, limits, time.time() - self._lifetime, messages, notes)
        if not self._intake.limits.translator.replies:
            messages = [one for one in messages if not one.body["record"].get("reply")]
        if messages:
            await self._errands.deliver(messages, {account: notes})
            await self._errands.locked(partial(self._circle.spend, len(messages)))

    async def _ask_for_likers(self) -> None:
        await self._likers_of(self._circle.unasked.pop(), self._patient)

    async def _likers_of(self, post: str, directory: Directory) -> list[str]:
        try:
            likers = await directory.likers_of(post)
        except FetchError:
            return []
        await self._errands.locked(partial(self._circle.note_likers, post, likers))
        return likers


async def _fetch(
    repository: Repository,
    limits: Mapping[str, int],
    since: float,
    messages: list[Message],
    notes: dict[str, int],
) -> None:
    """Add an account's opt-out and latest records to `messages`, whatever fails. Acts count from `since`."""
    found: dict[str, list[Message]] = {collection: [] for collection in limits}

    async def check() -> None:
        messages.extend(await repository.opt_out())
        notes.update(checked_now())

    async def read(collection: str) -> None:
        async for message in repository.latest(collection, limits[collection]):
            if collection in (BLOCK, FOLLOW) or created_at(message.body["record"], int(time.time())) >= since:
                found[collection].append(message)

    try:
        outcomes = await asyncio.gather(check(), *map(read, limits), return_exceptions=True)
    finally:
        messages.extend(message for some in found.values() for message in some)
    if failure := next(filter(None, outcomes), None):
        raise failure


def _subjects_in(messages: list[Message]) -> tuple[list[str], list[str]]:
    """List the accounts that these records follow, and the posts that they share."""
    follows, shared = [], []
    for message in messages:
        with suppress(*MALFORMED):
            collection, subject = message.body["collection"], message.body["record"]["subject"]
            if collection == FOLLOW and DID.fullmatch(subject):
                follows.append(subject)
            elif collection in (LIKE, REPOST) and POST_URI.fullmatch(subject["uri"]):
                shared.append(subject["uri"])
    return follows, shared
