"""Backup files. A backup is a plain neo4j-admin dump, which has a checksum of its own."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simgraph.errors import InvalidInputError, SimGraphError
from simgraph.localdb.admin import DUMP, Admin, AdminError
from simgraph.localdb.layout import explaining_file_errors

_LEAST_FREE_BYTES = 2**20


@contextmanager
def writing(file: Path) -> Iterator[Path]:
    """Yield a private folder on the file's own disk. The dump in it becomes `file` only if all goes well."""
    if os.path.lexists(file):
        raise InvalidInputError(f"{file} already exists. Choose another name, or delete it first.")
    if not file.parent.is_dir():
        raise InvalidInputError(f"The folder {file.parent} does not exist. Create it, or choose another.")
    if shutil.disk_usage(file.parent).free < _LEAST_FREE_BYTES:  # said now, and not after minutes of copying
        raise SimGraphError(f"The disk of {file} is full. Make room, or choose another.")
    with (
        explaining_file_errors(file),
        tempfile.TemporaryDirectory(dir=file.parent, prefix=f"{file.name}.", suffix=".partial") as folder,
    ):
        try:
            yield Path(folder)
        except AdminError as error:
            raise SimGraphError(
                f"Cannot write {file}: {error}. The database was not changed. "
                "If that disk is full, make room or choose another."
            ) from error
        dump = Path(folder, DUMP)
        dump.chmod(0o600)
        with dump.open("r+b") as content:
            os.fsync(content.fileno())
        file.touch(mode=0o600, exist_ok=False)  # fails if someone took the name meanwhile
        dump.replace(file)


def load(file: Path, admin: Admin) -> None:
    """Load a backup into the tool's side folder, and check that it opens."""
    try:
        with file.open("rb") as dump:
            admin.load(dump)
        admin.check_that_it_opens()
    except AdminError as error:
        raise InvalidInputError(
            f"Cannot restore {file}: {error}. The database was not changed. "
            "If the file is damaged or is not a backup, try another."
        ) from error
