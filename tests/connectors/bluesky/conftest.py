"""Stand-ins for Bluesky's servers, on this machine."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

import jetstream_messages as sky


class Jetstream:
    """Replays `messages` from a cursor. Each connection first takes a fault from `faults`, if any is left."""

    def __init__(self, version):
        self.version, self.messages, self.faults, self.cursors, self.first_seq = version, [], [], [], 1
        self.server = serve(
            self._replay, "127.0.0.1", 0, process_request=self._admit, subprotocols=self._spoken()
        )
        path = "/subscribe" if version == 1 else "/xrpc/network.bsky.jetstream.subscribeEvents"
        self.url = f"ws://127.0.0.1:{self.server.socket.getsockname()[1]}{path}"

    def _spoken(self):
        return ["xrpc.v1.json"] if self.version == 2 else None

    def _admit(self, socket, request):
        query = parse_qs(urlsplit(request.path).query)
        socket.cursor = int(query.get("cursor", [0])[0])
        socket.fault = self.faults.pop(0) if self.faults else ("none", None)
        self.cursors.append(socket.cursor)
        if sky.OPT_OUT not in query.get("wantedCollections" if self.version == 1 else "collections", ()):
            return socket.respond(400, "InvalidRequest")
        if 0 < socket.cursor < self.first_seq:
            return socket.respond(400, '{"error": "CursorTooOld"}')
        return socket.respond(socket.fault[1], "") if socket.fault[0] == "refuse" else None

    def _replay(self, socket):
        due = [
            json.dumps(message if self.version == 1 else sky.in_v2(message, seq))
            for seq, message in enumerate(self.messages, start=1)
            if seq >= self.first_seq
            and socket.cursor <= (message["time_us"] if socket.cursor > 1e15 else seq)
        ]
        fault, count = socket.fault
        with suppress(ConnectionClosed):
            for frame in ["{broken", b"\xff", "[]"] * (fault == "garbage") + due[:count]:
                socket.send(frame)
            if fault == "drop":
                socket.close(1011)
            socket.recv()


@pytest.fixture
def start_jetstream(monkeypatch):
    monkeypatch.setattr("simgraph.connectors.bluesky.streaming.FIRST_PAUSE_SECONDS", 0.01)
    started = []

    def start(version=2):
        started.append(Jetstream(version))
        threading.Thread(target=started[-1].server.serve_forever, daemon=True).start()
        return started[-1]

    yield start
    for jetstream in started:
        jetstream.server.shutdown()


@pytest.fixture
def web():
    """Answers a path with `web.pages[path](body)`: a status and JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, answer = server.pages.get(self.path, lambda _: (404, {}))(body and json.loads(body))
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        do_POST = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
