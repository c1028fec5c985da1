"""A server to measure, and an HTTP client light enough to share its machine."""

import asyncio
import json
import re
import secrets
import subprocess
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from simgraph.bench.load import command_in
from simgraph.config.home import Home
from simgraph.config.settings import variable_of
from simgraph.errors import SimGraphError

_LENGTH = re.compile(rb"content-length: (\d+)")

_Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Target:
    """A running server, and a client that measures it."""

    def __init__(self, port: int, key: str, process: psutil.Process) -> None:
        self.port, self.key, self.process = port, key, process
        self.seconds_to_ready = 0.0

    @property
    def megabytes(self) -> float:
        return megabytes_of(self.process)

    def request(self, path: str, body: Any = None) -> bytes:
        """Encode an HTTP request: a POST if there is a body, and otherwise a GET."""
        content = b"" if body is None else json.dumps(body).encode()
        head = f"{'POST' if content else 'GET'} {path} HTTP/1.1\r\n"
        head += f"Host: bench\r\nAuthorization: Bearer {self.key}\r\n"
        return (
            f"{head}Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n".encode()
            + content
        )

    async def ask(self, path: str, body: Any = None) -> Any:
        """Send one request on a new connection, and return its JSON answer."""
        return json.loads(await self._answer_to(self.request(path, body)))

    async def metric(self, name: str) -> float:
        """Read a metric that has no labels."""
        families = text_string_to_metric_families((await self._answer_to(self.request("/metrics"))).decode())
        return next(sample.value for family in families for sample in family.samples if sample.name == name)

    async def flood(self, requests: Iterable[bytes], connections: int, seconds: float = np.inf) -> float:
        """Measure requests a second, with each connection sending its next as soon as it is answered."""
        pending, answered, began = iter(requests), 0, time.perf_counter()

        async def send() -> None:
            nonlocal answered
            connection = await self._connect()
            while time.perf_counter() - began < seconds and (request := next(pending, None)):
                await _exchange(connection, request)
                answered += 1
            connection[1].close()

        await asyncio.gather(*(send() for _ in range(connections)))
        return answered / (time.perf_counter() - began)

    async def pace(self, requests: Iterable[bytes], rate: float) -> float:
        """Send requests at a steady rate, and return their p99 latency in ms."""
        return float(np.percentile(await self.latencies(requests, rate), 99))

    async def latencies(self, requests: Iterable[bytes], rate: float) -> list[float]:
        """Send requests at a steady rate, and return their latencies in ms.

        Each counts from when its request was due, so that a stall counts whole.
        """
        idle, latencies = deque([await self._connect() for _ in range(16)]), []

        async def send(request: bytes, due: float) -> None:
            while idle and idle[0][0].at_eof():  # the server closes a connection that is long unused
                idle.popleft()[1].close()
            connection = idle.popleft() if idle else await self._connect()
            await _exchange(connection, request)
            latencies.append(1000 * (time.perf_counter() - due))
            idle.append(connection)

        began = time.perf_counter()
        async with asyncio.TaskGroup() as sending:
            for place, request in enumerate(requests):
                await asyncio.sleep(began + place / rate - time.perf_counter())
                sending.create_task(send(request, began + place / rate))
        for _, writer in idle:
            writer.close()
        return latencies

    async def run_job(self, kind: str) -> None:
        job = await self.ask("/v1/jobs", {"kind": kind})
        while (await self.ask(f"/v1/jobs/{job['id']}"))["ended"] is None:
            await asyncio.sleep(0.5)

    async def until_prob_is_written(self) -> None:
        while (await self.ask("/v1/status"))["prob_lag_seconds"]:
            await asyncio.sleep(0.5)

    async def _answer_to(self, request: bytes) -> bytes:
        connection = await self._connect()
        try:
            return await _exchange(connection, request)
        finally:
            connection[1].close()

    async def _connect(self) -> _Connection:
        return await asyncio.open_connection("127.0.0.1", self.port)


def megabytes_of(process: psutil.Process) -> float:
    return float(process.memory_info().rss / 2**20)


@contextmanager
def serving(home: Home, **settings: object) -> Iterator[Target]:
    """Run `simadmin serve` on a running database, with these settings, and starting no job itself."""
    home.server.start()
    command, environment = command_in(home, "serve", "--port", 0)
    key, began = secrets.token_hex(), time.perf_counter()
    environment |= {"SIMGRAPH_API_KEY": key, "SIMGRAPH_REBUILD_HOURS": "0", "SIMGRAPH_NEW_USER_SECONDS": "0"}
    environment |= {variable_of(name): str(value) for name, value in settings.items()}
    log = home.settings.home / "serve.log"
    with (
        log.open("wb") as errors,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=errors) as child,
    ):
        try:
            port = re.search(rb"127\.0\.0\.1:(\d+)", child.stdout.readline() if child.stdout else b"")
            while port and child.poll() is None:
                target = Target(int(port[1]), key, psutil.Process(child.pid))
                if _is_ready(target):
                    target.seconds_to_ready = time.perf_counter() - began
                    yield target
                    return
            raise SimGraphError(f"`simadmin serve` failed: {log.read_text(errors='replace')[-2000:]}")
        finally:
            child.terminate()


def _is_ready(target: Target) -> bool:
    time.sleep(0.05)
    with suppress(ConnectionError):
        return bool(asyncio.run(target.ask("/health/ready")))
    return False


async def _exchange(connection: _Connection, request: bytes) -> bytes:
    reader, writer = connection
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    length = _LENGTH.search(head)
    body = await reader.readexactly(int(length[1]) if length else 0)
    if not head.startswith(b"HTTP/1.1 2"):
        raise SimGraphError(f"The server refused a request of the benchmark: {body.decode()}")
    return body
