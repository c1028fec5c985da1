"""Runs the API on uvicorn."""

import gc
import logging
import os
import socket
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import FastAPI

from simgraph.api import logs
from simgraph.api.app import create_app
from simgraph.errors import InvalidInputError
from simgraph.service.home import Home
from simgraph.service.live.job_requests import JobRequest
from simgraph.service.live.service import LiveService
from simgraph.service.settings import Settings

_SETTINGS_VARIABLE = "_SIMGRAPH_WORKER_SETTINGS"
_OPTIONS: dict[str, Any] = {
    "log_config": logs.CONFIG,
    "access_log": False,
    "server_header": False,
    "proxy_headers": False,
    "ws": "none",
    "lifespan": "on",
    "timeout_keep_alive": 75,
    "timeout_graceful_shutdown": 20,
}


def reserve(host: str, port: int) -> socket.socket:
    """Takes the port before the network is loaded, so that a taken one is known at once."""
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
    """A browser cannot go to "every address"."""
    return url_of(listener).replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")


def serve(
    home: Home, listener: socket.socket, workers: int = 1, first_jobs: Collection[JobRequest] = ()
) -> None:
    """Returns after SIGTERM or Ctrl-C, once the requests under way are answered.

    `first_jobs` are for a server with one worker.
    """
    with listener, suppress(KeyboardInterrupt):
        if workers == 1:
            config = uvicorn.Config(lambda: _app_for(home, first_jobs), factory=True, **_OPTIONS)
            uvicorn.Server(config).run([listener])
        else:
            _supervise(home, listener, workers)
    logging.getLogger("simgraph").info("stopped")


def _supervise(home: Home, listener: socket.socket, workers: int) -> None:
    from uvicorn.supervisors import Multiprocess

    os.environ[_SETTINGS_VARIABLE] = home.settings.with_secrets()
    config = uvicorn.Config(f"{__name__}:worker_app", factory=True, workers=workers, **_OPTIONS)
    Multiprocess(config, sockets=[listener]).run()


def worker_app() -> FastAPI:
    home = Home(Settings.model_validate_json(os.environ.pop(_SETTINGS_VARIABLE)))
    home.attach()
    return _app_for(home)


def _app_for(home: Home, first_jobs: Collection[JobRequest] = ()) -> FastAPI:
    service = LiveService(home, first_jobs)
    app = create_app(service)
    # A thread that talks to Neo4j needs the GIL back after each reply, and by default would wait 5 ms for it.
    sys.setswitchinterval(0.0001)
    # A full collection over the libraries' and the network's objects would stall requests.
    gc.collect()
    gc.freeze()
    logging.getLogger("simgraph").info("ready", extra={"live_posts": service.vitals()["live_posts"]})
    return app
