"""Writes and reads backup files. A backup is a plain neo4j-admin dump, which has a checksum of its own."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from simgraph.errors import InvalidInputError
from simgraph.localdb.admin import Admin, AdminError


@contextmanager
def writing(file: Path) -> Iterator[IO[bytes]]:
    """Yields a private file to dump into, which is named `file` only if all goes well."""
    if os.path.lexists(file):
        raise InvalidInputError(f"{file} already exists. Choose another name, or delete it first.")
    if not file.parent.is_dir():
        raise InvalidInputError(f"The folder {file.parent} does not exist. Create it, or choose another.")
    descriptor, partial = tempfile.mkstemp(dir=file.parent, prefix=f"{file.name}.", suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as output:
            yield output
            output.flush()
            os.fsync(descriptor)
        file.touch(mode=0o600, exist_ok=False)  # fails if someone took the name meanwhile
        Path(partial).replace(file)
    finally:
        Path(partial).unlink(missing_ok=True)


def load(file: Path, admin: Admin) -> None:
    """Loads into the tool's side folder."""
    try:
        with file.open("rb") as dump:
            admin.load(dump)
        admin.check_that_it_opens()
    except AdminError as error:
        raise InvalidInputError(
            f"Cannot restore {file}: {error}. The database was not changed. "
            "If the file is damaged or is not a backup, try another."
        ) from error
