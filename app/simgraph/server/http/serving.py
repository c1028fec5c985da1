"""The running of the API on uvicorn."""

import gc
import logging
import os
import socket
import sys
import tempfile
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from simgraph.config.home import Home
from simgraph.config.running import announced
from simgraph.config.settings import Settings
from simgraph.errors import InvalidInputError, SimGraphError, UnavailableError
from simgraph.machine import end_with_the_parent
from simgraph.server.http import logs
from simgraph.server.http.app import create_app
from simgraph.server.http.connections import LimitedConnection
from simgraph.server.http.metrics import share_metrics
from simgraph.server.job_requests import JobRequest
from simgraph.server.service import LiveService

# Loading a large network holds the GIL for longer than the 5 s after which uvicorn would kill a worker.
_HUNG_SECONDS = 60
_OPTIONS: dict[str, Any] = {
    "log_config": logs.CONFIG,
    "access_log": False,
    "server_header": False,
    "proxy_headers": False,
    "http": LimitedConnection,
    "ws": "none",
    "lifespan": "on",
    "timeout_keep_alive": 75,
    "timeout_graceful_shutdown": 20,
}


def reserve(host: str, port: int) -> socket.socket:
    """Bind the port before the network is loaded, so that a taken one is known at once."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
        if os.name == "posix":  # lets a restart take the port again; on Windows it would let anyone
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --host or --port."
        ) from None
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def url_to_visit(listener: socket.socket) -> str:
    """Return the listener's URL, with loopback in place of "every address", where a browser cannot go."""
    return url_of(listener).replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")


def serve(
    home: Home, listener: socket.socket, workers: int = 1, first_jobs: Collection[JobRequest] = ()
) -> None:
    """Serve until SIGTERM or Ctrl-C, and return once the requests under way are answered.

    `first_jobs` are for a server with one worker.
    """
    with listener, announced(home.settings, url_to_visit(listener)) as key, suppress(KeyboardInterrupt):
        if workers == 1:
            config = uvicorn.Config(lambda: _app_for(home, key, first_jobs), factory=True, **_OPTIONS)
            uvicorn.Server(config).run([listener])
        else:
            _supervise(home, key, listener, workers)
    logging.getLogger("simgraph").info("stopped")


class _Supervisor(Multiprocess):
    """A supervisor that replaces a worker only once one has died."""

    def keep_subprocess_alive(self) -> None:
        # Only then: a worker that Ctrl-C ends in the middle of a ping would be waited for as a hung one is.
        if any(worker.exitcode is not None for worker in self.processes):
            super().keep_subprocess_alive()


def _supervise(home: Home, command_key: str, listener: socket.socket, workers: int) -> None:
    with tempfile.TemporaryDirectory(prefix="simgraph-metrics-") as board:
        app = partial(_worker_app, home.settings.with_secrets(), command_key, Path(board))
        config = uvicorn.Config(
            app, factory=True, workers=workers, timeout_worker_healthcheck=_HUNG_SECONDS, **_OPTIONS
        )
        supervisor = _Supervisor(config, sockets=[listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise SimGraphError("A worker could not start, so the server stopped. The log above has the cause.")


def _worker_app(settings: str, command_key: str, board: Path) -> FastAPI:
    end_with_the_parent()  # or this worker would keep the port from the next server
    home = Home(Settings.model_validate_json(settings))
    try:
        home.attach()
        app = _app_for(home, command_key)
    except SimGraphError as error:
        logging.getLogger("simgraph").error("a worker could not start", extra={"error": str(error)})
        # While Neo4j is away the others still serve, and the supervisor tries again.
        sys.exit(1 if isinstance(error, UnavailableError) else STARTUP_FAILURE)
    share_metrics(app, board)
    return app


def _app_for(home: Home, command_key: str, first_jobs: Collection[JobRequest] = ()) -> FastAPI:
    service = LiveService(home, first_jobs)
    app = create_app(service, command_key)
    # A thread that talks to Neo4j needs the GIL back after each reply, and by default would wait 5 ms for it.
    sys.setswitchinterval(0.0001)
    # A full collection over the libraries' and the network's objects would stall requests.
    gc.collect()
    gc.freeze()
    logging.getLogger("simgraph").info("ready", extra={"live_posts": service.vitals()["live_posts"]})
    return app
