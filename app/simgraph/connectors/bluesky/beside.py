"""A stream in a process of its own beside a server. When either ends, so does the other."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from multiprocessing.connection import Connection, wait

from simgraph.config.home import Home
from simgraph.config.settings import Settings
from simgraph.connectors.bluesky.streaming import StreamOptions, follow_stream, prepare_stream
from simgraph.errors import SimGraphError
from simgraph.machine import end_with_the_parent

_SECONDS_TO_END = 20

# Makes the stream's notes part of the server's log. It is called in the stream's process.
Logging = Callable[[], AbstractContextManager[None]]


@contextmanager
def streaming_beside(home: Home, options: StreamOptions, logging: Logging) -> Iterator[None]:
    """Follow the stream during the block. Its end is a SIGTERM to this process, and its failure is raised."""
    prepare_stream(home, options)
    context = multiprocessing.get_context("spawn")
    failures, sender = context.Pipe(duplex=False)
    child = context.Process(target=_stream, args=(home.settings.with_secrets(), options, logging, sender))
    child.start()
    is_leaving = threading.Event()

    def end_with_it() -> None:
        wait([child.sentinel])
        if not is_leaving.is_set():
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_it, daemon=True).start()
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        is_leaving.set()
        has_ended = not child.is_alive()
        child.terminate()
        child.join(_SECONDS_TO_END)
        child.kill()
    if failures.poll():
        raise SimGraphError(failures.recv())
    if has_ended and child.exitcode:
        raise SimGraphError(
            f"The stream ended with status {child.exitcode}, so the server stopped. Start it again."
        )


def _stream(settings: str, options: StreamOptions, logging: Logging, failures: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the server too, which ends this process
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    end_with_the_parent()
    try:
        with suppress(KeyboardInterrupt), logging(), Home(Settings.model_validate_json(settings)) as home:
            home.attach()
            follow_stream(home, options)
    except SimGraphError as error:
        failures.send(str(error))
