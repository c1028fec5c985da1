"""The log's entry and the usual writes as one statement, which halves the time of a small commit.

It is always the same statement, with empty lists for what a commit lacks, so Neo4j plans it once.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

from simgraph.network.links import FOLLOWS, LIKES, RETWEETS, SEEN
from simgraph.store.queries import query
from simgraph.store.writes import Statement

_PARTS: tuple[Statement, ...] = (
    *((f"write/{name}", None) for name in ("users", "posts", "contents", "authors", "replies", "receipts")),
    *(("write/link", link) for link in (RETWEETS, LIKES, FOLLOWS, SEEN)),
)


def bundled(statements: Mapping[Statement, list[Any]]) -> tuple[str, dict[str, Any]] | None:
    """A stand-in for log/append that also makes these writes, and its further parameters, if it can."""
    if not statements.keys() <= set(_PARTS):
        return None
    rows = {f"rows{place}": statements.get(part, ()) for place, part in enumerate(_PARTS)}
    return _text(), {**rows, "renews": False}


@cache
def _text() -> str:
    parts = (query(*part).replace("$rows", f"$rows{place}") for place, part in enumerate(_PARTS))
    return query("log/append").replace(
        "FINISH", "WITH state" + "".join(f" CALL () {{{part}}}" for part in parts)
    )
