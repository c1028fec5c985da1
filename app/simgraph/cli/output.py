"""The printing of results on standard output: tables for people, or JSON."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

# Control characters in a post could rewrite the terminal; direction overrides could reorder a row.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNLIMITED = 10_000


def printable(text: str) -> str:
    """Replace control characters and direction overrides by blanks."""
    return _UNPRINTABLE.sub(" ", text)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))


def is_for_a_table(answer: dict[str, Any], as_json: bool) -> bool:
    """Print an answer's hint, and its JSON if wanted. Return whether a table remains to be printed."""
    if "hint" in answer:
        print(printable(answer["hint"]), file=sys.stderr)
    if as_json:
        print_json(answer)
    return bool(answer["items"]) and not as_json


def print_result(result: Mapping[str, Any], as_json: bool) -> None:
    """Print a flat result as JSON, or as one line for each value that it has."""
    if as_json:
        print_json(result)
    else:
        print_table(
            (), [(name.replace("_", " "), value) for name, value in result.items() if value is not None]
        )


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> None:
    """Print rows as a table, with numbers aligned right.

    Nothing is cut short, and a pipe gets each row on one line.
    """
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    rows = list(rows)
    columns = [
        Column(
            header[place] if header else "",
            justify="right"
            if header and all(isinstance(row[place], int | float | None) for row in rows)
            else "left",
            overflow="fold",
            no_wrap=bool(header) and header[place] in ("post", "user", "score"),
        )
        for place in range(len(header) or len(rows[0]))
    ]
    table = Table(*columns, box=None, pad_edge=False, show_header=bool(header))
    for row in rows:
        table.add_row(*(Text(cell(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in [*([title] if title else []), *captured.get().splitlines()]))


def cell(value: Any) -> str:
    """Format a value for one line of a table."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        case list():
            return ", ".join(map(cell, value))
    return " ".join(printable(str(value)).split("\n"))


def moment(seconds: float | None) -> str | None:
    """Format Unix seconds as a date and time in UTC."""
    return None if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S} UTC"
