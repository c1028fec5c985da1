"""The server's random password, which never passes through a command line."""

import hashlib
import secrets

from simgraph.localdb.files import write_private
from simgraph.localdb.layout import Layout
from simgraph.localdb.staging import discard

USERNAME = "neo4j"
_HASH_ROUNDS = 1024


def read_password(layout: Layout) -> str | None:
    return (layout.password.read_text("utf-8-sig").strip() or None) if layout.password.is_file() else None


def prepare_password(layout: Layout) -> None:
    """Gives a stopped server its password, or a new one if the file is lost."""
    password = read_password(layout)
    if password is None:
        # Neo4j takes an initial password only into a new system database, which holds nothing else of ours.
        discard(layout, *layout.database_folders("system"))
        password = secrets.token_hex(16)
        write_private(layout.password, f"{password}\n")
    write_private(layout.data / "dbms" / "auth.ini", _initial_user(password))


def _initial_user(password: str) -> str:
    """The line that `neo4j-admin dbms set-initial-password` writes, without the cost of its JVM."""
    salt = secrets.token_bytes(32)
    digest = salt + password.encode()
    for _ in range(_HASH_ROUNDS):
        digest = hashlib.sha256(digest).digest()
    return f"{USERNAME}:SHA-256,{digest.hex()},{salt.hex()},{_HASH_ROUNDS}:\n"
