"""The pinned jars of Neo4j, Browser and GDS, in a cache that all homes share."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from simgraph import progress
from simgraph.localdb.layout import explaining_file_errors, locked

JAR_LIST = Path(__file__).with_name("jars.txt")


@dataclass(frozen=True)
class Jar:
    """One pinned jar, with its size and checksum."""

    source: str
    """Its path in a Maven repository: group/.../artifact/version/file.jar"""
    size: int
    sha256: str

    @property
    def place(self) -> Path:
        """Its path in the cache. The group is part of the name because artifacts' names collide."""
        *group, _, _, name = self.source.split("/")
        folder = "plugins" if self.source.startswith("org/neo4j/gds/") else "lib"
        return Path(folder, ".".join([*group, name]))

    @property
    def has_procedures(self) -> bool:
        return self.source.startswith(("org/neo4j/gds/proc-", "org/neo4j/gds/alpha-proc/"))

    def is_intact(self, file: Path) -> bool:
        """Tell whether the file exists and has this jar's checksum."""
        if not file.is_file():
            return False
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest() == self.sha256


def pinned_jars() -> list[Jar]:
    rows = map(str.split, JAR_LIST.read_text().splitlines())
    return [Jar(source, int(size), sha256) for source, size, sha256 in rows]


class Distribution:
    """One set of jars. Each set has its own folder, so releases never mix on a class path."""

    def __init__(self, cache_dir: Path, jars: list[Jar]) -> None:
        self.jars = jars
        digest = hashlib.sha256("".join(jar.sha256 for jar in jars).encode()).hexdigest()
        self.folder = cache_dir.expanduser().resolve() / f"neo4j-{digest[:12]}"

    @property
    def version(self) -> str:
        """The version of Neo4j."""
        return next(j.source.split("/")[-2] for j in self.jars if j.source.startswith("org/neo4j/neo4j/"))

    def missing(self) -> list[Jar]:
        """List the jars that are absent or differ from their checksum."""
        return [jar for jar in self.jars if not jar.is_intact(self.folder / jar.place)]

    def install(self, mirror: str | None) -> None:
        """Download what is missing. A complete cache is only read."""
        if not self.missing():
            return
        from simgraph.localdb.download import download

        with explaining_file_errors(self.folder, "Set SIMGRAPH_CACHE_DIR to another folder."):
            self.folder.mkdir(parents=True, exist_ok=True)
            with locked(self.folder / "lock", "another command is downloading Neo4j"):
                if jars := self.missing():
                    megabytes = sum(jar.size for jar in jars) / 1e6
                    progress.note(f"Downloading Neo4j, Browser and GDS ({megabytes:.0f} MB) to {self.folder}")
                    download(jars, self.folder, mirror)
