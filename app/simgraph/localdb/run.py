"""The record of the server's latest run."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from simgraph.errors import UnavailableError
from simgraph.localdb.files import write_private
from simgraph.localdb.layout import Layout
from simgraph.localdb.memory import Memory
from simgraph.localdb.options import Credentials
from simgraph.localdb.password import USERNAME, read_password
from simgraph.localdb.ports import LOOPBACK, Ports


@dataclass(frozen=True)
class Run:
    ports: Ports
    wished_ports: Ports
    memory: Memory
    version: str
    pid: int | None = None
    listening: bool = False
    """Whether the server got its ports. Until then its password must not be sent to them."""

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
            return cls(
                ports, wished_ports, Memory(**record["memory"]), record["version"], pid, record["listening"]
            )
        except (OSError, ValueError, KeyError, TypeError):
            return None


def saved_credentials(layout: Layout) -> Credentials:
    run, password = Run.load(layout), read_password(layout)
    if not (run and password):
        raise UnavailableError(f"Neo4j has not been started in {layout.root}. Run `simadmin db start`.")
    return Credentials(run.uri, USERNAME, password, run.browser)
