"""Fetches JSON, also from addresses that strangers choose."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from ipaddress import ip_address, ip_network
from typing import Any

import httpx
import orjson

Resolve = Callable[[str], Awaitable[list[str]]]

# These IPv6 ranges lead to any IPv4 address, private ones too: mapped and compatible, NAT64, 6to4.
_TUNNELS = [ip_network(prefix) for prefix in ("::/80", "64:ff9b::/32", "2002::/16")]


class FetchError(Exception):
    """Says why, without quoting what the other side sent."""


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, 443, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


class Fetcher:
    """Follows no redirect, and bounds size and time."""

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
        """Unless the operator chose the address, it must be public HTTPS."""
        try:
            async with asyncio.timeout(self._seconds):
                request = httpx.Request("GET", url) if trusted else await self._pinned(httpx.URL(url))
                return orjson.loads(await self._read(request, max_bytes))
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            raise FetchError(f"no usable answer ({type(error).__name__})") from None

    async def _pinned(self, url: httpx.URL) -> httpx.Request:
        """Goes to the very address that was checked, since a second look-up could give another."""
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
