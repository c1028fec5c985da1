"""Where a server keeps its files."""

from dataclasses import dataclass
from pathlib import Path

DATABASE = "neo4j"


@dataclass(frozen=True)
class Layout:
    """A Neo4j home without its jars: the server's own, or a side folder where a database is prepared."""

    root: Path

    @property
    def conf(self) -> Path:
        return self.root / "conf"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def log(self) -> Path:
        """What the latest start printed."""
        return self.root / "logs" / "server.log"

    @property
    def debug_log(self) -> Path:
        return self.root / "logs" / "debug.log"

    @property
    def password(self) -> Path:
        return self.root / "password"

    @property
    def last_run(self) -> Path:
        return self.root / "run.json"

    @property
    def should_run(self) -> Path:
        """Exists from a start until a stop that was asked for."""
        return self.root / "should-run"

    @property
    def staging(self) -> Path:
        return self.root / "staging"

    @property
    def backups(self) -> Path:
        """Holds the backups that were taken before migrations."""
        return self.root / "backups"

    @property
    def incoming(self) -> "Layout":
        """Holds a complete database from the moment that it is chosen until it has replaced the old one."""
        return Layout(self.root / "incoming")

    def database_folders(self, name: str = DATABASE) -> tuple[Path, Path]:
        """A database is its store and its transaction log; neither is of use without the other."""
        return self.data / "databases" / name, self.data / "transactions" / name
