"""The columns that hold each field of a kind of table, and the meaning of the other columns."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from simgraph.errors import InvalidInputError
from simgraph.files import escaping
from simgraph.files.kinds import LIST_FIELDS, Kind, lacks_direction, plain
from simgraph.network.events import FLAGS_ON
from simgraph.network.text import MAX_ID_LENGTH

Match = dict[str, list[int]]  # for each field, its column and then its rivals, which are as well named


def match_columns(
    kind: Kind, header: Sequence[str], renamed: Mapping[str, str], settled: Mapping[str, int]
) -> Match:
    """Give each field the free column that bears its best name, or the one that is `settled` for it."""
    names = [plain(name) for name in header]
    native, synonyms = kind.is_native(names), kind.fields
    taken = dict(settled)
    ranks: dict[str, dict[int, int]] = {}
    for field in sorted(synonyms, key=lambda field: field not in renamed):
        exact = renamed.get(field) or (field if native and plain(field) in names else None)
        ranks[field] = _ranks(plain(exact) if exact else synonyms[field], names)
        free = [i for i in ranks[field] if i not in taken.values()]
        if free and field not in taken:
            taken[field] = next((i for i in free if header[i] == exact), free[0])
        if exact and field in taken:
            ranks[field] = {i: 0 for i in free if header[i] == header[taken[field]]}
    ends = [header[taken[end]] for end in ("follower", "followee") if end in taken.keys() - renamed]
    if len(ends) == 2 and lacks_direction(*ends):
        del taken["followee"]
    return {field: [i, *_rivals(i, ranks[field], taken)] for field, i in taken.items()}


def _ranks(synonyms: str, names: Sequence[str]) -> dict[int, int]:
    """Rank the columns that bear one of these names, best first."""
    present = set(names).intersection(synonyms.split())
    ranks: dict[int, int] = {}
    for rank, equals in enumerate(synonyms.split("|")):
        for name in filter(present.__contains__, equals.split()):
            # Beside `user_id`, `user` is a handle. Beside `id_str`, `id` may be rounded.
            if present.isdisjoint((f"{name}id", f"{name}str", f"{name}idstr")):
                ranks |= {i: rank for i, other in enumerate(names) if other == name and i not in ranks}
    return ranks


def _rivals(chosen: int, ranks: Mapping[int, int], taken: Mapping[str, int]) -> list[int]:
    return [i for i, rank in ranks.items() if rank <= ranks.get(chosen, rank) and i not in taken.values()]


MAX_COLUMNS = 2_000

_RESERVED_PROPERTIES = {
    "",
    "id",
    "name",
    "hashtags",
    *(flag.name for flag in FLAGS_ON["user"]),
    "bubble",
    "user",
    "handle",
    "joined",
    "trusted",
    "discoverable",
    "interests",
    escaping.MARKER,
}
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
    rivals: Mapping[str, Sequence[int]]  # other columns that could be a field
    signs: Mapping[str, Sequence[int]]  # see `Kind.signs`
    native: bool  # see `Kind.is_native`
    told: bool  # the user gave the kind

    @property
    def used(self) -> list[int]:
        """The positions of the columns that a reader must load."""
        return sorted({*self._read, *self.signs.get("event", ())})

    @property
    def ignored(self) -> list[str]:
        """The names of the columns that the import takes nothing from."""
        read = self._read
        return [name for i, name in enumerate(self.header) if name and i not in read]

    @property
    def _read(self) -> set[int]:
        rivals = [i for columns in self.rivals.values() for i in columns]
        signs = [i for sign, columns in self.signs.items() if sign != "event" for i in columns]
        marker = () if self.marker is None else (self.marker,)
        return {*self.fields.values(), *self.properties.values(), *rivals, *signs, *marker}

    @property
    def single_valued(self) -> list[int]:
        """The positions of the fields that cannot hold a list."""
        return [i for field, i in self.fields.items() if field not in LIST_FIELDS]

    def name_of(self, field: str) -> str:
        """Return the name that a field has in the header."""
        return self.header[self.fields[field]]


def lay_out(kind: Kind, header: Sequence[str], match: Match, told: bool) -> Layout:
    """Build a layout from the matched fields, and find the properties and signs among the other columns."""
    if len(header) > MAX_COLUMNS:
        raise InvalidInputError(f"it has over {MAX_COLUMNS:,} columns. Keep those that you need.")
    names, fields = [plain(name) for name in header], {field: found[0] for field, found in match.items()}
    marker = header.index(escaping.MARKER) if escaping.MARKER in header else None
    others = [i for i, name in enumerate(header) if name and i != marker and i not in fields.values()]
    kept = others if kind.name == "users" else []
    check_names(header, kept)
    properties = dict(zip(property_names([header[i] for i in kept]), kept, strict=True))
    rivals = {field: found[1:] for field, found in match.items()}
    wanted = dict(kind.signs)
    if "time" in fields and "date" in names:
        wanted |= {"date": "date", "zone": "timezone"}
    columns = {sign: [i for i in others if names[i] in words.split()] for sign, words in wanted.items()}
    signs = {sign: found for sign, found in columns.items() if found}
    return Layout(kind, header, fields, properties, marker, rivals, signs, kind.is_native(names), told)


def property_names(columns: Sequence[str]) -> list[str]:
    """Name the user property that each column becomes.

    It keeps the column's name, unless Neo4j cannot take that or it already means something on a user.
    """
    names, taken = [], set(columns)
    for column in columns:
        name = re.sub(r"[\s\x00-\x1f]+", " ", column).strip().translate(_SQUARE_BRACKETS)
        while name in _RESERVED_PROPERTIES or (name != column and name in taken):
            name = f"profile_{name}"
        names.append(name)
        taken.add(name)
    return names


def check_names(header: Sequence[str], columns: Iterable[int]) -> None:
    """Refuse these columns if their names cannot serve as keys."""
    counts = Counter(header)
    for name in (header[i] for i in columns):
        if counts[name] > 1:
            raise InvalidInputError(f"two columns are called {name!r}. Rename or remove one.")
        if len(name) > MAX_ID_LENGTH:
            raise InvalidInputError(
                f"the name {name[:40]!r}... is over {MAX_ID_LENGTH} characters. Shorten it."
            )
