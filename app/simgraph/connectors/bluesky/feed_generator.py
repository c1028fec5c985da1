"""A feed generator's answers, in the shapes of Bluesky's lexicons."""

import asyncio
import logging
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import repeat
from typing import Any, Protocol

import orjson
from cachetools import TTLCache
from pydantic import BaseModel, Field, ValidationError

from simgraph.config.home import Home
from simgraph.config.settings import Settings
from simgraph.connectors.bluesky import reader_store
from simgraph.connectors.bluesky.directory import Directory
from simgraph.connectors.bluesky.fetching import Fetcher
from simgraph.connectors.bluesky.publishing import published_feeds, service_did
from simgraph.connectors.bluesky.tokens import Keys, Tokens
from simgraph.engine.engine import FeedOptions
from simgraph.errors import InvalidInputError, NotFoundError, SimGraphError
from simgraph.experiments.pages import time_of
from simgraph.files.platforms.jetstream import POST_URI
from simgraph.models.registry import TRENDS
from simgraph.network.text import NO_LANGUAGE
from simgraph.store.state import StoredState

_MOST_LANGUAGES = 20
_REFUSED = re.compile(r";\s*q=0(\.0*)?\s*$")
_VISIT_SECONDS, _MOST_VISITORS = 600, 50_000

_EVENT_FOR = {
    "app.bsky.feed.defs#interactionSeen": "seen",
    "app.bsky.feed.defs#clickthroughItem": "click",
    "app.bsky.feed.defs#requestLess": "show_less",
    "app.bsky.feed.defs#requestMore": "show_more",
}


class _Interaction(BaseModel):
    item: str = ""
    event: str = ""
    context: str = Field("", alias="feedContext")
    request: str = Field("", alias="reqId")

    @property
    def page(self) -> dict[str, str]:
        """The field that names the page on which the reader met the post, if the app has said."""
        request = self.context.partition(" ")[0] or self.request
        return {"request": request} if time_of(request) else {}


class _Interactions(BaseModel):
    interactions: list[_Interaction] = Field(max_length=1_000, fail_fast=True)


class FeedServer(Protocol):
    """What a feed generator needs of the server that it runs in."""

    settings: Settings

    @property
    def stored(self) -> StoredState: ...

    def is_live(self, post: str) -> bool: ...

    async def page(
        self, user: str | None, limit: int, cursor: str | None, options: FeedOptions, *, is_preview: bool
    ) -> Mapping[str, Any]: ...

    async def submit(self, content: bytes) -> int: ...

    async def in_database[Result](self, work: Callable[[Home], Result]) -> Result: ...


class _Visits:
    """The record of who has come, which is written behind the requests. The stream enrols readers from it."""

    def __init__(self, service: FeedServer) -> None:
        self._service = service
        self._noted: TTLCache[str, bool] = TTLCache(_MOST_VISITORS, _VISIT_SECONDS)
        self._unwritten: list[str] = []
        self._writing: asyncio.Task[None] | None = None

    def note(self, reader: str) -> None:
        if reader not in self._noted:
            self._noted[reader] = True
            self._unwritten.append(reader)
            if not self._writing or self._writing.done():
                self._writing = asyncio.create_task(self._write())

    async def _write(self) -> None:
        while readers := self._unwritten:
            self._unwritten = []
            try:
                await self._service.in_database(partial(reader_store.note_visits, readers=readers))
            except SimGraphError as error:
                logging.getLogger("simgraph").warning("visits were not noted", extra={"error": str(error)})
                for reader in readers:  # so that their next request is
                    self._noted.pop(reader, None)


class FeedGenerator:
    """The answers of a Bluesky feed generator, from a running server's feeds."""

    def __init__(self, service: FeedServer) -> None:
        self._service, self._host = service, service.settings.bluesky_hostname
        self._did, self._visits = service_did(service.settings), _Visits(service)
        self.tokens = Tokens(self._did, Keys(Directory(service.settings, Fetcher())))

    def did_document(self) -> dict[str, Any]:
        endpoint = {"id": "#bsky_fg", "type": "BskyFeedGenerator", "serviceEndpoint": f"https://{self._host}"}
        return {"@context": ["https://www.w3.org/ns/did/v1"], "id": self._did, "service": [endpoint]}

    def description(self) -> dict[str, Any]:
        return {"did": self._did, "feeds": [{"uri": uri} for uri in self._feeds()]}

    async def skeleton(
        self, feed: str, reader: str | None, limit: int, cursor: str | None, accept_language: str
    ) -> dict[str, Any]:
        """Return a page of the reader's feed, or of trending posts if there is no reader.

        Serving a post does not mark it as seen: the app also asks merely to learn if there is news.
        """
        if (name := self._feeds().get(feed)) is None:
            raise NotFoundError(f"There is no feed {feed!r:.200} here. describeFeedGenerator lists them.")
        if reader:
            self._visits.note(reader)
        options = FeedOptions(name, languages=languages_in(accept_language))
        while True:  # the caller stops at an empty page, and a database may hold other posts than Bluesky's
            page = await self._page(reader, limit, cursor, options)
            posts, cursor = _skeleton_posts(page), page["cursor"]
            if posts or not cursor:
                return {"feed": posts, "reqId": page["request"], **({"cursor": cursor} if cursor else {})}

    async def take_interactions(self, reader: str, content: bytes) -> None:
        """Store a reader's views, clicks and requests for less or more as events.

        Only live posts count, or any account could fill the database with posts that it made up.
        """
        try:
            interactions = _Interactions.model_validate_json(content).interactions
        except ValidationError as error:
            fault = error.errors()[0]
            raise InvalidInputError(
                f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}."
            ) from None
        events = [
            {"type": _EVENT_FOR[one.event], "user": reader, "post": one.item, **one.page}
            for one in interactions
            if one.event in _EVENT_FOR and self._service.is_live(one.item)
        ]
        if events:
            await self._service.submit(orjson.dumps(events))

    async def _page(
        self, reader: str | None, limit: int, cursor: str | None, options: FeedOptions
    ) -> Mapping[str, Any]:
        """Give the reader's page, or else the logged-out one, which a cursor may also be for."""
        if reader:
            with suppress(NotFoundError, InvalidInputError):
                return await self._service.page(reader, limit, cursor, options, is_preview=limit == 1)
        return await self._service.page(None, limit, cursor, options._replace(model=TRENDS), is_preview=True)

    def _feeds(self) -> dict[str, str]:
        return published_feeds(self._service.settings, self._service.stored)


def languages_in(accept_language: str) -> list[str]:
    """List the languages that a header accepts, or none if it accepts any. A post may always name none."""
    parts = (part for part in accept_language.split(",")[:_MOST_LANGUAGES] if not _REFUSED.search(part))
    tags = [tag for part in parts if (tag := part.partition(";")[0].strip())]
    return [*tags, NO_LANGUAGE] if tags and "*" not in tags else []


def _skeleton_posts(page: Mapping[str, Any]) -> list[dict[str, str]]:
    arms = page["experiment"]["arms"] if "experiment" in page else repeat(None)
    return [
        {"post": item["post"], "feedContext": f"{page['request']} {arm or ''}".rstrip()}
        for item, arm in zip(page["items"], arms, strict=False)
        if POST_URI.fullmatch(item["post"])
    ]
