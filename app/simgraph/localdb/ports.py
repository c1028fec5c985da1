"""Chooses the server's two ports."""

import socket
from contextlib import ExitStack
from typing import NamedTuple

from simgraph.errors import SimGraphError

LOOPBACK = "127.0.0.1"


class Ports(NamedTuple):
    bolt: int
    http: int


def choose_ports(*wishes: Ports) -> Ports:
    """For each port the first wish that is free, or else any free one."""
    with ExitStack() as held:
        bolt = _first_free([wish.bolt for wish in wishes], held)
        http = _first_free([wish.http for wish in wishes], held, besides=bolt)
        return Ports(bolt, http)


def _first_free(ports: list[int], held: ExitStack, besides: int | None = None) -> int:
    for port in [*(port for port in ports if port != besides), 0]:
        try:
            listener = held.enter_context(socket.create_server((LOOPBACK, port)))
        except (OSError, OverflowError):
            continue
        return int(listener.getsockname()[1])
    raise SimGraphError(f"No port can be opened on {LOOPBACK}. Set NEO4J_URI to use a server elsewhere.")
