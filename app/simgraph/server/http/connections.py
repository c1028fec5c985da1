"""Limits on how slow a request may be, and how long its headers. uvicorn limits neither."""

import asyncio

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from simgraph.server.http.bodies import MAX_BODY_BYTES
from simgraph.server.http.problems import problem

_ARRIVAL_SECONDS = 10
_BODY_BYTES_A_SECOND = 100_000  # a body earns more time at this rate, so that a slow link still serves
_MAX_HEADER_BYTES = 128 << 10

_TOO_SLOW = (
    f"The request took over {_ARRIVAL_SECONDS} s to arrive, plus 1 s for every {_BODY_BYTES_A_SECOND:,} "
    "bytes of its body. Send it again, without pauses."
)
_MAX_URL_BYTES = 65_535  # the parser's own limit
_TOO_LONG = f"The URL and headers are over the limit of {_MAX_HEADER_BYTES:,} bytes. Send shorter ones."


class LimitedConnection(HttpToolsProtocol):
    """A connection that closes when a request is too slow, or its headers are too long.

    A timer runs only while a request is incomplete, so one that arrives in one piece starts none.
    """

    _timer: asyncio.TimerHandle | None = None
    _is_arriving = False
    _header_bytes = _body_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait(0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._is_arriving = True  # blank lines begin no request, but do end uvicorn's wait for the next
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > _MAX_HEADER_BYTES:
            self._refuse(431, _TOO_LONG)
        elif self._is_arriving and not self._timer:
            self._wait(0)

    def send_400_response(self, msg: str) -> None:
        if len(getattr(self, "url", b"")) > _MAX_URL_BYTES:
            self._refuse(431, f"The URL is over the limit of {_MAX_URL_BYTES:,} bytes. Name fewer ids in it.")
        else:
            super().send_400_response(msg)

    def on_message_begin(self) -> None:
        self._is_arriving = True
        super().on_message_begin()

    def on_body(self, body: bytes) -> None:
        self._header_bytes, self._body_bytes = 0, self._body_bytes + len(body)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._is_arriving, self._header_bytes, self._body_bytes = False, 0, 0
        self._stop_waiting()
        if self.cycle.response_complete:  # refused early: uvicorn would now leave it idle for ever
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )
        super().on_message_complete()

    def _wait(self, seconds: int) -> None:
        """Count the seconds one by one, so that a stall of this process is not held against the client."""
        if seconds < _ARRIVAL_SECONDS + min(self._body_bytes, MAX_BODY_BYTES) // _BODY_BYTES_A_SECOND:
            self._timer = self.loop.call_later(1, self._wait, seconds + 1)
        else:
            self._refuse(408, _TOO_SLOW)

    def _stop_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _refuse(self, status: int, detail: str) -> None:
        if self._is_next_to_answer() and not self.transport.is_closing():
            response = problem(status, detail, {"Connection": "close"})
            headers = b"".join(b"%s: %s\r\n" % header for header in response.raw_headers)
            self.transport.write(STATUS_LINE[status] + headers + b"\r\n" + response.body)
        self.transport.close()

    def _is_next_to_answer(self) -> bool:
        """Say whether the client would take an answer as that of the incomplete request."""
        cycle = self.cycle
        if not self.scope or self.pipeline:
            return False
        if cycle and cycle.scope is self.scope:  # its headers are in
            return cycle.more_body and not cycle.response_started
        return not cycle or cycle.response_complete
