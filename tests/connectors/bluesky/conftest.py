"""Stand-ins for Bluesky's servers, on this machine."""

import json
import threading
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from pydantic.alias_generators import to_snake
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
        self.agent = request.headers["User-Agent"]
        socket.cursor = int(query.get("cursor", [0])[0])
        socket.fault = self.faults.pop(0) if self.faults else ("none", None)
        self.cursors.append(socket.cursor)
        if sky.OPT_OUT not in query.get("wantedCollections" if self.version == 1 else "collections", ()):
            return socket.respond(400, "InvalidRequest")
        if 0 < socket.cursor < self.first_seq:
            return socket.respond(400, '{"error": "CursorTooOld"}')
        return socket.respond(socket.fault[1], "") if socket.fault[0] == "refuse" else None

    def _replay(self, socket):
        fault, count = socket.fault
        with suppress(ConnectionClosed):
            live = self.messages[:]
            due, sent = self._due(socket.cursor, 0, live), len(live)
            chosen = [due[place] for place in count] if fault == "overtake" else due[:count]
            for frame in ["{broken", b"\xff", "[]"] * (fault == "garbage") + chosen:
                socket.send(frame)
            if fault in ("drop", "overtake"):
                socket.close(1011)
            while True:
                with suppress(TimeoutError):
                    socket.recv(0.02)
                if fault == "none" and len(live := self.messages[:]) > sent:
                    for frame in self._due(socket.cursor, sent, live):
                        socket.send(frame)
                    sent = len(live)

    def _due(self, cursor, start, messages):
        return [
            json.dumps(message if self.version == 1 else sky.in_v2(message, seq))
            for seq, message in enumerate(messages[start:], start=start + 1)
            if seq >= self.first_seq and cursor <= (message["time_us"] if cursor > 1e15 else seq)
        ]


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


class Network(ThreadingHTTPServer):
    """A PLC directory, a PDS and an AppView in one, over the records in `hold`.

    `refuse(method, query)` may give the status of a failure. `labels` and `gone` are the AppView's own.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.records, self.documents, self.handles = defaultdict(dict), {}, {}
        self.labels, self.gone, self.asked, self.refuse = {}, set(), [], lambda *_: None
        urls = ("service_url", "plc_url", "appview_url", "trusted_server")
        self.settings = {"bluesky_hostname": "feed.test"} | {f"bluesky_{name}": self.url for name in urls}

    def hold(self, *messages):
        for message in messages:
            commit = message["commit"]
            self.records[message["did"], commit["collection"]][commit["rkey"]] = commit["record"]

    def answer(self, path, query, body):
        method = path.rpartition(".")[2] if path.startswith("/xrpc/") else "document"
        self.asked.append((method, query))
        if status := self.refuse(method, query):
            return status, {}
        if method == "document":
            pds = {"id": "#atproto_pds", "type": "AtprotoPersonalDataServer", "serviceEndpoint": self.url}
            return 200, {"id": path[1:], "service": [pds]} | self.documents.get(path[1:], {})
        return getattr(self, f"_{to_snake(method)}")(
            **{name: values[0] for name, values in query.items()}, **body, all=query
        )

    def _resolve_handle(self, handle, **_):
        return (200, {"did": self.handles[handle]}) if handle in self.handles else (400, {})

    def _list_records(self, repo, collection, limit, cursor=0, **_):
        newest, end = list(self.records[repo, collection].items())[::-1], int(cursor) + int(limit)
        page = [
            {"uri": f"at://{repo}/{collection}/{key}", "value": value}
            for key, value in newest[int(cursor) : end]
        ]
        return 200, {"records": page} | ({"cursor": str(end)} if end < len(newest) else {})

    def _get_record(self, repo, collection, rkey, **_):
        record = self.records[repo, collection].get(rkey)
        return (200, {"value": record}) if record else (400, {"error": "RecordNotFound"})

    def _put_record(self, repo, collection, rkey, record, **_):
        self.records[repo, collection][rkey] = record
        return 200, {"uri": f"at://{repo}/{collection}/{rkey}"}

    def _create_session(self, password, **_):
        return (200, {"did": sky.did("publisher"), "accessJwt": "x"}) if password == "right" else (401, {})

    def _get_posts(self, all, **_):
        records = {
            uri: self.records[uri.split("/")[2], sky.POST].get(uri.split("/")[4]) for uri in all["uris"]
        }
        return 200, {
            "posts": [
                {
                    "uri": uri,
                    "record": record,
                    "indexedAt": record["createdAt"],
                    "labels": self.labels.get(uri),
                }
                for uri, record in records.items()
                if record and uri not in self.gone
            ]
        }

    def _get_likes(self, uri, **_):
        likes = [
            (did, one)
            for (did, name), own in list(self.records.items())
            if name == sky.LIKE
            for one in own.values()
        ]
        return 200, {"likes": [{"actor": {"did": did}} for did, one in likes if one["subject"]["uri"] == uri]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body, url = self.rfile.read(int(self.headers.get("Content-Length", 0))), urlsplit(self.path)
        status, answer = 403, {}
        if self.headers["User-Agent"].startswith("SimGraph/"):
            status, answer = self.server.answer(url.path, parse_qs(url.query), json.loads(body or "{}"))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def network(monkeypatch, environment):
    """The stand-in, which homes and commands are set to use."""
    monkeypatch.setattr("simgraph.connectors.bluesky.fetching.FIRST_RETRY_SECONDS", 0.001)
    with Network() as server:
        for name, value in server.settings.items():
            environment[f"SIMGRAPH_{name.upper()}"] = value
            monkeypatch.setenv(f"SIMGRAPH_{name.upper()}", value)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def home(network, open_home):
    return open_home()
