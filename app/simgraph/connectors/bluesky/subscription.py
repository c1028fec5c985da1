"""One connection to a Jetstream server."""

import time
from collections.abc import Generator, Iterator
from urllib.parse import urlencode, urlsplit

from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol
from websockets.uri import parse_uri

from simgraph.connectors.bluesky.fetching import USER_AGENT
from simgraph.errors import InvalidInputError
from simgraph.files.platforms.jetstream import COLLECTIONS

_MAX_MESSAGE_BYTES = 1 << 18  # the server skips larger ones; a post is a few thousand
_BYTES_A_BATCH = 16 << 20
_SECONDS_A_BATCH = 0.25


class DisconnectedError(Exception):
    """A lost or refused connection. Its message says why, and another try may succeed."""


class CursorTooOldError(DisconnectedError):
    """The server no longer holds that sequence number."""


class RefusedError(DisconnectedError):
    """The server says that the request is wrong, which an edge before it may also say in passing."""


def check_address(url: str) -> None:
    try:
        parse_uri(url)
    except InvalidURI, ValueError:
        raise InvalidInputError(
            f"{url!r} is not a WebSocket's address. Give one that begins wss://."
        ) from None


def subscribe(url: str, cursor: int | None, silence: float, batch_size: int) -> Generator[list[bytes]]:
    """Yield batches of messages, until the socket ends or has been silent for so many seconds.

    It asks for every account: a server's filter would also hold back others' deletions and opt-outs.
    """
    parts = urlsplit(url)
    is_v2 = "/xrpc/" in parts.path
    query = {
        "collections" if is_v2 else "wantedCollections": COLLECTIONS,
        "cursor": [cursor] if cursor else [],
    }
    encoded = urlencode(query | {"maxMessageSizeBytes": [_MAX_MESSAGE_BYTES]}, doseq=True)
    try:
        with connect(
            parts._replace(path=parts.path.rstrip("/") or "/subscribe", query=encoded).geturl(),
            subprotocols=[Subprotocol("xrpc.v1.json")] if is_v2 else None,
            user_agent_header=USER_AGENT,
            ping_interval=None,  # a stalled server still answers pings
            close_timeout=1,
            max_size=4 * _MAX_MESSAGE_BYTES,
            max_queue=batch_size,  # the next batch arrives while this one commits
        ) as socket:
            yield from _batches(socket, silence, batch_size)
    except InvalidStatus as error:
        raise _refusal(url, error.response.status_code, bytes(error.response.body)) from None
    except (WebSocketException, OSError) as error:
        raise DisconnectedError(str(error) or type(error).__name__) from None


def _batches(socket: ClientConnection, silence: float, batch_size: int) -> Iterator[list[bytes]]:
    while True:
        try:
            batch = [socket.recv(silence, decode=False)]
        except TimeoutError:
            raise DisconnectedError(f"nothing came for {silence:g} s") from None
        size, deadline = len(batch[0]), time.monotonic() + _SECONDS_A_BATCH
        while len(batch) < batch_size and size < _BYTES_A_BATCH:
            try:
                batch.append(socket.recv(max(deadline - time.monotonic(), 0), decode=False))
            except TimeoutError, WebSocketException:  # an end is met again after this batch
                break
            size += len(batch[-1])
        yield batch


def _refusal(url: str, status: int, body: bytes) -> Exception:
    if b"CursorTooOld" in body:
        return CursorTooOldError("the cursor is too old")
    if status in (400, 401, 403, 404):
        return RefusedError(f"{url} answered {status}: {body[:200].decode(errors='replace')!r}")
    return DisconnectedError(f"HTTP {status}")
