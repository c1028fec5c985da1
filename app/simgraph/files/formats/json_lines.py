"""One flat JSON object a line. Parsed line by line, since pandas reads large numbers as floats."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TextIO

import numpy as np

from simgraph.errors import InvalidInputError
from simgraph.files.formats.chunks import (
    CHUNK_CHARACTERS,
    MAX_LINE_LENGTH,
    REPLACEMENT,
    BadRow,
    Chunk,
    line_too_long,
    mended,
    texts_of,
)
from simgraph.files.headers import NotATableError, Recogniser
from simgraph.files.kinds import ID_FIELDS
from simgraph.files.layout import Layout


class _Record(NamedTuple):
    line: int
    text: str
    values: dict[str, Any]


def read_json_lines(text: TextIO, recogniser: Recogniser) -> Iterator[Chunk]:
    """Yield the objects in chunks, with every key seen so far as a column."""
    keys: dict[str, None] = {}  # a key may first appear on any line
    for records, broken in _blocks(text):
        keys.update((key, None) for record in records for key in record.values if key not in keys)
        if not keys:
            raise NotATableError("it is not JSON Lines. Write one whole object on each line.")
        names = list(keys)
        layout = recogniser.layout(names)
        records = _without_nesting(records, layout, names, broken)
        records = _without_mended_ids(records, layout, names, broken)
        cells = {i: texts_of(record.values.get(names[i]) for record in records) for i in layout.used}
        yield Chunk("jsonl", layout, cells, np.array([record.line for record in records], np.int64), broken)
        recogniser = replace(recogniser, settled=layout)


def _blocks(text: TextIO) -> Iterator[tuple[list[_Record], list[BadRow]]]:
    records: list[_Record] = []
    broken: list[BadRow] = []
    size = 0
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH), ""), start=1):
        if len(line) == MAX_LINE_LENGTH:
            raise line_too_long()
        if line.isspace():
            continue
        try:
            records.append(_Record(number, line, _object_in(line)))
        except (ValueError, RecursionError) as error:
            broken.append(BadRow(number, f"not a JSON object: {getattr(error, 'msg', error)}", line.strip()))
        if (size := size + len(line)) > CHUNK_CHARACTERS:
            yield records, broken
            records, broken, size = [], [], 0
    yield records, broken


def _object_in(line: str) -> dict[str, Any]:
    value = json.loads(mended(line) if "\\ud" in line or "\\uD" in line else line)
    if not isinstance(value, dict):
        raise ValueError("it has no keys")
    return value


def _without_mended_ids(
    records: list[_Record], layout: Layout, names: list[str], broken: list[BadRow]
) -> list[_Record]:
    """Set aside the rows whose id was mended, since it could then equal another."""
    ids, kept = [names[i] for field, i in layout.fields.items() if field in ID_FIELDS], []
    for record in records:
        if "\\u" in record.text and any(REPLACEMENT in str(record.values.get(name)) for name in ids):
            broken.append(BadRow(record.line, "an id holds half a surrogate pair", record.text.strip()))
        else:
            kept.append(record)
    return kept


def _without_nesting(
    records: list[_Record], layout: Layout, names: list[str], broken: list[BadRow]
) -> list[_Record]:
    for name in (names[i] for i in layout.single_valued):
        nested = {record.line for record in records if isinstance(record.values.get(name), dict | list)}
        reason = f"{name} holds a list or an object, not one value"
        if len(nested) == len(records) > 1:
            raise InvalidInputError(f"{reason}. Flatten the records into a table.")
        if nested:
            broken += [BadRow(r.line, reason, r.text.strip()) for r in records if r.line in nested]
            records = [record for record in records if record.line not in nested]
    return records
