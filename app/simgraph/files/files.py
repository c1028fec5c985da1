"""The files among the paths given to an import, opened through any compression."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from simgraph.errors import InvalidInputError
from simgraph.files.kinds import kinds_named_by, names_a_link

UNFINISHED = ".simgraph-unfinished-"  # begins the name of the folder in which an export is assembled

_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv", ".jsonl", ".ndjson", ".parquet", ".pq", ".xlsx", ".zip"}
_OTHER_SPREADSHEETS = {".xls", ".ods", ".numbers"}
_DOUBTFUL_SUFFIXES = {"", ".txt", ".json", ".dat", ".edges", ".edgelist"}
_NEVER_A_TABLE = re.compile(r"[._]|~\$|(readme|licen[cs]e|changelog)\b", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    """An input file, on disk or inside an archive."""

    name: str  # as shown to the user
    path: PurePath
    chosen: bool  # named by the user, rather than found in a folder or an archive

    @property
    def _unpacked(self) -> PurePath:
        return self.path.with_suffix("") if self.path.suffix.lower() in _DECOMPRESSORS else self.path

    @property
    def title(self) -> str:
        """The name that may tell its kind: `likes/part-0.csv` and `likes.zip/data.csv` hold likes."""
        own, container = self._unpacked.stem, PurePath(self.name).parent.name.removesuffix(".zip")
        return container if names_a_link(container) and not kinds_named_by(own) else own

    @property
    def suffix(self) -> str:
        """The suffix in lower case, without that of any compression."""
        return self._unpacked.suffix.lower()

    @property
    def is_table(self) -> bool:
        """Whether a failure to read it must stop the import."""
        known = self.suffix in _TABLE_SUFFIXES | _OTHER_SPREADSHEETS
        return self.chosen or (known and not _NEVER_A_TABLE.match(self.path.name))

    @property
    def may_be_table(self) -> bool:
        """Whether it is worth trying to read."""
        return self.is_table or (
            self.suffix in _DOUBTFUL_SUFFIXES and not _NEVER_A_TABLE.match(self.path.name)
        )


def list_files(paths: Sequence[Path]) -> list[File]:
    """List each file once. A folder stands for its own entries, in the order of their names."""
    files: dict[Path, File] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise InvalidInputError(f"{path} does not exist. Check the path.")
        if path.is_dir() and any(path.glob(f"{UNFINISHED}*")):
            raise InvalidInputError(f"{path} holds an export that did not finish. Export again.")
        for entry in sorted(path.iterdir()) if path.is_dir() else [path]:
            if entry == path or entry.absolute() not in files:
                files[entry.absolute()] = File(str(entry), entry, chosen=entry == path)
    return list(files.values())


def members_of(archive: zipfile.ZipFile, file: File) -> Iterator[tuple[File, zipfile.ZipInfo]]:
    """Yield the files of a zip archive in the order of their names. Refuse one with a password."""
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if member.flag_bits & 1:
            raise InvalidInputError("it has a password. Unpack it first.")
        if not member.is_dir():
            yield File(f"{file.name}/{member.filename}", PurePosixPath(member.filename), False), member


@contextmanager
def decompressed(raw: IO[bytes], file: File) -> Iterator[IO[bytes]]:
    """Open a file through the compression that its suffix names. Refuse formats that are not read."""
    if file.suffix in _OTHER_SPREADSHEETS:
        raise InvalidInputError(f"{file.suffix} files are not read. Save it as .xlsx or CSV.")
    if file.suffix in {".tar", ".tgz"}:
        raise InvalidInputError("tar archives are not read. Unpack it first.")
    with ExitStack() as stack:
        decompressor = _DECOMPRESSORS.get(file.path.suffix.lower())
        yield stack.enter_context(decompressor(raw)) if decompressor else raw
