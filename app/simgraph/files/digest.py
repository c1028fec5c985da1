"""The digest's file."""

import csv
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from simgraph.errors import InvalidInputError
from simgraph.files.escaping import defused


class DigestRow(NamedTuple):
    user: str
    rank: int
    post: str
    score: float
    source: str
    reason: str
    because: list[str]


_Write = Callable[[list[DigestRow]], object]
_TEXT = pa.string()
_SCHEMA = pa.schema(
    zip(
        DigestRow._fields,
        (_TEXT, pa.int64(), _TEXT, pa.float64(), _TEXT, _TEXT, pa.list_(_TEXT)),
        strict=True,
    )
)


@contextmanager
def digest_writer(file: Path) -> Iterator[_Write]:
    """Yield a function that appends rows. The file is replaced only once the block has ended well."""
    if (writer := _WRITERS.get(file.suffix.lower())) is None:
        raise InvalidInputError(f"Cannot write {file}. Give a name that ends in {', '.join(_WRITERS)}.")
    if not file.parent.is_dir():
        raise InvalidInputError(f"There is no folder {file.parent}. Make it, or give another file.")
    with tempfile.TemporaryDirectory(prefix=".simgraph-", dir=file.parent) as folder:
        with writer(draft := Path(folder) / file.name) as write:
            yield write
        draft.replace(file)


@contextmanager
def _csv(file: Path) -> Iterator[_Write]:
    """Leave out `because`, which is a list, and keep texts from being read as formulas."""
    with file.open("w", encoding="utf-8", newline="") as output:
        (writer := csv.writer(output)).writerow(DigestRow._fields[:-1])
        yield lambda rows: writer.writerows(
            [defused(cell) if isinstance(cell, str) else cell for cell in row[:-1]] for row in rows
        )


@contextmanager
def _json_lines(file: Path) -> Iterator[_Write]:
    with file.open("wb") as output:
        yield lambda rows: output.writelines(orjson.dumps(row._asdict()) + b"\n" for row in rows)


@contextmanager
def _parquet(file: Path) -> Iterator[_Write]:
    with pq.ParquetWriter(file, _SCHEMA) as writer:
        yield lambda rows: writer.write_table(pa.Table.from_pylist([row._asdict() for row in rows], _SCHEMA))


_WRITERS: dict[str, Callable[[Path], AbstractContextManager[_Write]]] = {
    ".csv": _csv,
    ".jsonl": _json_lines,
    ".parquet": _parquet,
}
