import csv
from dataclasses import dataclass
from itertools import count

import pytest

from simgraph.files.staging import stage
from simgraph.files.summary import Summary
from simgraph.network.tables import SCHEMAS

NOW = 1_700_000_000


@dataclass
class Read:
    tables: dict  # each non-empty table, as rows without their unknown values
    summary: Summary
    rejects: list

    def __getitem__(self, table):
        return self.tables.get(table, [])

    def pairs(self, table):
        return [(row["source"], row["target"]) for row in self[table]]

    @property
    def reasons(self):
        return {int(row["line"]): row["reason"] for row in self.rejects}


def contents(staged):
    return {
        table: [
            {name: value for name, value in row.items() if value is not None}
            for rows in staged.batches(table, 1000)
            for row in rows.to_pylist()
        ]
        for table in SCHEMAS
        if staged.count(table)
    }


@pytest.fixture(scope="session")
def contents_of():
    return contents


@pytest.fixture
def folder_of(tmp_path):
    """Writes {name: text or bytes} to a new folder."""
    numbers = count()

    def write(files):
        folder = tmp_path / f"input{next(numbers)}"
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder

    return write


@pytest.fixture
def staging(tmp_path, folder_of):
    """Stages paths, {name: frame} or {name: text or bytes}."""

    def open_staged(inputs, **hints):
        if isinstance(inputs, dict) and all(isinstance(value, str | bytes) for value in inputs.values()):
            inputs = [folder_of(inputs)]
        return stage(inputs, now=NOW, workdir=tmp_path / "work", rejects=tmp_path / "rejects.csv", **hints)

    return open_staged


@pytest.fixture
def read(staging):
    def read_all(inputs, **hints):
        with staging(inputs, **hints) as staged:
            result = Read(contents(staged), staged.summary, [])
        if result.summary.rejects:
            with result.summary.rejects.open(encoding="utf-8", newline="") as file:
                result.rejects = list(csv.DictReader(file))
        return result

    return read_all
