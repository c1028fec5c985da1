"""A damaged file is read, with or without bad rows, or refused in words. Nothing else may happen."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from fuzz.mutations import at_worst_refused, cases, damaged, distorted, scratched
from fuzz.samples import DOCUMENTS, TABLES
from simgraph.files.hints import Hints
from simgraph.files.reading import Reading
from simgraph.files.rejects import Rejects
from simgraph.jobs.offline import read_network

NOW = 1_700_000_000
COMPRESSORS = {
    "gz": lambda content: gzip.compress(content, mtime=0),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}


def as_csv(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode(errors="surrogatepass")


def as_lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents).encode()


def records_of(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def as_zip(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def parts_of_workbook(rows):
    workbook = openpyxl.Workbook()
    for row in [*rows, [None, None, pd.Timestamp("2020-09-20").to_pydatetime()]]:
        workbook.active.append(row)
    workbook.save(packed := io.BytesIO())
    with zipfile.ZipFile(packed) as archive:  # without the part that holds the time of day
        return {name: archive.read(name) for name in archive.namelist() if name != "docProps/core.xml"}


def delimited(draw, name, rows):
    if draw.random() < 0.5:
        return f"{name}.csv", damaged(draw, as_csv(rows, draw.choice(",,\t;| ")))
    return f"{name}.csv", as_csv(row if isinstance(row, list) else [row] for row in distorted(draw, rows))


def json_lines(draw, name, rows):
    records = records_of(rows)
    content = damaged(draw, as_lines(records)) if draw.random() < 0.4 else as_lines(distorted(draw, records))
    return f"{name}.jsonl", content


def workbook(draw, name, rows):
    parts = parts_of_workbook(rows)
    part = draw.choice([*parts, *["xl/worksheets/sheet1.xml"] * 8])
    tokens = parts[part].split(b'"')
    if draw.random() < 0.6:  # one attribute's value, so that the XML stays well formed
        place = draw.randrange(1, len(tokens), 2)
        tokens[place] = draw.choice(
            [b"", b"-1", b"s", b"d", b"b", b"e", b"n", b"x", b"99999", b"ZZZ9", b"A0"]
        )
        parts[part] = b'"'.join(tokens)
    else:
        parts[part] = damaged(draw, parts[part])
    return f"{name}.xlsx", as_zip(parts)


def parquet(draw, name, rows):
    return f"{name}.parquet", scratched(draw, pd.DataFrame(records_of(rows)).astype(str).to_parquet())


def archive(draw, name, rows):
    if (suffix := draw.choice([*COMPRESSORS, "zip", "zip", "zip"])) == "zip":
        method = draw.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
        file, content = "all.zip", as_zip({f"é/{name}.csv": as_csv(rows), "README": b"Hello"}, method)
    else:
        file, content = f"{name}.csv.{suffix}", COMPRESSORS[suffix](as_csv(rows))
    return file, draw.choice([damaged, scratched])(draw, content)


@pytest.fixture
def attempt(tmp_path):
    """Most cases end with the batches. Some go on to a network, which takes far longer."""

    def attempt(draw, name, content):
        (path := tmp_path / name).write_bytes(content)
        rows = 0
        with at_worst_refused((name, content)):
            reading = Reading(Hints(), NOW, tmp_path, Rejects(tmp_path / "rejects"))
            for batch in reading.batches([path]):
                batch.rows.validate(full=True)
                rows += len(batch.rows)
            if draw.random() < 0.04:
                read_network([path])
        return rows

    return attempt


@pytest.mark.parametrize("spoil", [delimited, json_lines, workbook, parquet, archive])
def test_tables(attempt, spoil):
    rows = [
        attempt(draw, *spoil(draw, *draw.choice(list(TABLES.items())))) for draw in cases(spoil.__name__, 80)
    ]
    assert any(rows), "no case got as far as a row"


@pytest.mark.parametrize("platform", DOCUMENTS)
def test_platform_files(attempt, platform):
    rows = []
    for draw in cases(platform, 80):
        write = draw.choice([as_lines, as_lines, lambda documents: json.dumps(documents, indent=1).encode()])
        documents = DOCUMENTS[platform]
        content = (
            damaged(draw, write(documents)) if draw.random() < 0.3 else write(distorted(draw, documents))
        )
        rows.append(attempt(draw, "capture.json", content))
    assert any(rows), "no case got as far as a row"
