"""Tells from a header, a name and the user's hints what a table holds, and in which columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from simgraph.errors import InvalidInputError
from simgraph.sources import escaping
from simgraph.sources.hints import Hints
from simgraph.sources.kinds import KINDS, Kind, kinds_named_by, lacks_direction, names_an_undoing, plain
from simgraph.sources.layout import Layout, lay_out

MAX_TITLE_ROWS = 50

_KNOWN_NAMES = {name for kind in KINDS.values() for names in kind.synonyms.values() for name in names.split()}


class NotATableError(InvalidInputError):
    """Nothing here looks like one of our tables."""


@dataclass(frozen=True)
class Recogniser:
    """Reads the header of the table called `title`: a file's name without suffixes, or a sheet's."""

    title: str
    hints: Hints

    def layout(self, names: Sequence[str]) -> Layout:
        """For formats that always name their columns."""
        layout = self._fit([*self.hints.ordered, *names[len(self.hints.ordered) :]][: len(names)])
        if layout is None:
            raise self.failure([names])
        return layout

    def find(self, rows: Sequence[Sequence[str]]) -> tuple[Layout, int] | None:
        """The layout of a grid that begins with these rows, and how many of them precede the data."""
        if self.hints.ordered:
            return self._without_header(rows, self.hints.ordered)
        fits = []
        for i, row in enumerate(rows):
            if layout := self._fit(row):
                if _is_surely_a_header(layout):
                    return layout, i + 1
                fits.append((layout, i + 1))
        if fits:
            return max(fits, key=lambda fit: len(fit[0].fields) > 1)
        if self.hints.kind and (data := _uncommented(rows)):
            first, required = [cell for cell in rows[data[0]] if cell], self.hints.kind.required
            if len(first) == len(required) and _all_numbers(first):
                return self._without_header(rows, required)
        return None

    def knows(self, name: str) -> bool:
        return plain(name) in _KNOWN_NAMES or name in self.hints.renamed.values()

    def failure(self, rows: Sequence[Sequence[str]]) -> NotATableError:
        """Why none of these rows is a header."""
        header = max(rows, key=lambda row: (sum(map(self.knows, row)), len(row)), default=())
        shown = repr(", ".join(header)[:200])
        if expected := self.hints.kind or next(iter(kinds_named_by(self.title)), None):
            columns = self.hints.ordered or header
            found = self._match(expected, columns, [plain(name) for name in columns])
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

    def _without_header(
        self, rows: Sequence[Sequence[str]], fields: Sequence[str]
    ) -> tuple[Layout, int] | None:
        data = [i for i in _uncommented(rows) if len(rows[i]) >= len(fields)]
        if 2 * len(data) <= len(_uncommented(rows)):
            return None
        first, rest = rows[data[0]], [cell for i in data[1:] for cell in rows[i]]
        layout = self._fit([*fields, *(f"column {i + 1}" for i in range(len(fields), len(first)))])
        is_header = sum(map(self.knows, first)) > 1 or (
            _all_numbers(rest) and not any(character.isdigit() for character in "".join(first))
        )
        # A short row above the first full one is bad data, unless a header shows it to be a title.
        return (layout, data[0] + 1 if is_header else _uncommented(rows)[0]) if layout else None

    def _fit(self, cells: Sequence[str]) -> Layout | None:
        header = escaping.header_names(cells)
        names = [plain(name) for name in header]
        matches = {name: self._match(kind, header, names) for name, kind in KINDS.items()}
        fitting = [kind for name, kind in KINDS.items() if set(kind.required) <= set(matches[name])]
        if self.hints.kind:
            kind = self.hints.kind if self.hints.kind in fitting else None
        else:
            kind = self._by_name(fitting) or self._by_header(fitting, matches, names)
        if kind and kind.link and not self.hints.kind and names_an_undoing(self.title):
            raise InvalidInputError(f"the name says that these are not {kind.name}. If they are, use --kind.")
        return lay_out(kind, header, matches[kind.name]) if kind else None

    def _by_name(self, fitting: list[Kind]) -> Kind | None:
        if exact := [kind for kind in fitting if plain(kind.name) == plain(self.title)]:
            return exact[0]
        links = [kind for kind in kinds_named_by(self.title) if kind.link and kind in fitting]
        if len(links) > 1:
            both = " and ".join(kind.name for kind in links)
            raise InvalidInputError(f"the name speaks of {both}. Say which it holds with --kind.")
        return links[0] if links else None

    def _by_header(
        self, fitting: list[Kind], matches: Mapping[str, Mapping[str, int]], names: Sequence[str]
    ) -> Kind | None:
        named, words = kinds_named_by(self.title), {*names, *map(plain, self.hints.renamed)}
        told = [kind for kind in fitting if kind in named or words.intersection(kind.telltales.split())]
        best = max(told, key=lambda kind: (len(matches[kind.name]), kind in named), default=None)
        if best and best not in named and any(kind.link for kind in named):
            # Retweets between users must not pass as follows, nor likes that lack a time as users.
            return None if best.link or "post" in matches["retweets"] else best
        return best

    def _match(self, kind: Kind, header: Sequence[str], names: Sequence[str]) -> dict[str, int]:
        """Each field takes the free column that bears its best name."""
        found: dict[str, int] = {}
        for field in sorted(kind.synonyms, key=lambda field: field not in self.hints.renamed):
            renamed = self.hints.renamed.get(field)
            wanted = [plain(renamed)] if renamed else kind.synonyms[field].split()
            free = [i for i, name in enumerate(names) if name in wanted and i not in found.values()]
            if free:
                found[field] = min(
                    free, key=lambda i: (wanted.index(names[i]), header[i] != (renamed or field))
                )
        ends = [
            header[found[end]] for end in ("follower", "followee") if end in found.keys() - self.hints.renamed
        ]
        if len(ends) == 2 and lacks_direction(*ends):
            del found["followee"]
        return found


def _is_surely_a_header(layout: Layout) -> bool:
    """A title can pass for a header of one column, and "From,2023,To,2024" for one of follows."""
    dated = any(name[:1].isdigit() for name in layout.header)
    return len(layout.fields) > 1 and (not dated or set(layout.kind.required) <= set(layout.header))


def _uncommented(rows: Sequence[Sequence[str]]) -> list[int]:
    return [i for i, row in enumerate(rows) if any(row) and not row[0].startswith(("#", "%"))]


def _all_numbers(cells: Sequence[str]) -> bool:
    return "".join(cells).replace(" ", "").isdecimal()
