"""Copies of a database that may be in use, in a form that Neo4j recovers as it does after a crash.

Recovery replays the log from the last checkpoint. So the checkpoints are copied first, the records next and
the log last: whatever changed in the records while they were read is then in the part that is replayed.
"""

import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from simgraph import progress
from simgraph.errors import BusyError
from simgraph.localdb.layout import Layout

_CHUNK_BYTES = 16 << 20
_LOGS = "neostore.transaction.db.*"
_CLOSING_ZEROS = 16  # more than a transaction's last entry can end in
# Like the indexes, these are trees, which replaying cannot mend. Neo4j rebuilds them from the records.
_TREES = (".id", ".counts.db", ".degrees.db", ".indexstats.db")


def snapshot_bytes(layout: Layout) -> int:
    """Return how many bytes a snapshot would copy."""
    total = sum(file.stat().st_size for file in _record_files(layout))
    for file in layout.database_folders()[1].glob(_LOGS):
        with suppress(FileNotFoundError), file.open("rb") as log:  # a running server prunes them
            total += _extent(log)[0]
    return total


def take_snapshot(source: Layout, target: Layout) -> None:
    """Copy the source's database to the target.

    The copy recovers to the last transaction that was in the log when the log was read.
    """
    log_folder, (store_copy, log_copy) = source.database_folders()[1], target.database_folders()
    store_copy.mkdir(parents=True)
    log_copy.mkdir(parents=True)
    with ExitStack() as held, progress.task("Copying the database", snapshot_bytes(source)) as advance:
        logs: dict[int, IO[bytes]] = {}

        def hold_logs() -> None:
            """Open each new log, since an open file can still be read after Neo4j has pruned it."""
            for file in log_folder.glob(_LOGS):
                if (number := int(file.suffix[1:])) not in logs:
                    with suppress(FileNotFoundError):
                        logs[number] = held.enter_context(file.open("rb", buffering=0))

        def copy(content: IO[bytes], folder: Path, size: int, zeros: int = 0) -> None:
            content.seek(0)
            with (folder / Path(content.name).name).open("wb") as output:
                while chunk := content.read(min(_CHUNK_BYTES, size - output.tell())):
                    advance(output.write(chunk))
                    hold_logs()
                output.write(bytes(zeros))

        hold_logs()
        for file in log_folder.glob("checkpoint.*"):
            with suppress(FileNotFoundError):
                shutil.copyfile(file, log_copy / file.name)
        for file in _record_files(source):
            with file.open("rb") as content:
                copy(content, store_copy, file.stat().st_size)
        hold_logs()
        numbers = sorted(logs)  # all but the last are complete
        if numbers and numbers[-1] - numbers[0] >= len(numbers):
            raise BusyError(f"Neo4j pruned its log in {log_folder} before it was copied. Back up again.")
        for number in numbers:
            copy(logs[number], log_copy, *_extent(logs[number]))


def _extent(log: IO[bytes]) -> tuple[int, int]:
    """Return a log's length without its last zeros, and how many of those may belong to its last entry.

    The others were allocated in advance. Neo4j may be filling them, so a copy of them could have gaps.
    """
    size = log.seek(0, os.SEEK_END)
    for start in reversed(range(0, size, _CHUNK_BYTES)):
        log.seek(start)
        if written := len(log.read(min(_CHUNK_BYTES, size - start)).rstrip(b"\0")):
            return start + written, min(_CLOSING_ZEROS, size - start - written)
    return size, 0


def _record_files(layout: Layout) -> list[Path]:
    files = layout.database_folders()[0].glob("neostore*")
    return [file for file in files if not file.name.endswith(_TREES)]
