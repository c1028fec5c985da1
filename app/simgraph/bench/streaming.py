"""Storing Bluesky's stream, replayed from a local socket, within the memory of a 4 GB server."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any

import orjson

from simgraph.bench.captures import capture
from simgraph.bench.figures import Figure, at_least
from simgraph.bench.load import Load, Ran, simadmin
from simgraph.bench.traffic import serving
from simgraph.config.home import Home
from simgraph.connectors.bluesky import reader_store
from simgraph.errors import SimGraphError

MESSAGES = 300_000
_READERS_PART = 2_000 / 1_000_000  # of the accounts that act
_SMALL_BUDGET_MB = 500

_SMALL_SERVER = "heap_mb = 1024\npage_cache_mb = 512\n"


def run(load: Load) -> Iterator[Figure]:
    messages = list(capture(MESSAGES))
    with load.home("empty") as home, _replaying(messages) as url:
        (home.settings.home / "simgraph.toml").write_text(_SMALL_SERVER)
        simadmin(home, "migrate")
        ran = _streamed(home, url)
        yield at_least("stream bluesky, the real mix", MESSAGES / ran.result["seconds"], "messages/s", 5_000)
        yield Figure("the stream's peak memory", ran.peak_mb, "MB")
        simadmin(home, "rebuild")
        with serving(home) as server:
            yield Figure(f"a server's memory after {MESSAGES:,} messages", server.megabytes, "MB")
        yield Figure("the database's size then, without its transaction log", _megabytes_on_disk(home), "MB")
    # A new stream has half a day of its budget to spend, so only a small budget binds within the replay.
    for budget in (load.settings.bluesky_budget_mb, _SMALL_BUDGET_MB):
        yield from _sifting(load, messages, budget)


def _sifting(load: Load, messages: list[bytes], budget_mb: int) -> Iterator[Figure]:
    """Time a stream that enrols. Its look-ups are all refused."""
    accounts = sorted({orjson.loads(message)["did"] for message in messages})
    readers = random.Random(0).sample(accounts, round(len(accounts) * _READERS_PART))
    with load.home("empty") as home, _replaying(messages) as url:
        reader_store.enrol(home.database, dict.fromkeys(readers), as_members=False)
        nowhere = url.replace("ws://", "http://")
        lines = (f'bluesky_{name}_url = "{nowhere}"\n' for name in ("plc", "appview"))
        (home.settings.home / "simgraph.toml").write_text(
            "".join(lines) + f"bluesky_budget_mb = {budget_mb}\n"
        )
        ran = _streamed(home, url, "--enrol")
    yield at_least(
        f"stream bluesky --enrol, with a budget of {budget_mb:,} MB",
        MESSAGES / ran.result["seconds"],
        "messages/s",
        20_000,
    )
    yield Figure("events that it stored for 100 messages", 100 * ran.result["events"] / MESSAGES, "events")


def _streamed(home: Home, url: str, *options: str) -> Ran:
    ran = simadmin(home, "stream", "bluesky", "--url", url, "--stop-after", MESSAGES, *options)
    if ran.result["malformed"] or ran.result["reconnections"]:
        raise SimGraphError(f"The replay did not go smoothly, so it measures nothing: {ran.result}")
    return ran


@contextmanager
def _replaying(messages: list[bytes]) -> Iterator[str]:
    from websockets.exceptions import ConnectionClosed
    from websockets.frames import Frame, Opcode
    from websockets.sync.server import ServerConnection, serve

    # Framed beforehand, so that the sender takes little of the machine.
    frames = b"".join(Frame(Opcode.TEXT, message).serialize(mask=False) for message in messages)

    def replay(socket: ServerConnection) -> None:
        with suppress(ConnectionClosed, OSError):
            socket.socket.sendall(frames)
            socket.recv()

    def only_the_stream(socket: ServerConnection, request: Any) -> Any:
        return None if request.path.startswith("/subscribe?") else socket.respond(404, "")

    with serve(
        replay, "127.0.0.1", 0, compression=None, ping_interval=None, process_request=only_the_stream
    ) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/subscribe"


def _megabytes_on_disk(home: Home) -> float:
    home.server.stop()
    files = (home.settings.home / "neo4j" / "data" / "databases").rglob("*")
    return sum(file.stat().st_size for file in files if file.is_file()) / 2**20
