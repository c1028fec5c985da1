"""A home's own Neo4j."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import psutil

from simgraph import progress
from simgraph.errors import UnavailableError
from simgraph.localdb import java, logs, process
from simgraph.localdb.config import configure_server
from simgraph.localdb.files import locked
from simgraph.localdb.jars import Distribution, pinned_jars
from simgraph.localdb.layout import Layout
from simgraph.localdb.memory import machine_memory_mb, plan_memory
from simgraph.localdb.options import Credentials, LocalOptions
from simgraph.localdb.password import USERNAME, prepare_password, read_password
from simgraph.localdb.ports import Ports, choose_ports
from simgraph.localdb.run import Run

__all__ = ["Credentials", "LocalOptions", "LocalServer"]


class LocalServer:
    def __init__(self, home: Path, options: LocalOptions, answers: Callable[[Credentials], bool]) -> None:
        self._layout = Layout(home.expanduser().resolve() / "neo4j")
        self._options = options
        self._answers = answers

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        self._layout.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(self._layout.root / "lock", "another command is working on the local Neo4j"):
            yield

    def start(self) -> Credentials:
        with self.exclusive():
            server = self._process() or self._launch()
            while not (logs.has_started(self._layout.log) and self._answers(self.credentials())):
                if not process.is_alive(server):
                    raise UnavailableError(logs.cause(logs.tail(self._layout.log)))
                time.sleep(0.05)
            return self.credentials()

    def stop(self) -> bool:
        with self.exclusive():
            if server := self._process():
                process.end(server)
            return server is not None

    def running(self) -> bool:
        return self._process() is not None

    def has_data(self) -> bool:
        return self._layout.database_folders()[0].exists()

    def credentials(self) -> Credentials:
        run, password = Run.load(self._layout), read_password(self._layout)
        if not (run and password):
            raise UnavailableError("The local Neo4j has not been started. Run `simadmin db start`.")
        return Credentials(run.uri, USERNAME, password, run.browser)

    @cached_property
    def _distribution(self) -> Distribution:
        return Distribution(self._options.cache_dir, pinned_jars())

    def _process(self) -> psutil.Process | None:
        run = Run.load(self._layout)
        return process.find(self._layout, run.pid if run else None)

    def _launch(self) -> psutil.Process:
        memory = plan_memory(self._options, machine_memory_mb())
        self._distribution.install(self._options.mirror)
        prepare_password(self._layout)
        wished, last = Ports(self._options.bolt_port, self._options.http_port), Run.load(self._layout)
        ports = choose_ports(*([last.ports] if last and last.wished_ports == wished else []), wished)
        run = Run(ports, wished, memory, self._distribution.version)
        configure_server(self._layout, self._distribution.folder / "plugins", ports, memory)
        run.save(self._layout)
        progress.note(f"Starting Neo4j at {run.uri}. Stop it with `simadmin db stop`.")
        server = process.spawn(java.command(self._distribution, memory.heap_mb, "-XX:+UseG1GC"), self._layout)
        replace(run, pid=server.pid).save(self._layout)
        return server
