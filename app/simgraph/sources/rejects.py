"""The file of bad rows."""

import csv
import shutil
from collections.abc import Sequence
from pathlib import Path

from simgraph.errors import InvalidInputError
from simgraph.sources.escaping import defused
from simgraph.sources.formats.chunks import BadRow

HEADER = b"file,line,reason,row\r\n"

_SHOWN_CHARACTERS = 2_000


class Rejects:
    """Gathers rows in a draft, so that a refused import leaves no file."""

    def __init__(self, draft: Path) -> None:
        self._draft = draft

    def add(self, file: str, rows: Sequence[BadRow]) -> None:
        if not rows:
            return
        if not self._draft.exists():
            self._draft.write_bytes(HEADER)
        with self._draft.open("a", encoding="utf-8", errors="replace", newline="") as draft:
            csv.writer(draft).writerows(
                (defused(file), row.line, defused(row.reason), defused(row.content[:_SHOWN_CHARACTERS]))
                for row in rows
            )

    def publish(self, path: Path) -> Path | None:
        if not self._draft.exists():
            return None
        try:
            if _holds_something_else(path):
                raise FileExistsError("it holds something else")
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self._draft, path)
        except OSError as error:
            raise InvalidInputError(
                f"Cannot list the bad rows in {path}: {error}. Choose another path."
            ) from None
        return path


def _holds_something_else(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(HEADER)) not in (HEADER, b"")
