"""Storing Bluesky's stream, replayed from a local socket, within the memory of a 4 GB server."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from simgraph.bench.captures import capture
from simgraph.bench.figures import Figure, at_least
from simgraph.bench.load import Load, simadmin
from simgraph.bench.traffic import serving
from simgraph.config.home import Home
from simgraph.errors import SimGraphError

MESSAGES = 300_000

_SMALL_SERVER = "heap_mb = 1024\npage_cache_mb = 512\n"


def run(load: Load) -> Iterator[Figure]:

    with load.home("empty") as home, _replaying(list(capture(MESSAGES))) as url:
        (home.settings.home / "simgraph.toml").write_text(_SMALL_SERVER)
        simadmin(home, "migrate")
        ran = simadmin(home, "stream", "bluesky", "--url", url, "--stop-after", MESSAGES)
        if ran.result["malformed"] or ran.result["reconnections"]:
            raise SimGraphError(f"The replay did not go smoothly, so it measures nothing: {ran.result}")
        yield at_least("stream bluesky, the real mix", MESSAGES / ran.result["seconds"], "messages/s", 5_000)
        yield Figure("the stream's peak memory", ran.peak_mb, "MB")
        simadmin(home, "rebuild")
        with serving(home) as server:
            yield Figure(f"a server's memory after {MESSAGES:,} messages", server.megabytes, "MB")
        yield Figure("the database's size then, without its transaction log", _megabytes_on_disk(home), "MB")


@contextmanager
def _replaying(messages: list[bytes]) -> Iterator[str]:
    from websockets.exceptions import ConnectionClosed
    from websockets.sync.server import ServerConnection, serve

    def replay(socket: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            for message in messages:
                socket.send(message, text=True)
            socket.recv()

    with serve(replay, "127.0.0.1", 0, compression=None, ping_interval=None) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/subscribe"


def _megabytes_on_disk(home: Home) -> float:
    home.server.stop()
    files = (home.settings.home / "neo4j" / "data" / "databases").rglob("*")
    return sum(file.stat().st_size for file in files if file.is_file()) / 2**20
