"""The file that lists a community's members."""

import re
from pathlib import Path

from simgraph.errors import InvalidInputError
from simgraph.files.platforms.jetstream import DID

_HANDLE = re.compile(r"([a-z0-9-]+\.)+[a-z][a-z0-9-]*", re.IGNORECASE | re.ASCII)


def read_members(path: Path) -> list[str]:
    """Read a file with a DID or a handle on each line. Handles come in lower case."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    names = []
    for number, line in enumerate(lines, start=1):
        if name := line.partition("#")[0].strip().removeprefix("@"):
            if not (DID.fullmatch(name) or _HANDLE.fullmatch(name)):
                raise InvalidInputError(f"{path}, line {number}: {name!r:.80} is not a DID or a full handle.")
            names.append(name if ":" in name else name.lower())
    if not names:
        raise InvalidInputError(f"{path} lists no account. Write a DID or a handle on each line.")
    return names
