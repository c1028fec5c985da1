"""Tells from a header, a name and the user's hints what a table holds, and in which columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from simgraph.errors import InvalidInputError
from simgraph.sources import escaping
from simgraph.sources.kinds import KINDS, Kind, kinds_named_by, plain

Columns = str | Sequence[str] | Mapping[str, str]

MAX_COLUMNS = 2_000
MAX_TITLE_ROWS = 50

_FIELDS = {name for kind in KINDS.values() for name in kind.synonyms}
_KNOWN_NAMES = {name for kind in KINDS.values() for names in kind.synonyms.values() for name in names.split()}
_RESERVED_PROPERTIES = {"id", "name", "hashtags", "opted_out", "user", "handle", escaping.MARKER}
_EVENT_COLUMNS = {"type", "event", "eventtype", "action", "kind", "interaction", "interactiontype"}


class NotATableError(InvalidInputError):
    """Nothing here looks like one of our tables."""


@dataclass(frozen=True)
class Hints:
    """What the user said with --kind and --columns."""

    kind: Kind | None = None
    renamed: Mapping[str, str] = field(default_factory=dict)  # field -> its name in the header
    ordered: Sequence[str] = ()  # the fields of a table with no header

    @classmethod
    def of(cls, kind: str | None, columns: Columns | None) -> "Hints":
        if kind is not None and kind not in KINDS:
            raise InvalidInputError(f"{kind!r} is not a kind of table. Choose from {', '.join(KINDS)}.")
        if isinstance(columns, Mapping):
            columns = [f"{name}={column}" for name, column in columns.items()]
        items = columns.split(",") if isinstance(columns, str) else columns or ()
        parts = [[part.strip() for part in item.split("=", 1)] for item in items]
        renamed = {part[0]: part[1] for part in parts if len(part) == 2}
        ordered = [part[0] for part in parts if len(part) == 1]
        if renamed and ordered:
            raise InvalidInputError("--columns takes either FIELD=HEADER pairs or fields in order, not both.")
        if unknown := sorted({*renamed, *ordered} - _FIELDS - {"", "-"}):
            raise InvalidInputError(
                f"--columns: {unknown[0]!r} is not a field. Choose from {', '.join(sorted(_FIELDS))}, "
                "or write - to skip a column."
            )
        return cls(KINDS[kind] if kind else None, renamed, ordered)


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


def property_name(column: str, taken: Collection[str]) -> str:
    """The column's own name, unless that already means something on a user."""
    name = column
    while name in _RESERVED_PROPERTIES or (name != column and name in taken):
        name = f"profile_{name}"
    return name


@dataclass(frozen=True)
class Recogniser:
    """Reads the header of the table called `title`: a file's name without suffixes, or a sheet's."""

    title: str
    hints: Hints

    def layout(self, names: Sequence[str]) -> Layout:
        """For formats that always name their columns."""
        layout = self._fit(self._in_order(names) if self.hints.ordered else names)
        if layout is None:
            raise self.failure([names])
        return layout

    def find(self, rows: Sequence[Sequence[str]]) -> tuple[Layout, int] | None:
        """The layout of a grid that begins with these rows, and how many of them precede the data."""
        if self.hints.ordered:
            return self._without_header(rows, self.hints.ordered)
        fits = [(layout, i + 1) for i, row in enumerate(rows) if (layout := self._fit(row))]
        if fits:  # a title can pass for a header of one column
            return max(fits, key=lambda fit: len(fit[0].fields) > 1)
        if self.hints.kind and (data := _uncommented(rows)):
            first, required = [cell for cell in rows[data[0]] if cell], self.hints.kind.required
            if len(first) == len(required) and _all_numbers(first):
                return self._without_header(rows, required)
        return None

    def failure(self, rows: Sequence[Sequence[str]]) -> NotATableError:
        """Why none of these rows is a header."""
        header = max(rows, key=lambda row: (sum(plain(c) in _KNOWN_NAMES for c in row), len(row)), default=())
        shown = repr(", ".join(header)[:200])
        if expected := self.hints.kind or next(iter(kinds_named_by(self.title)), None):
            found = self._match(expected, self.hints.ordered or header)
            if missing := [name for name in expected.required if name not in found]:
                return NotATableError(
                    f"a table of {expected.name} needs the columns {', '.join(expected.required)}, and "
                    f"{shown} has no {missing[0]}. Name it with --columns {missing[0]}=HEADER or, if there "
                    f"is no header, give the order with --columns {','.join(expected.required)}."
                )
        return NotATableError(
            f"cannot tell what the columns {shown} hold. Use a header such as follower,followee or "
            "user,post,time or post,author,time or user,handle, or say it with --kind and --columns."
        )

    def _in_order(self, names: Sequence[str]) -> list[str]:
        return [*self.hints.ordered, *names[len(self.hints.ordered) :]][: len(names)]

    def _without_header(
        self, rows: Sequence[Sequence[str]], fields: Sequence[str]
    ) -> tuple[Layout, int] | None:
        data = [i for i in _uncommented(rows) if len(rows[i]) >= len(fields)]
        if not data:
            return None
        first, rest = rows[data[0]], [cell for i in data[1:] for cell in rows[i]]
        layout = self._fit([*fields, *(f"column {i + 1}" for i in range(len(fields), len(first)))])
        is_header = sum(plain(cell) in _KNOWN_NAMES for cell in first) > 1 or (
            _all_numbers(rest) and not any(character.isdigit() for character in "".join(first))
        )
        # A short row above the first full one is bad data, unless a header shows it to be a title.
        return (layout, data[0] + 1 if is_header else _uncommented(rows)[0]) if layout else None

    def _fit(self, cells: Sequence[str]) -> Layout | None:
        header = escaping.header_names(cells)
        matches = {name: self._match(kind, header) for name, kind in KINDS.items()}
        fitting = [kind for name, kind in KINDS.items() if set(kind.required) <= set(matches[name])]
        kind = self._choose(fitting, matches, {*map(plain, [*header, *self.hints.renamed])})
        return _lay_out(kind, header, matches[kind.name]) if kind else None

    def _choose(
        self, fitting: list[Kind], matches: Mapping[str, Mapping[str, int]], names: set[str]
    ) -> Kind | None:
        if self.hints.kind:
            return self.hints.kind if self.hints.kind in fitting else None
        named = kinds_named_by(self.title)
        if exact := [kind for kind in fitting if plain(kind.name) == plain(self.title)]:
            return exact[0]
        named_links = [kind for kind in fitting if kind in named and kind.link]
        if len(named_links) > 1:
            both = " and ".join(kind.name for kind in named_links)
            raise InvalidInputError(f"the name speaks of {both}. Say which it holds with --kind.")
        if named_links:
            return named_links[0]
        told = [kind for kind in fitting if kind in named or names.intersection(kind.telltales.split())]
        best = max(told, key=lambda kind: (len(matches[kind.name]), kind in named), default=None)
        # Neither retweets that lack a time nor blocks under the wrong header may pass as something else.
        overruled = best and best not in named and any(kind.link for kind in named)
        return None if overruled and best and (best.link or "post" in matches["retweets"]) else best

    def _match(self, kind: Kind, header: Sequence[str]) -> dict[str, int]:
        """Each field takes the free column that bears its best name."""
        names = [plain(name) for name in header]
        found: dict[str, int] = {}
        for name in sorted(kind.synonyms, key=lambda name: name not in self.hints.renamed):
            renamed = self.hints.renamed.get(name)
            wanted = [plain(renamed)] if renamed else kind.synonyms[name].split()
            free = [i for i, column in enumerate(names) if column in wanted and i not in found.values()]
            if free:
                found[name] = min(
                    free, key=lambda i: (wanted.index(names[i]), header[i] != (renamed or name))
                )
        return found


def _lay_out(kind: Kind, header: Sequence[str], fields: Mapping[str, int]) -> Layout:
    if len(header) > MAX_COLUMNS:
        raise InvalidInputError(f"it has over {MAX_COLUMNS:,} columns. Keep those that you need.")
    marker = header.index(escaping.MARKER) if escaping.MARKER in header else None
    others = [i for i, name in enumerate(header) if name and i != marker and i not in fields.values()]
    kept = others if kind.name == "users" else []
    for i in (*fields.values(), *kept):
        if header.count(header[i]) > 1:
            raise InvalidInputError(f"two columns are called {header[i]!r}. Rename or remove one.")
    event = next((i for i in others if kind.name != "users" and plain(header[i]) in _EVENT_COLUMNS), None)
    return Layout(kind, header, fields, {property_name(header[i], header): i for i in kept}, marker, event)


def _uncommented(rows: Sequence[Sequence[str]]) -> list[int]:
    return [i for i, row in enumerate(rows) if any(row) and not row[0].startswith(("#", "%"))]


def _all_numbers(cells: Sequence[str]) -> bool:
    return "".join(cells).replace(" ", "").isdecimal()
