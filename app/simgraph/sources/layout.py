"""What each column of a recognised table means."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from simgraph.errors import InvalidInputError
from simgraph.network.text import MAX_ID_LENGTH
from simgraph.sources import escaping
from simgraph.sources.kinds import Kind, plain

MAX_COLUMNS = 2_000

_RESERVED_PROPERTIES = {
    "",
    "id",
    "name",
    "hashtags",
    "opted_out",
    "bubble",
    "user",
    "handle",
    escaping.MARKER,
}
_EVENT_COLUMNS = {"type", "event", "eventtype", "action", "kind", "interaction", "interactiontype"}
# Neo4j's importer reads round and curly brackets in a header as its own syntax.
_SQUARE_BRACKETS = str.maketrans("(){}", "[][]")


@dataclass(frozen=True)
class Layout:
    """The meaning of each column, by position."""

    kind: Kind
    header: Sequence[str]
    fields: Mapping[str, int]
    properties: Mapping[str, int]
    marker: int | None  # see `escaping`
    event: int | None  # a column that may say "like" on one row and "unfollow" on the next

    @property
    def used(self) -> list[int]:
        extras = {self.marker, self.event}
        return sorted(i for i in {*self.fields.values(), *self.properties.values(), *extras} if i is not None)

    @property
    def ignored(self) -> list[str]:
        read = {*self.fields.values(), *self.properties.values(), self.marker}
        return [name for i, name in enumerate(self.header) if name and i not in read]


def lay_out(kind: Kind, header: Sequence[str], fields: Mapping[str, int]) -> Layout:
    if len(header) > MAX_COLUMNS:
        raise InvalidInputError(f"it has over {MAX_COLUMNS:,} columns. Keep those that you need.")
    marker = header.index(escaping.MARKER) if escaping.MARKER in header else None
    others = [i for i, name in enumerate(header) if name and i != marker and i not in fields.values()]
    kept = others if kind.name == "users" else []
    _check_names([header[i] for i in (*fields.values(), *kept)], header)
    properties = dict(zip(property_names([header[i] for i in kept]), kept, strict=True))
    event = next((i for i in others if not kept and plain(header[i]) in _EVENT_COLUMNS), None)
    return Layout(kind, header, fields, properties, marker, event)


def property_names(columns: Sequence[str]) -> list[str]:
    """Each column's own name, unless Neo4j cannot take it or it already means something on a user."""
    names, taken = [], set(columns)
    for column in columns:
        name = re.sub(r"[\s\x00-\x1f]+", " ", column).strip().translate(_SQUARE_BRACKETS)
        while name in _RESERVED_PROPERTIES or (name != column and name in taken):
            name = f"profile_{name}"
        names.append(name)
        taken.add(name)
    return names


def _check_names(used: Sequence[str], header: Sequence[str]) -> None:
    counts = Counter(header)
    for name in used:
        if counts[name] > 1:
            raise InvalidInputError(f"two columns are called {name!r}. Rename or remove one.")
        if len(name) > MAX_ID_LENGTH:
            raise InvalidInputError(
                f"the name {name[:40]!r}... is over {MAX_ID_LENGTH} characters. Shorten it."
            )
