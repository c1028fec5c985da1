"""The file of bad rows."""

import csv
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

from simgraph.errors import InvalidInputError
from simgraph.files.escaping import defused
from simgraph.files.formats.chunks import BadRow

HEADER = b"file,line,reason,row\r\n"

_SHOWN_CHARACTERS = 2_000
# What a reason quotes of its row. A long quotation is cut short, and then has no end.
_QUOTED = re.compile(r"""['"](?:.*['"]|.*)|\d{5,}""", re.DOTALL)


class Rejects:
    """The bad rows of an import, gathered in a draft so that a refused import leaves no file."""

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
        """Copy the draft to `path` and return that, or None if no row was bad.

        An existing file is replaced only if it is empty or is itself a list of bad rows.
        """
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


def with_contents(folder: Path) -> list[Path]:
    """List the files of bad rows in a folder that still have the rows themselves."""
    return [path for path in folder.glob("*.csv") if path.stat().st_size and not _holds_something_else(path)]


def remove_contents(path: Path) -> None:
    """Keep only each bad row's file, line and reason."""
    with (
        path.open(encoding="utf-8", errors="replace", newline="") as file,
        NamedTemporaryFile("w", encoding="utf-8", newline="", dir=path.parent, delete=False) as draft,
    ):
        rows = (row for row in csv.reader(file) if len(row) == HEADER.count(b",") + 1)
        csv.writer(draft).writerows((name, line, _QUOTED.sub("…", reason)) for name, line, reason, _ in rows)
    Path(draft.name).replace(path)
