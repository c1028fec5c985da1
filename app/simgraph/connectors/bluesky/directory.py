"""Looks accounts up: the DID of a handle, the document of a DID, and the records that it holds."""

import re
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from atproto_core.did_doc import DidDocument

from simgraph.connectors.bluesky.fetching import Fetcher, FetchError
from simgraph.files.platforms.entries import MALFORMED
from simgraph.files.platforms.jetstream import DID, Message

_PLC = re.compile("did:plc:[a-z0-9]{1,64}")
_WEB = re.compile(r"did:web:((?:[a-z0-9-]{1,63}\.){1,8}[a-z][a-z0-9-]{1,62})", re.IGNORECASE | re.ASCII)
_DOCUMENT_BYTES, _PAGE_BYTES = 1 << 16, 1 << 20
_RECORDS_A_PAGE, _MOST_PAGES = 100, 500


@dataclass(frozen=True)
class Directory:
    """atproto's own resolvers would fetch from any address that a DID names."""

    plc_url: str
    service_url: str
    fetcher: Fetcher

    async def did_of(self, handle: str) -> str:
        url = _xrpc(self.service_url, "com.atproto.identity.resolveHandle", handle=handle)
        match await self.fetcher.get(url, _DOCUMENT_BYTES, trusted=True):
            case {"did": str(did)} if DID.fullmatch(did):
                return did
        raise FetchError("the answer has no DID")

    async def document_of(self, did: str) -> DidDocument:
        if _PLC.fullmatch(did):
            found = await self.fetcher.get(f"{self.plc_url.rstrip('/')}/{did}", _DOCUMENT_BYTES, trusted=True)
        elif host := _WEB.fullmatch(did):
            found = await self.fetcher.get(f"https://{host[1]}/.well-known/did.json", _DOCUMENT_BYTES)
        else:
            raise FetchError("it is neither a did:plc nor a did:web of a host name")
        try:
            document = DidDocument.from_dict(found)
        except MALFORMED:
            raise FetchError("the answer is not a DID document") from None
        if document.id != did:
            raise FetchError("the document is another DID's")
        return document

    async def records_of(self, did: str, collections: tuple[str, ...]) -> list[Message]:
        """What the account's own server holds, as the messages that would have created it."""
        try:
            server = (await self.document_of(did)).get_pds_endpoint() or ""
            return [message for name in collections async for message in self._listed(server, did, name)]
        except MALFORMED:
            raise FetchError("the answer is not a list of records") from None

    async def _listed(self, server: str, did: str, collection: str) -> AsyncIterator[Message]:
        asked: dict[str, Any] = {"repo": did, "collection": collection, "limit": _RECORDS_A_PAGE}
        for _ in range(_MOST_PAGES):
            page = await self.fetcher.get(_xrpc(server, "com.atproto.repo.listRecords", **asked), _PAGE_BYTES)
            for record in page["records"][:_RECORDS_A_PAGE]:
                commit = {"operation": "create", "collection": collection, "record": record["value"]}
                commit["rkey"] = record["uri"].rpartition("/")[2]
                yield Message("commit", did, time.time_ns() // 1000, None, commit)
            if not page["records"] or page.get("cursor") in (None, asked.get("cursor")):
                return
            asked["cursor"] = page["cursor"]


def _xrpc(server: str, method: str, **parameters: Any) -> str:
    return f"{server.rstrip('/')}/xrpc/{method}?{urlencode(parameters)}"
