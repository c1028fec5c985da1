"""Account look-ups: the DID of a handle, the document of a DID, and the records that it holds."""

import asyncio
import re
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import urlencode

import httpx
import orjson
from atproto_core.did_doc import DidDocument

from simgraph.files.platforms.entries import MALFORMED
from simgraph.files.platforms.jetstream import DID, Message

Resolve = Callable[[str], Awaitable[list[str]]]

# These IPv6 ranges lead to any IPv4 address, private ones too: mapped and compatible, NAT64, 6to4.
_TUNNELS = [ip_network(prefix) for prefix in ("::/80", "64:ff9b::/32", "2002::/16")]


class FetchError(Exception):
    """A failed fetch. Its message says why, without quoting what the other side sent."""


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, 443, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


class Fetcher:
    """An HTTP client that follows no redirect, and bounds size and time."""

    def __init__(
        self,
        resolve: Resolve = _resolve,
        transport: httpx.AsyncBaseTransport | None = None,
        seconds: float = 4,
    ) -> None:
        self._resolve, self._seconds = resolve, seconds
        # A pooled connection is found by address alone, and was certified for only one of its names.
        limits = httpx.Limits(max_keepalive_connections=0)
        self._client = httpx.AsyncClient(transport=transport, limits=limits, trust_env=False, timeout=None)

    async def get(self, url: str, max_bytes: int, *, trusted: bool = False) -> Any:
        """Fetch JSON. Unless the address is `trusted`, as the operator's are, it must be public HTTPS."""
        try:
            async with asyncio.timeout(self._seconds):
                request = httpx.Request("GET", url) if trusted else await self._pinned(httpx.URL(url))
                return orjson.loads(await self._read(request, max_bytes))
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            raise FetchError(f"no usable answer ({type(error).__name__})") from None

    async def _pinned(self, url: httpx.URL) -> httpx.Request:
        """Build a request to the very address that was checked, since a second look-up could give another."""
        host = url.raw_host.decode()
        if url.scheme != "https" or url.port or url.userinfo:
            raise FetchError("it is not at a plain HTTPS address")
        addresses = await self._resolve(host)
        if not addresses or not all(map(_is_public, addresses)):
            raise FetchError("it is not at a public address")
        pinned = url.copy_with(host=addresses[0])
        return httpx.Request("GET", pinned, headers={"Host": host}, extensions={"sni_hostname": host})

    async def _read(self, request: httpx.Request, max_bytes: int) -> bytearray:
        response, body = await self._client.send(request, stream=True), bytearray()
        try:
            if response.status_code != 200:
                raise FetchError(f"HTTP {response.status_code}")
            async for part in response.aiter_raw():  # raw, so that nothing small unpacks to something huge
                body += part
                if len(body) > max_bytes:
                    raise FetchError(f"the answer is over {max_bytes:,} bytes")
        finally:
            await response.aclose()
        return body


def _is_public(text: str) -> bool:
    address = ip_address(text)
    return address.is_global and not address.is_multicast and not any(address in net for net in _TUNNELS)


_PLC = re.compile("did:plc:[a-z0-9]{1,64}")
_WEB = re.compile(r"did:web:((?:[a-z0-9-]{1,63}\.){1,8}[a-z][a-z0-9-]{1,62})", re.IGNORECASE | re.ASCII)
_DOCUMENT_BYTES, _PAGE_BYTES = 1 << 16, 1 << 20
_RECORDS_A_PAGE, _MOST_PAGES = 100, 500


@dataclass(frozen=True)
class Directory:
    """A resolver of handles, DIDs and records.

    It replaces atproto's own resolvers, which would fetch from any address that a DID names.
    """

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
        """Fetch what the account's own server holds, as the messages that would have created it."""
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
