"""The record of the server's latest run."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from simgraph.localdb.files import write_private
from simgraph.localdb.layout import Layout
from simgraph.localdb.memory import Memory
from simgraph.localdb.ports import LOOPBACK, Ports


@dataclass(frozen=True)
class Run:
    ports: Ports
    wished_ports: Ports
    memory: Memory
    version: str
    pid: int | None = None

    @property
    def uri(self) -> str:
        return f"bolt://{LOOPBACK}:{self.ports.bolt}"

    @property
    def browser(self) -> str:
        return f"http://{LOOPBACK}:{self.ports.http}/browser/?connectURL={self.uri}"

    def save(self, layout: Layout) -> None:
        write_private(layout.last_run, json.dumps(asdict(self)))

    @classmethod
    def load(cls, layout: Layout) -> Self | None:
        """None when there is no record or it is damaged."""
        try:
            record = json.loads(layout.last_run.read_bytes())
            ports, wished_ports = (Ports(*map(int, record[key])) for key in ("ports", "wished_ports"))
            pid = max(int(record["pid"] or 0), 0) or None
            return cls(ports, wished_ports, Memory(**record["memory"]), record["version"], pid)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
