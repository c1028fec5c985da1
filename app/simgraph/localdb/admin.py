"""The neo4j-admin tool, which works on the files of a database that no server has open."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from simgraph.errors import InvalidInputError, SimGraphError
from simgraph.localdb import java, logs
from simgraph.localdb.config import STORAGE, write_settings
from simgraph.localdb.jars import Distribution
from simgraph.localdb.layout import DATABASE, Layout, link_or_copy
from simgraph.localdb.options import Memory
from simgraph.network.text import LIST_SEPARATOR

CsvGroups = Mapping[str, Sequence[Path]]
"""For each label or type, files that are read as one: only the first begins with the header."""

LONGEST_FIELD = "16m"
DUMP = f"{DATABASE}.dump"


class AdminError(SimGraphError):
    """A failure of neo4j-admin, with the tool's own account of it as the message."""


@dataclass(frozen=True)
class Admin:
    """A runner of neo4j-admin's database commands, in a side folder."""

    distribution: Distribution
    memory: Memory
    side: Layout
    """The tool's own home. Everything but `dump` works on the database in it."""
    is_brief: bool

    def import_csv(self, nodes: CsvGroups, relationships: CsvGroups) -> None:
        """Build a new database from CSV files with integer ids."""
        node_files, relationship_files = self._stage(nodes, "n"), self._stage(relationships, "r")
        if not node_files:
            raise InvalidInputError("There are no nodes to import.")
        self._run(
            "import",
            "full",
            DATABASE,
            "--id-type=integer",
            f"--array-delimiter=U+{ord(LIST_SEPARATOR):04X}",
            f"--read-buffer-size={LONGEST_FIELD}",
            # The newer format of this option takes time in the square of the buffer on rows without quotes.
            "--multiline-fields=true",
            *(f"--nodes={label}={files}" for label, files in node_files.items()),
            *(f"--relationships={kind}={files}" for kind, files in relationship_files.items()),
        )

    def import_with_ids(self, nodes: Path, relationships: Sequence[Path]) -> None:
        """Build a new database whose nodes keep their ids as internal ones.

        The ids must rise, and each file must have a header.
        """
        tables = self._stage({str(number): [file] for number, file in enumerate(relationships)}, "r")
        self._run(
            "import",
            "full",
            DATABASE,
            "--id-type=actual",
            f"--nodes={self._stage({'all': [nodes]}, 'n')['all']}",
            *(f"--relationships={table}" for table in tables.values()),
        )

    def dump(self, source: Layout, folder: Path) -> None:
        """Dump the source's database to the file DUMP in the folder.

        --to-stdout would not do: the JVM and the tool print their messages there too.
        """
        self._run("dump", DATABASE, f"--to-path={folder.resolve()}", "--overwrite-destination", home=source)

    def load(self, dump: IO[bytes]) -> None:
        self._run("load", DATABASE, "--from-stdin", stdin=dump)

    def check_that_it_opens(self) -> None:
        """Raise AdminError unless the loaded database can be opened.

        An intact dump can still lack files, or be of an older version, which `load` only warns about.
        """
        self._run("check", DATABASE, *(f"--check-{part}=false" for part in ("graph", "indexes", "counts")))

    def _stage(self, groups: CsvGroups, prefix: str) -> dict[str, str]:
        """Give the files plain names: the importer splits a path at commas and reads it as a pattern."""
        staged = {}
        for group, (name, files) in enumerate(groups.items()):
            names = [f"{prefix}{group}-{part}" for part in range(len(files))]
            for file, plain_name in zip(files, names, strict=True):
                link_or_copy(file, self.side.root / plain_name)
            if names:
                staged[name] = ",".join(names)
        return staged

    def _run(self, *arguments: str, home: Layout | None = None, stdin: IO[bytes] | None = None) -> None:
        write_settings(self.side, STORAGE)
        jvm = java.command(
            self.distribution, self.memory.heap_mb, "-XX:+UseParallelGC", is_brief=self.is_brief
        )
        folders = {"NEO4J_HOME": str((home or self.side).root), "NEO4J_CONF": str(self.side.conf)}
        transcript = self.side.root / "admin.log"
        with transcript.open("wb") as log:
            finished = subprocess.run(
                [*jvm, "org.neo4j.cli.AdminTool", "database", *arguments, "--verbose"],
                cwd=self.side.root,
                env=java.environment() | folders,
                stdin=stdin or subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                check=False,
            )
        if finished.returncode:
            cause = logs.cause(logs.tail(transcript))
            raise AdminError(f"neo4j-admin database {arguments[0]} failed: {cause}")
