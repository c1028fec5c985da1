"""Requests to other people's servers: guarded, bounded, paced and tried again."""

import asyncio
import socket
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.metadata import version
from ipaddress import ip_address, ip_network
from typing import Any, Protocol

import httpx
import orjson
from cachetools import LRUCache

USER_AGENT = f"SimGraph/{version('simgraph')} (Bluesky feed generator)"

Resolve = Callable[[str], Awaitable[list[str]]]

# These IPv6 ranges lead to any IPv4 address, private ones too: mapped and compatible, NAT64, 6to4.
_TUNNELS = [ip_network(prefix) for prefix in ("::/80", "64:ff9b::/32", "2002::/16")]

# Together these stay under the 3,000 requests in five minutes that a PDS allows.
_REQUESTS_A_SECOND, _BURST = 8, 400
_AT_ONCE_A_HOST, _MOST_HOSTS = 8, 10_000
_TRIES, FIRST_RETRY_SECONDS = 3, 0.5
_LONGEST_WAIT_SECONDS, _LONGEST_HOLD_SECONDS = 30, 600


class FetchError(Exception):
    """A failed fetch. Its message says why, without quoting what the other side sent.

    `wait` is None unless another try may succeed, and then has the seconds that the server asked for.
    """

    def __init__(self, why: str, wait: float | None = None) -> None:
        super().__init__(why)
        self.wait = wait


class Fetches(Protocol):
    async def get(self, url: str, max_bytes: int, *, trusted: bool = False) -> Any: ...


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, 443, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


class Fetcher:
    """An HTTP client that tries once, follows no redirect, and bounds size and time."""

    def __init__(
        self,
        resolve: Resolve = _resolve,
        transport: httpx.AsyncBaseTransport | None = None,
        seconds: float = 4,
    ) -> None:
        self._resolve, self._seconds = resolve, seconds
        # A pooled connection is found by address alone, and was certified for only one of its names.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self._client = httpx.AsyncClient(transport=transport, limits=limits, trust_env=False, timeout=None)

    async def get(self, url: str, max_bytes: int, *, trusted: bool = False) -> Any:
        """Fetch JSON. Unless the address is `trusted`, as the operator's are, it must be public HTTPS."""
        try:
            async with asyncio.timeout(self._seconds):
                request = httpx.Request("GET", url) if trusted else await self._pinned(httpx.URL(url))
                request.headers["User-Agent"] = USER_AGENT
                return orjson.loads(await self._read(request, max_bytes))
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            may_pass = isinstance(error, httpx.TransportError | OSError)
            raise FetchError(f"no usable answer ({type(error).__name__})", 0 if may_pass else None) from None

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
                raise FetchError(f"HTTP {response.status_code}", _wait_after(response))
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


def _wait_after(refusal: httpx.Response) -> float | None:
    if refusal.status_code != 429:
        return 0 if refusal.status_code >= 500 else None
    after, reset = (refusal.headers.get(name, "")[:12] for name in ("Retry-After", "RateLimit-Reset"))
    seconds = int(after) if after.isdecimal() else int(reset) - time.time() if reset.isdecimal() else 1
    return min(max(seconds, 0), _LONGEST_HOLD_SECONDS)


class Allowance:
    """A store of tokens that refills at a steady rate, up to its capacity."""

    def __init__(self, rate: float, capacity: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._capacity, self._clock = rate, capacity, clock
        self._tokens, self._counted_at = capacity, clock()

    @property
    def tokens(self) -> float:
        last, self._counted_at = self._counted_at, self._clock()
        self._tokens = min(self._tokens + (self._counted_at - last) * self._rate, self._capacity)
        return self._tokens

    def spend(self, count: float) -> None:
        self._tokens = self.tokens - count


class _Host:
    def __init__(self) -> None:
        self.requests, self.held_until = Allowance(_REQUESTS_A_SECOND, _BURST), 0.0
        self.connections = asyncio.Semaphore(_AT_ONCE_A_HOST)

    async def wait_for_turn(self, reserved: float) -> None:
        """Wait until a request would leave so many tokens for others."""
        while (held := self.held_until - time.monotonic()) > 0 or self.requests.tokens < reserved + 1:
            if held > _LONGEST_WAIT_SECONDS:
                raise FetchError("its server has asked for a pause")
            await asyncio.sleep(max(held, 1 / _REQUESTS_A_SECOND))
        self.requests.spend(1)


@dataclass(frozen=True)
class PacedFetcher:
    """A fetcher that keeps to each host's limits, and tries again after a failure that may pass.

    One that is not urgent leaves half of a host's burst to the one that is.
    """

    fetcher: Fetcher
    hosts: LRUCache[str, _Host]
    is_urgent: bool

    @classmethod
    def pair(cls, fetcher: Fetcher) -> tuple[PacedFetcher, PacedFetcher]:
        """Make an urgent fetcher and a patient one, which share the hosts' limits."""
        hosts: LRUCache[str, _Host] = LRUCache(_MOST_HOSTS)
        return cls(fetcher, hosts, True), cls(fetcher, hosts, False)

    async def get(self, url: str, max_bytes: int, *, trusted: bool = False) -> Any:
        name = url.partition("//")[2].partition("/")[0].lower()
        host, failures = self.hosts.get(name) or self.hosts.setdefault(name, _Host()), 0
        while True:
            await host.wait_for_turn(0 if self.is_urgent else _BURST / 2)
            try:
                async with host.connections:
                    return await self.fetcher.get(url, max_bytes, trusted=trusted)
            except FetchError as error:
                failures += 1
                host.held_until = max(host.held_until, time.monotonic() + (error.wait or 0))
                if error.wait is None or failures == _TRIES:
                    raise
            await asyncio.sleep(FIRST_RETRY_SECONDS * failures)
