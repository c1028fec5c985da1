"""Finds the notes under a table of users, where one cell would make a good row."""

import re

import pyarrow.compute as pc

from simgraph.files.formats.chunks import Chunk

A_NOTE = "it reads as a note: if it is a user, fill in its other cells or move it up"

_MOST_ROWS = 50
_NUMBERED = r"^\s*\S*\d\S*\s*$"  # one word with a digit in it, as most ids are


def notes_in(chunk: Chunk) -> list[int]:
    """Find the last rows that hold only words or a total, if they are set apart from the users above."""
    column, first = chunk.layout.fields["user"], max(len(chunk.lines) - _MOST_ROWS, 0)
    ids = [cell.strip() for cell in chunk.cells[column][first:].to_pylist()]
    others = [cells[first:].to_pylist() for i, cells in chunk.cells.items() if i != column]
    users = [
        row
        for row, (id_, *rest) in enumerate(zip(ids, *others, strict=True))
        if re.match(_NUMBERED, id_) or ("".join(rest).strip() and id_.lower() != "total")
    ]
    start = users[-1] + 1 if users else 0
    above = chunk.cells[column][: first + start]
    numbered = users and pc.all(pc.match_substring_regex(above, rf"{_NUMBERED}|^\W*$")).as_py()
    # An export ends in this way when its last users have no handle.
    apart = numbered and (chunk.format == "xlsx" or not chunk.layout.native)
    notes: list[int] = []
    for row in range(start, len(ids)):
        apart = apart or (not ids[row] and bool(numbered or (users and others)))
        is_total = numbered and ids[row].lower() == "total"
        if ids[row] and (apart or is_total or chunk.lines[first + row] in chunk.short):
            notes.append(first + row)
        elif ids[row]:
            notes.clear()  # the table goes on
    return notes
