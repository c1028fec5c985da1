"""What a user can choose about the local server, and the memory and ports that it gets otherwise."""

import os
import socket
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from simgraph.errors import InvalidInputError, SimGraphError


def default_cache_dir() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("simgraph", appauthor=False)


@dataclass(frozen=True)
class LocalOptions:
    """The choices with which a home's own Neo4j is installed and started."""

    cache_dir: Path = field(default_factory=default_cache_dir)
    """Where the jars are kept, for all homes."""
    mirror: str | None = field(default=None, repr=False)
    """The URL of a Maven repository to use in place of Maven Central. It may hold a password."""
    heap_mb: int | None = None
    page_cache_mb: int | None = None
    """Both are sized to the machine when None."""
    bolt_port: int = 7687
    http_port: int = 7474
    """Both are preferences: a free port stands in for one that is taken."""
    is_temporary: bool = False
    """Whether the command that starts the server also stops it."""
    is_brief: bool = False
    """Whether it will do too little work to repay Java's optimising compiler, a third of its first minute."""
    is_scratch: bool = False
    """Whether it serves only the command that starts it, with no GDS or Browser, and dies with it."""


@dataclass(frozen=True)
class Credentials:
    """The addresses and the login of a local server."""

    uri: str
    username: str
    password: str = field(repr=False)
    browser: str


MIN_HEAP_MB = 256
MIN_PAGE_CACHE_MB = 16


@dataclass(frozen=True)
class Memory:
    heap_mb: int
    page_cache_mb: int


def plan_memory(options: LocalOptions, machine_mb: int) -> Memory:
    """Size the heap and the page cache, and refuse sizes that are too small or do not fit.

    By default they take three eighths at most: the engine's arrays live on the same machine.
    """
    heap = min(max(machine_mb // 4, MIN_HEAP_MB), 8192) if options.heap_mb is None else options.heap_mb
    cache = min(machine_mb // 8, 8192) if options.page_cache_mb is None else options.page_cache_mb
    if heap < MIN_HEAP_MB or cache < MIN_PAGE_CACHE_MB:
        raise InvalidInputError(
            f"A heap of {heap} MB with a page cache of {cache} MB is too little for Neo4j. "
            f"SIMGRAPH_HEAP_MB must be at least {MIN_HEAP_MB} and SIMGRAPH_PAGE_CACHE_MB {MIN_PAGE_CACHE_MB}."
        )
    if heap + cache > machine_mb:
        raise InvalidInputError(
            f"A heap of {heap} MB and a page cache of {cache} MB exceed the {machine_mb} MB available. "
            "Lower SIMGRAPH_HEAP_MB or SIMGRAPH_PAGE_CACHE_MB."
        )
    return Memory(heap, cache)


LOOPBACK = "127.0.0.1"


class Ports(NamedTuple):
    bolt: int
    http: int


def choose_ports(*wishes: Ports) -> Ports:
    """Choose for each port the first preference that is free, or else any free port."""
    with ExitStack() as held:
        bolt = _hold_first_free([wish.bolt for wish in wishes], held)
        return Ports(bolt, _hold_first_free([wish.http for wish in wishes], held))


def _hold_first_free(ports: list[int], held: ExitStack) -> int:
    for port in [*ports, 0]:
        with suppress(OSError, OverflowError):
            _bind_on_every_address(port)
            return int(held.enter_context(socket.create_server((LOOPBACK, port))).getsockname()[1])
    raise SimGraphError(f"No port can be opened on {LOOPBACK}. Set NEO4J_URI to use a server elsewhere.")


def _bind_on_every_address(port: int) -> None:
    """Raise OSError if the port is taken on any address.

    macOS and Windows would let us take loopback from a server that listens on every address.
    """
    with socket.socket() as probe:
        # On POSIX this only overlooks the last run's closed connections; on Windows it would hide a listener.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        probe.bind(("", port))
