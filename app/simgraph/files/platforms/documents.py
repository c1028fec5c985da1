"""The objects in a JSON file: one a line, in a list, or spread over many lines."""

import re
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, TextIO

import ijson
import orjson

from simgraph.errors import InvalidInputError
from simgraph.files.formats.chunks import BadRow, mended

# A page of 500 tweets with all its expansions is one line of several million characters.
MAX_DOCUMENT_LENGTH = 32_000_000
_LINES_TRIED = 20
_PAIR_LENGTH = 12  # of a surrogate pair, as JSON spells it


def documents_in(text: TextIO, head: str) -> Iterator[tuple[int, Any] | BadRow]:
    """Yield each object with its line, or its place in the list. `head` is how the text begins."""
    lines = re.split("[\r\n]+", head.strip(), maxsplit=_LINES_TRIED)[:_LINES_TRIED]
    if lines[0].startswith("[") and not _is_json(lines[0]):
        return _in_stream(text, "item")
    whole_objects = (line for line in lines if line.rstrip().endswith(("}", "}]")) and _is_json(line))
    if lines[0].strip() == "{" or (len(lines) > 2 and not any(whole_objects)):
        return _in_stream(text, "")
    return _in_lines(text)


def _in_lines(text: TextIO) -> Iterator[tuple[int, Any] | BadRow]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_DOCUMENT_LENGTH), ""), start=1):
        if len(line) == MAX_DOCUMENT_LENGTH:
            raise _too_long()
        try:
            value = _parsed(line)
        except orjson.JSONDecodeError as error:
            if not line.isspace():
                yield BadRow(number, f"not JSON: {error.msg}", line.strip())
            continue
        for document in value if isinstance(value, list) else (value,):
            yield number, document


def _in_stream(text: TextIO, path: str) -> Iterator[tuple[int, Any]]:
    place = unfinished = 0

    def read(size: int) -> bytes:
        nonlocal unfinished
        if (unfinished := unfinished + size) > MAX_DOCUMENT_LENGTH:
            raise _too_long()
        parts = [text.read(size)]
        while "\\" in parts[-1][-_PAIR_LENGTH:]:  # never stop inside a pair
            parts.append(text.read(_PAIR_LENGTH))
            if (unfinished := unfinished + _PAIR_LENGTH) > MAX_DOCUMENT_LENGTH:
                raise _too_long()
        return mended("".join(parts)).encode()

    try:
        # Without use_float, a number of over 4,300 digits crashes the process inside ijson 3.6.
        for document in ijson.items(SimpleNamespace(read=read), path, multiple_values=True, use_float=True):
            place, unfinished = place + 1, 0
            yield place, document
    except ijson.JSONError as error:
        cause = str(error).splitlines()[0][:100]
        raise InvalidInputError(
            f"its JSON breaks after {place:,} objects ({cause}). Check that it is whole."
        ) from None


def _parsed(line: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:  # mending every line would take longer than parsing it
        return orjson.loads(mended(line))


def _is_json(line: str) -> bool:
    try:
        _parsed(line)
    except orjson.JSONDecodeError:
        return False
    return True


def _too_long() -> InvalidInputError:
    return InvalidInputError(
        f"one JSON value is over {MAX_DOCUMENT_LENGTH:,} characters long. Save one object on each line."
    )
