"""A feed generator's answers, in the shapes of Bluesky's lexicons."""

from typing import Any, Protocol

import orjson
from pydantic import BaseModel, Field, ValidationError

from simgraph.config.settings import Settings
from simgraph.connectors.bluesky.accounts import directory_for
from simgraph.connectors.bluesky.tokens import Keys, Tokens
from simgraph.engine.engine import FeedOptions
from simgraph.engine.pipeline import Page
from simgraph.errors import InvalidInputError, NotFoundError
from simgraph.files.platforms.jetstream import POST_URI
from simgraph.models.registry import TRENDS

_EVENT_FOR = {
    "app.bsky.feed.defs#interactionSeen": "seen",
    "app.bsky.feed.defs#clickthroughItem": "click",
    "app.bsky.feed.defs#requestLess": "show_less",
    "app.bsky.feed.defs#requestMore": "show_more",
}


class _Interaction(BaseModel):
    item: str = ""
    event: str = ""


class _Interactions(BaseModel):
    interactions: list[_Interaction] = Field(max_length=1_000, fail_fast=True)


class FeedServer(Protocol):
    """What a feed generator needs of the server that it runs in."""

    settings: Settings

    @property
    def bluesky_feeds(self) -> list[str]: ...

    def is_live(self, post: str) -> bool: ...

    async def page(self, user: str | None, limit: int, cursor: str | None, options: FeedOptions) -> Page: ...

    async def submit(self, content: bytes) -> int: ...


class FeedGenerator:
    """The answers of a Bluesky feed generator, from a running server's feeds."""

    def __init__(self, service: FeedServer) -> None:
        self._service, self._host = service, service.settings.bluesky_hostname
        self._did = f"did:web:{self._host}"
        self.tokens = Tokens(self._did, Keys(directory_for(service.settings)))

    def did_document(self) -> dict[str, Any]:
        endpoint = {"id": "#bsky_fg", "type": "BskyFeedGenerator", "serviceEndpoint": f"https://{self._host}"}
        return {"@context": ["https://www.w3.org/ns/did/v1"], "id": self._did, "service": [endpoint]}

    def description(self) -> dict[str, Any]:
        return {"did": self._did, "feeds": [{"uri": uri} for uri in self._feeds()]}

    async def skeleton(self, feed: str, reader: str | None, limit: int, cursor: str | None) -> dict[str, Any]:
        """Return a page of the reader's feed, or of trending posts if there is no reader.

        Serving a post does not mark it as seen: the app also asks merely to learn if there is news.
        """
        if feed not in self._feeds():
            raise NotFoundError(f"There is no feed {feed!r:.200} here. describeFeedGenerator lists them.")
        while True:  # the caller stops at an empty page, and a database may hold other posts than Bluesky's
            page = await self._service.page(
                reader, limit, cursor, FeedOptions(model=None if reader else TRENDS)
            )
            items, cursor = page["items"], page["cursor"]
            posts = [{"post": item["post"]} for item in items if POST_URI.fullmatch(item["post"])]
            if posts or not cursor:
                return {"feed": posts, **({"cursor": cursor} if cursor else {})}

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
            {"type": _EVENT_FOR[one.event], "user": reader, "post": one.item}
            for one in interactions
            if one.event in _EVENT_FOR and self._service.is_live(one.item)
        ]
        if events:
            await self._service.submit(orjson.dumps(events))

    def _feeds(self) -> list[str]:
        named = self._service.settings.bluesky_feed
        return list(dict.fromkeys([*self._service.bluesky_feeds, *([named] if named else [])]))
