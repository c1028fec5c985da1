"""A backup is a neo4j-admin dump with a checksum at its end, since a dump alone can be damaged unnoticed."""

import hashlib
import os
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from simgraph.errors import InvalidInputError
from simgraph.localdb.admin import Admin, AdminError

_NAME = b"simgraph-sha256:"
_DIGEST_BYTES = 32
# A skippable Zstandard frame (RFC 8878, 3.1.2), so neo4j-admin still loads the file.
_SEAL_START = struct.pack("<II", 0x184D2A50, len(_NAME) + _DIGEST_BYTES) + _NAME
_SEAL_BYTES = len(_SEAL_START) + _DIGEST_BYTES


@contextmanager
def writing(file: Path) -> Iterator[IO[bytes]]:
    """Yields a private file to dump into, which is sealed and named `file` only if all goes well."""
    if os.path.lexists(file):
        raise InvalidInputError(f"{file} already exists. Choose another name, or delete it first.")
    if not file.parent.is_dir():
        raise InvalidInputError(f"The folder {file.parent} does not exist. Create it, or choose another.")
    descriptor, partial = tempfile.mkstemp(dir=file.parent, prefix=f"{file.name}.", suffix=".partial")
    try:
        with os.fdopen(descriptor, "r+b") as output:
            yield output
            seal = _SEAL_START + _digest(output, output.seek(0, os.SEEK_END))
            output.write(seal)
            output.flush()
            os.fsync(descriptor)
        file.touch(mode=0o600, exist_ok=False)  # fails if someone took the name meanwhile
        Path(partial).replace(file)
    finally:
        Path(partial).unlink(missing_ok=True)


def load(file: Path, admin: Admin) -> None:
    """Loads into the tool's side folder. A dump without a seal must pass Neo4j's consistency check."""
    try:
        with file.open("rb", buffering=0) as dump:  # unbuffered: the tool reads on from our position
            sealed = _verify_seal(dump)
            dump.seek(0)
            admin.load(dump)
        if not sealed:
            admin.check()
    except (AdminError, _BrokenSealError) as error:
        raise InvalidInputError(
            f"{file} is damaged or is not a backup ({error}). The database was not changed; try another file."
        ) from error


class _BrokenSealError(Exception):
    pass


def _verify_seal(dump: IO[bytes]) -> bool:
    length = dump.seek(max(0, dump.seek(0, os.SEEK_END) - _SEAL_BYTES))
    seal = dump.read()
    if not seal.startswith(_SEAL_START):
        return False
    if seal != _SEAL_START + _digest(dump, length):
        raise _BrokenSealError("its checksum does not match")
    return True


def _digest(content: IO[bytes], length: int) -> bytes:
    content.seek(0)
    digest = hashlib.sha256()
    while block := content.read(min(1 << 20, length - content.tell())):
        digest.update(block)
    return digest.digest()
