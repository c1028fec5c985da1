"""The vetting of outsiders' posts. One is in no feed until it and its author's opt-out are known."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from itertools import batched

from simgraph import progress
from simgraph.config.home import Home
from simgraph.connectors.bluesky import stream_store as stream
from simgraph.connectors.bluesky.directory import POSTS_A_LOOK_UP, Directory
from simgraph.connectors.bluesky.errands import Errands
from simgraph.connectors.bluesky.fetching import FetchError
from simgraph.connectors.bluesky.intake import Intake
from simgraph.connectors.bluesky.stream_store import AwaitedPost
from simgraph.files.platforms.entries import mention
from simgraph.files.platforms.jetstream import Message

_AUTHORS_AT_ONCE, _LOOK_UPS_AT_ONCE, _LOOK_UPS_A_COMMIT = 16, 2, 4
# Whatever is still awaited is tried again so often, and sooner after the AppView has failed.
_SEARCH_SECONDS, SECONDS_AFTER_FAILURE = 600, 30


class Vetting:
    """The awaited posts, newest first: those that wait for their author's server, and then for the AppView.

    The database has the truth, so nothing is lost with these queues.
    """

    def __init__(
        self, home: Home, intake: Intake, errands: Errands, servers: Directory, appview: Directory
    ) -> None:
        self._home, self._intake, self._errands = home, intake, errands
        self._servers, self._appview = servers, appview
        self._by_author: dict[str, dict[str, AwaitedPost]] = {}
        self._ready: dict[str, AwaitedPost] = {}
        self._search_at, self._is_appview_down = 0.0, False

    async def step(self) -> None:
        intake, now = self._intake, time.monotonic()
        if (is_due := now >= self._search_at) or intake.awaited:
            heard = intake.awaited[:]
            del intake.awaited[: len(heard)]
            live = min(intake.now, time.time()) - self._home.settings.lifetime
            asked = None if is_due else heard, live, intake.whole_since
            for post in await asyncio.to_thread(stream.awaited_posts, self._home.database, *asked):
                queue = self._ready if post.is_author_checked else self._by_author.setdefault(post.author, {})
                queue[post.post] = post
            self._search_at = now + _SEARCH_SECONDS if is_due else self._search_at
        self._errands.work_off(self._by_author, self._check_author, _AUTHORS_AT_ONCE)
        self._errands.work_off(self._ready, self._look_up, _LOOK_UPS_AT_ONCE)

    async def _check_author(self) -> None:
        author, posts = self._by_author.popitem()
        with suppress(FetchError):
            opt_out = await (await self._servers.repository_of(author)).opt_out()
            await self._errands.deliver(opt_out, {author: checked_now()})
            self._intake.awaited += [*posts, *self._by_author.pop(author, ())]

    async def _look_up(self) -> None:
        """Store posts as the AppView has them. One that it lacks passes only if its own record is held."""
        count = min(len(self._ready), POSTS_A_LOOK_UP * _LOOK_UPS_A_COMMIT)
        posts = dict(self._ready.popitem() for _ in range(count))
        parts = await asyncio.gather(*map(self._views_of, batched(posts, POSTS_A_LOOK_UP, strict=False)))
        found = {post: message for part in parts for post, message in part.items()}
        lacking = (one for post, one in posts.items() if one.is_whole and post not in found)
        passed = [mention(one.post, one.author, one.at) for one in lacking]
        if found or passed:
            await asyncio.to_thread(
                partial(self._intake.take_fetched, list(found.values()), "appview", {}, passed)
            )

    async def _views_of(self, posts: Collection[str]) -> dict[str, Message]:
        try:
            found = await self._appview.posts(posts)
        except FetchError as error:
            if not self._is_appview_down:
                url = self._home.settings.bluesky_appview_url
                progress.note(
                    f"{url} does not answer, so posts that are known only from shares wait: {error}."
                )
            self._is_appview_down = True
            self._search_at = min(self._search_at, time.monotonic() + SECONDS_AFTER_FAILURE)
            return {}
        self._is_appview_down = False
        return found


def checked_now() -> dict[str, int]:
    """Give the note for an account whose opt-out has just been fetched."""
    return {"bluesky_checked": int(time.time())}
