"""The rows of one write transaction. Events and imported tables both become these."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from simgraph.network.events import (
    CLICKS,
    FLAGS_ON,
    FOLLOWS,
    LIKES,
    RETWEETS,
    SEEN,
    Event,
    Link,
    Subject,
    Trait,
)
from simgraph.network.text import hashtags_in, tombstone_of
from simgraph.store import views
from simgraph.store.database import Run
from simgraph.store.queries import query

# A file in `cypher/`, and the kind of link that it is for.
Statement = tuple[str, Link | str | None]
Statements = list[tuple[Statement, list[Any]]]  # each with its rows
_Pair = tuple[str, str]
_RESPONSES = {"reply_to": "REPLY_TO", "quote_of": "QUOTES"}
_USUAL: tuple[Statement, ...] = (
    *((f"write/{name}", None) for name in ("users", "posts", "contents", "authors", "receipts")),
    ("write/responses", "REPLY_TO"),
    *(("write/link", link) for link in (RETWEETS, LIKES, FOLLOWS, CLICKS)),
    ("views/add", None),
)


class Writes:
    """Changes folded by what they touch, so one statement of each kind has the effect of all in order."""

    def __init__(self) -> None:
        self.newest: int | None = None
        self.invalidates_prob = False
        self.traits: set[Trait] = set()
        self.receipts: dict[str, str] = {}  # idempotency keys, and the digests of their batches
        self._tombstones: list[str] = []
        self._users: dict[str, None] = {}
        self._profiles: dict[str, tuple[dict[str, Any], list[str]]] = defaultdict(lambda: ({}, []))
        self._posts: dict[str, tuple[int | None, int | None]] = {}
        self._awaited: dict[str, bool | None] = {}  # as write/posts takes it
        self._contents: dict[str, dict[str, Any]] = defaultdict(dict)
        self._authors: dict[str, tuple[str, bool]] = {}
        self._erased_users: set[str] = set()
        self._authors_after_erasure: dict[str, tuple[str, bool]] = {}
        self._responses: dict[str, dict[str, str]] = defaultdict(dict)  # by relationship
        self._links: dict[Link, dict[_Pair, int]] = defaultdict(dict)
        self._views: dict[str, dict[str, int]] = defaultdict(dict)  # user → post → time
        self._unlinks: dict[Link, set[_Pair]] = defaultdict(set)
        self._marked_deleted: list[tuple[str, str]] = []

    def add_event(self, event: Event) -> None:
        """Fold in what the event's row in the table of types says."""
        kind = event.kind
        if kind.link is SEEN:
            times, post = self._views[event.user or ""], event.post or ""
            times[post] = min(times.get(post, event.time), event.time)
        elif kind.link:
            (self._add_link if kind.action == "link" else self._add_undoing)(kind.link, event)
        elif kind.flag:
            self._add_flag(*event.subject, {kind.flag.name: True if kind.action == "flag" else None})
        elif kind.action == "publish":
            self._add_publication(event)
        elif kind.action == "describe":
            self._add_user(event._asdict())
        else:
            self._tombstones.append(tombstone_of(*event.subject))
            self._marked_deleted.append(event.subject)
            if event.user:
                self._erased_users.add(event.user)
        self.invalidates_prob |= event.invalidates_prob
        self.traits.update(event.traits())

    def confirm_erasure(self, user: str) -> None:
        """Make final the erasure of a user who has a tombstone already."""
        self._tombstones.append(tombstone_of("user", user))

    def add_rows(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Fold in rows of the users or the posts table."""
        for row in rows:
            (self._add_user if table == "users" else self._add_post)(row)

    def statements(self) -> Statements:
        """Return the statements that have rows, in the order in which they must run."""
        rows: dict[Statement, Iterable[Any]] = {
            ("write/users", None): self._users,
            ("write/posts", None): (
                (post, *times, self._awaited.get(post)) for post, times in self._posts.items()
            ),
            ("write/profiles", None): _flat(self._profiles),
            ("write/contents", None): self._contents.items(),
            ("write/authors", None): _flat(self._authors),
            **{("write/responses", kind): subjects.items() for kind, subjects in self._responses.items()},
            # Undoings go first: a link that is still listed was made after the last of them.
            **{("write/unlink", link): pairs for link, pairs in self._unlinks.items()},
            **{
                ("write/link", link): [(*pair, time, None) for pair, time in times.items()]
                for link, times in self._links.items()
            },
            ("views/add", None): views.rows_for(self._views),
            ("write/receipts", None): self.receipts.items(),
            ("write/tombstones", None): ((tombstone, None) for tombstone in self._tombstones),
            ("write/mark_deleted", None): self._marked_deleted,
            ("write/erased_readers", None): (tombstone_of("user", user) for user in self._erased_users),
        }
        # These go last, so that no post of an erased user is saved by being given to another.
        late_authors = ("write/authors", None), _flat(self._authors_after_erasure)
        return [
            (statement, listed) for statement, some in (*rows.items(), late_authors) if (listed := list(some))
        ]

    def _add_undoing(self, link: Link, event: Event) -> None:
        pair = event.user or "", event.other
        if self._links[link].pop(pair, None) is not None:
            self._users[pair[0]] = None  # the undone link would have created this user
        self._unlinks[link].add(pair)

    def _add_flag(self, subject: Subject, id_: str, properties: dict[str, Any]) -> None:
        if subject == "user":
            self._users[id_] = None
            self._profiles[id_][0].update(properties)
        else:
            self._date(id_, None, None)
            self._contents[id_].update(properties)

    def _add_publication(self, event: Event) -> None:
        if event.user:  # a mention may name no author
            self._users[event.user] = None
        self._awaited[event.other] = False
        fields = {"author": event.user, "published" if event.dated else "first_seen": event.time}
        fields["awaited"] = event.awaits_post
        tags = hashtags_in(event.text) if event.text else None
        self._add_post({**event._asdict(), **fields, "hashtags": tags, "given_hashtags": event.hashtags})

    def _add_link(self, link: Link, event: Event) -> None:
        user, target = event.user or "", event.other
        if link.to == "user":
            self._users[target] = None
        else:
            self._date(target, None, event.time if link.is_share else None)
        if link.is_share:
            self._awaited.setdefault(target, event.awaits_post or None)
        if event.author:
            self._users[event.author] = None
            self._authors.setdefault(target, (event.author, False))
        known = self._links[link].get((user, target), event.time)
        self._links[link][user, target] = (max if link.renews else min)(known, event.time)
        if link.is_share:
            self.newest = max(event.time, self.newest or event.time)

    def _add_user(self, row: Mapping[str, Any]) -> None:
        self._users[row["user"]] = None
        flags = _flags_in(row, "user")
        self.invalidates_prob |= any(value is not None for value in (*flags.values(), row["discoverable"]))
        properties = dict(row.get("properties") or ())
        properties |= _known(name=row["handle"], joined=row["joined"], trusted=row["trusted"], **flags)
        properties |= _known(interests=row["interests"])
        if row["discoverable"] is not None:
            properties["discoverable"] = None if row["discoverable"] else False
        if properties or row.get("hashtags"):
            known, hashtags = self._profiles[row["user"]]
            known.update(properties)
            hashtags.extend(row.get("hashtags") or ())

    def _add_post(self, row: Mapping[str, Any]) -> None:
        post = row["post"]
        if row.get("published") is not None:
            self._awaited[post] = False
        self._date(post, row.get("published"), row.get("first_seen"))
        if (time := row.get("published") or row.get("first_seen")) is not None:
            self.newest = max(time, self.newest or time)
        if content := _content_of(row):
            self._contents[post].update(content)
        if row.get("awaited"):
            self._awaited[post] = True
        if row["author"]:
            authors = self._authors_after_erasure if self._erased_users else self._authors
            if post not in authors or authors[post][0] not in self._erased_users:
                authors[post] = row["author"], True
        elif row.get("cited_author"):
            self._authors.setdefault(post, (row["cited_author"], False))
        for field, relationship in _RESPONSES.items():
            if row[field]:
                self._responses[relationship][post] = row[field]
                self._date(row[field], None, None)

    def _date(self, post: str, published: int | None, first_seen: int | None) -> None:
        if known := self._posts.get(post):
            published, first_seen = _earlier(known[0], published), _earlier(known[1], first_seen)
        self._posts[post] = published, first_seen


def write(run: Run, statements: Statements) -> None:
    """Run each statement with its rows, in order."""
    for (name, link), rows in statements:
        run(query(name, link), rows=rows, renews=isinstance(link, Link) and link.renews)


def _earlier(first: int | None, second: int | None) -> int | None:
    return second if first is None else first if second is None else min(first, second)


def _content_of(row: Mapping[str, Any]) -> dict[str, Any]:
    """Give the properties that a post's row sets. Only the `followers` visibility is stored."""
    fields = {name: row[name] for name in ("text", "lang", "group", "sensitive", "visibility")}
    content = _known(**fields, **_flags_in(row, "post"))
    if row["text"]:
        content["hashtags"] = row["hashtags"] or None
    if row["given_hashtags"] is not None:
        content["given_hashtags"] = list(row["given_hashtags"]) or None
    if row["visibility"] == "public":
        content["visibility"] = None
    if row["ungroup"]:
        content["group"] = None
    return content


def _flags_in(row: Mapping[str, Any], subject: Subject) -> dict[str, bool | None]:
    return {flag.name: row.get(flag.name) for flag in FLAGS_ON[subject]}


def _known(**values: Any) -> dict[str, Any]:
    """Drop the unknown values, and turn False and an empty list into None.

    A flag is stored only while it is true, and Cypher removes a property that is set to null.
    """
    known = {name: value for name, value in values.items() if value not in (None, "")}
    return {name: None if value is False or value in ([], ()) else value for name, value in known.items()}


def _flat(rows: Mapping[str, tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    return ((key, *rest) for key, rest in rows.items())


def bundled(statements: Statements) -> tuple[str, dict[str, Any]] | None:
    """Give one statement that appends to the log and makes these writes, with its rows, if they are usual.

    That halves the time of a small commit. It is always the same statement, with empty lists for what a
    commit lacks, so Neo4j plans it once.
    """
    if not (rows_of := dict(statements)).keys() <= set(_USUAL):
        return None
    rows = {f"rows{place}": rows_of.get(part, ()) for place, part in enumerate(_USUAL)}
    return _bundle(), {**rows, "renews": False}


@cache
def _bundle() -> str:
    parts = (query(*part, rows=f"$rows{place}") for place, part in enumerate(_USUAL))
    return query("log/append", writes="WITH state" + "".join(f" CALL () {{{part}}}" for part in parts))
