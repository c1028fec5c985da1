"""Look-ups: the DID of a handle, the document of a DID, an account's records, and posts with their likers."""

import re
import time
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from atproto_core.did_doc import DidDocument

from simgraph.config.settings import Settings
from simgraph.connectors.bluesky.fetching import FetchError, Fetches
from simgraph.files.platforms.entries import MALFORMED, Document, seconds_of
from simgraph.files.platforms.jetstream import (
    DID,
    MICROS,
    OPT_OUT,
    POST_URI,
    POSTS,
    Message,
    creation,
    declines,
)

POSTS_A_LOOK_UP = 25

_PLC = re.compile("did:plc:[a-z0-9]{1,64}")
_WEB = re.compile(r"did:web:((?:[a-z0-9-]{1,63}\.){1,8}[a-z][a-z0-9-]{1,62})", re.IGNORECASE | re.ASCII)
_DOCUMENT_BYTES, _PAGE_BYTES = 1 << 16, 1 << 20
_RECORDS_A_PAGE = 100


@dataclass(frozen=True)
class Directory:
    """A resolver of handles, DIDs, records and posts.

    It replaces atproto's own resolvers, which would fetch from any address that a DID names.
    """

    settings: Settings
    fetcher: Fetches

    async def did_of(self, handle: str) -> str:
        url = xrpc(self.settings.bluesky_service_url, "com.atproto.identity.resolveHandle", handle=handle)
        match await self.fetcher.get(url, _DOCUMENT_BYTES, trusted=True):
            case {"did": str(did)} if DID.fullmatch(did):
                return did
        raise FetchError("the answer has no DID")

    async def document_of(self, did: str) -> DidDocument:
        if _PLC.fullmatch(did):
            url = f"{self.settings.bluesky_plc_url.rstrip('/')}/{did}"
            found = await self.fetcher.get(url, _DOCUMENT_BYTES, trusted=True)
        elif host := _WEB.fullmatch(did):
            found = await self.fetcher.get(f"https://{host[1]}/.well-known/did.json", _DOCUMENT_BYTES)
        else:
            raise FetchError("it is neither a did:plc nor a did:web of a host name")
        with _expecting("a DID document"):
            document = DidDocument.from_dict(found)
        if document.id != did:
            raise FetchError("the document is another DID's")
        return document

    async def repository_of(self, did: str) -> Repository:
        """Find the server that holds an account's records."""
        with _expecting("a DID document"):
            server = ((await self.document_of(did)).get_pds_endpoint() or "").rstrip("/")
        if not server:
            raise FetchError("its document names no server")
        is_trusted = server.lower() == (self.settings.bluesky_trusted_server or "").rstrip("/").lower()
        return Repository(self.fetcher, did, server, is_trusted)

    async def posts(self, uris: Collection[str]) -> dict[str, Message]:
        """Fetch posts from the AppView, with its labels among their own. It lacks those that are gone."""
        with _expecting("a list of posts"):
            views = (await self._from_appview("app.bsky.feed.getPosts", uris=list(uris)))["posts"]
            return {view["uri"]: _message_for(view) for view in views if view["uri"] in uris}

    async def likers_of(self, post: str) -> list[str]:
        """List those who liked a post last."""
        with _expecting("a list of likes"):
            found = await self._from_appview("app.bsky.feed.getLikes", uri=post, limit=_RECORDS_A_PAGE)
            likers = (like["actor"]["did"] for like in found["likes"][:_RECORDS_A_PAGE])
            return list(filter(DID.fullmatch, likers))

    async def _from_appview(self, method: str, **parameters: Any) -> Any:
        url = xrpc(self.settings.bluesky_appview_url, method, **parameters)
        return await self.fetcher.get(url, _PAGE_BYTES, trusted=True)


@dataclass(frozen=True)
class Repository:
    """One account's records, on its own server."""

    fetcher: Fetches
    did: str
    server: str
    is_trusted: bool

    async def record(self, collection: str, key: str) -> Document:
        with _expecting("a record"):
            return dict((await self._get("getRecord", collection=collection, rkey=key))["value"])

    async def latest(self, collection: str, most: int) -> AsyncIterator[Message]:
        """Yield the latest records of a collection, as the messages that would have created them."""
        asked: dict[str, Any] = {"collection": collection}
        for left in range(most, 0, -_RECORDS_A_PAGE):
            limit = min(left, _RECORDS_A_PAGE)
            page, now = await self._get("listRecords", limit=limit, **asked), time.time_ns() // 1000
            with _expecting("a list of records"):
                listed = [
                    (one["uri"].rpartition("/")[2], dict(one["value"])) for one in page["records"][:limit]
                ]
            for key, record in listed:
                yield creation(self.did, collection, key, now, record)
            if not listed or page.get("cursor") in (None, asked.get("cursor")):
                return
            asked["cursor"] = page["cursor"]

    async def opt_out(self) -> list[Message]:
        """Fetch the account's opt-out, if it has one. Only the stream ends one, since it is never stale."""
        with _expecting("a list of records"):
            return [one async for one in self.latest(OPT_OUT, 10) if declines(one.body["record"])]

    async def _get(self, method: str, **parameters: Any) -> Any:
        url = xrpc(self.server, f"com.atproto.repo.{method}", repo=self.did, **parameters)
        return await self.fetcher.get(url, _PAGE_BYTES, trusted=self.is_trusted)


def xrpc(server: str, method: str, **parameters: Any) -> str:
    """Build the address of a method."""
    return f"{server.rstrip('/')}/xrpc/{method}?{urlencode(parameters, doseq=True)}".rstrip("?")


@contextmanager
def _expecting(what: str) -> Iterator[None]:
    try:
        yield
    except MALFORMED:
        raise FetchError(f"the answer is not {what}") from None


def _message_for(view: Document) -> Message:
    uri, record = POST_URI.fullmatch(view["uri"]), view["record"]
    assert uri
    given = (*(view.get("labels") or ()), *(view.get("author", {}).get("labels") or ()))
    own = (record.get("labels") or {}).get("values", ())
    labels = {"values": [*own, *(label for label in given if not label.get("neg"))]}
    seen = min(seconds_of(view["indexedAt"]), time.time())
    return creation(uri[1], POSTS, uri[2], int(seen * MICROS), record | {"labels": labels})
