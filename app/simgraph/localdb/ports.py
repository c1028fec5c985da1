"""Chooses the server's two ports."""

import os
import socket
from contextlib import ExitStack, suppress
from typing import NamedTuple

from simgraph.errors import SimGraphError

LOOPBACK = "127.0.0.1"


class Ports(NamedTuple):
    bolt: int
    http: int


def choose_ports(*wishes: Ports) -> Ports:
    """For each port the first wish that is free, or else any free one."""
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
    """macOS and Windows would let us take loopback from a server that listens on every address."""
    with socket.socket() as probe:
        # On POSIX this only overlooks the last run's closed connections; on Windows it would hide a listener.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        probe.bind(("", port))
