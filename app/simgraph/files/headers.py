"""Recognition of what a table holds, and in which columns, from its header, its name and the user's hints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from simgraph.errors import InvalidInputError
from simgraph.files import escaping
from simgraph.files.hints import Hints
from simgraph.files.kinds import KINDS, Kind, kinds_named_by, names_an_undoing, plain
from simgraph.files.layout import Layout, Match, check_names, lay_out, match_columns

MAX_TITLE_ROWS = 50

_POSTS, _RETWEETS = KINDS["posts"], KINDS["retweets"]
_KNOWN_NAMES = {name for kind in KINDS.values() for names in kind.synonyms.values() for name in names.split()}


class NotATableError(InvalidInputError):
    """Input in which nothing looks like one of our tables."""


@dataclass(frozen=True)
class Recogniser:
    """The header reader for the table called `title`: a file's name without suffixes, or a sheet's."""

    title: str
    hints: Hints
    settled: Layout | None = None  # further columns may add fields to it, but change none

    def layout(self, names: Sequence[str]) -> Layout:
        """Return the layout of these columns, for formats that always name them."""
        layout = self._fit([*self.hints.ordered, *names[len(self.hints.ordered) :]][: len(names)])
        if layout is None:
            raise self.failure([names])
        check_names(layout.header, layout.used)
        return layout

    def find(self, rows: Sequence[Sequence[str]]) -> tuple[Layout, int] | None:
        """Find the layout of a grid that begins with these rows, and how many of them precede the data."""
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
        """Tell whether a column's name is a field's synonym, or was given with --columns."""
        return plain(name) in _KNOWN_NAMES or name in self.hints.renamed.values()

    def failure(self, rows: Sequence[Sequence[str]]) -> NotATableError:
        """Make the error that says why none of these rows is a header."""
        header = max(rows, key=lambda row: (sum(map(self.knows, row)), len(row)), default=())
        shown = repr(", ".join(header)[:200])
        named = max(kinds_named_by(self.title), key=lambda kind: bool(kind.link), default=None)
        if expected := self.hints.kind or named:
            columns = self.hints.ordered or header
            found = self._match(expected, columns)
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
        kind = self.settled.kind if self.settled else self._kind_of(header)
        return lay_out(kind, header, self._match(kind, header), bool(self.hints.kind)) if kind else None

    def _kind_of(self, header: Sequence[str]) -> Kind | None:
        if not self.hints.renamed and not any(map(self.knows, header)):
            return None
        names = [plain(name) for name in header]
        matches = {name: self._match(kind, header) for name, kind in KINDS.items()}
        fitting = [kind for name, kind in KINDS.items() if set(kind.required) <= set(matches[name])]
        kind = self.hints.kind or self._by_name(fitting) or self._by_header(fitting, matches, names)
        if _POSTS in fitting and self._lists_tweets(kind, matches, header):
            return _POSTS
        if self.hints.kind:
            return kind if kind in fitting else None
        if kind and kind.link and names_an_undoing(self.title):
            raise InvalidInputError(f"the name says that these are not {kind.name}. If they are, use --kind.")
        if kind and not kind.is_native(names) and kind not in kinds_named_by(self.title):
            _refuse_conflicting_columns(kind, matches[kind.name], header)
        return kind

    def _lists_tweets(self, guess: Kind | None, matches: Mapping[str, Match], header: Sequence[str]) -> bool:
        """Tell whether each row is a tweet, with an id of its own, whatever kind was guessed."""
        names, match, shares = [plain(name) for name in header], matches["posts"], matches["retweets"]
        names_originals = _names_originals(match, names)
        if guess is _RETWEETS and ("weight" in shares or ("user" in shares and len(match["author"]) > 1)):
            return False  # a tweet has no weight, and no user besides its author
        if guess and (self.hints.kind or guess.is_native(names)):
            return guess is _RETWEETS and names_originals and "post" not in self.hints.renamed
        marks = f"{_POSTS.signs['is_retweet']} {_POSTS.signs['reference_type']}".split()
        has_retweets = names_originals or not set(names).isdisjoint(marks)
        if not (has_retweets or {"text", "reply_to"} <= match.keys()) or plain(self.title) == "users":
            return False
        is_named = guess and guess.link and guess in kinds_named_by(self.title)
        if guess and is_named and not (guess is _RETWEETS and has_retweets):
            raise InvalidInputError(
                f"the name says {guess.name}, but the columns are those of tweets, where "
                f"{header[match['author'][0]]!r} is who wrote {header[match['post'][0]]!r}. "
                f"Say which it holds with --kind posts or --kind {guess.name}."
            )
        return True

    def _by_name(self, fitting: list[Kind]) -> Kind | None:
        if exact := [kind for kind in fitting if plain(kind.name) == plain(self.title)]:
            return exact[0]
        links = [kind for kind in kinds_named_by(self.title) if kind.link and kind in fitting]
        if len(links) > 1:
            both = " and ".join(kind.name for kind in links)
            raise InvalidInputError(f"the name speaks of {both}. Say which it holds with --kind.")
        return links[0] if links else None

    def _by_header(
        self, fitting: list[Kind], matches: Mapping[str, Match], names: Sequence[str]
    ) -> Kind | None:
        named, words = kinds_named_by(self.title), {*names, *map(plain, self.hints.renamed)}
        if "nodes" in self.title.lower():  # as Gephi calls its table of users
            named.append(KINDS["users"])
        told = [
            kind for kind in fitting if kind in named or words.intersection(kind.identifying_columns.split())
        ]
        filled = {kind.name: len(matches[kind.name].keys() & kind.synonyms) for kind in told}
        best = max(told, key=lambda kind: (filled[kind.name], kind in named), default=None)
        if best is _POSTS and best not in named and {*_RETWEETS.required, "author"} <= set(names):
            best = _RETWEETS  # a post has no user besides its author
        if best and best not in named and any(kind.link for kind in named):
            # Retweets between users must not pass as follows, nor likes that lack a time as users.
            return None if best.link or "post" in matches["retweets"] else best
        return best

    def _match(self, kind: Kind, header: Sequence[str]) -> Match:
        return match_columns(kind, header, self.hints.renamed, self.settled.fields if self.settled else {})


def _names_originals(posts: Match, names: Sequence[str]) -> bool:
    """Tell whether a column names what a row retweets.

    Without a text, `retweet_id` may be the row's own id.
    """
    if "retweet_of" in posts:
        return "text" in posts or names[posts["retweet_of"][0]] != "retweetid"
    return "referenced" in posts


def _refuse_conflicting_columns(kind: Kind, match: Match, header: Sequence[str]) -> None:
    if misplaced := [name for name in header if plain(name) in kind.conflicting_columns.split()]:
        own = ", ".join(header[columns[0]] for columns in match.values())
        raise NotATableError(
            f"the columns {own!r} suggest {kind.name}, but {', '.join(misplaced)[:200]!r} would not belong "
            "there. Say what it holds with --kind, and name any missing field with --columns FIELD=HEADER."
        )


def _is_surely_a_header(layout: Layout) -> bool:
    """Tell whether a row that fits as a header cannot be a title instead.

    A title can pass for a header of one column, and "From,2023,To,2024" for one of follows.
    """
    dated = any(name[:1].isdigit() for name in layout.header)
    return len(layout.fields) > 1 and (not dated or set(layout.kind.required) <= set(layout.header))


def _uncommented(rows: Sequence[Sequence[str]]) -> list[int]:
    return [i for i, row in enumerate(rows) if any(row) and not row[0].startswith(("#", "%"))]


def _all_numbers(cells: Sequence[str]) -> bool:
    return "".join(cells).replace(" ", "").isdecimal()
