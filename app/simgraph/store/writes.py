"""The rows of one write transaction. Events and imported tables both become these."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from simgraph.network.events import LINK_MADE_BY, LINK_UNDONE_BY, Event, Trait, traits_of
from simgraph.network.links import FOLLOWS, SHARES, Link
from simgraph.network.text import hashtags_in, tombstone_of
from simgraph.store.database import Run
from simgraph.store.queries import query

# A file in `cypher/`, and the kind of link that it is for.
Statement = tuple[str, Link | None]
_Pair = tuple[str, str]


class Writes:
    """Folds changes by what they touch, so that one statement of each kind has the effect of all in order."""

    def __init__(self) -> None:
        self.newest: int | None = None
        self.unsettles = False  # whether PROB can change other than through a post's own shares
        self.traits: set[Trait] = set()
        self.receipts: dict[str, str] = {}  # idempotency keys, and the digests of their batches
        self._tombstones: list[str] = []
        self._users: dict[str, None] = {}
        self._profiles: dict[str, tuple[dict[str, Any], list[str]]] = defaultdict(lambda: ({}, []))
        self._posts: dict[str, tuple[int | None, int | None]] = {}
        self._awaited: dict[str, bool | None] = {}  # as write/posts takes it
        self._contents: dict[str, dict[str, Any]] = defaultdict(dict)
        self._authors: dict[str, tuple[str, bool]] = {}
        self._replies: dict[str, str] = {}
        self._links: dict[Link, dict[_Pair, int]] = defaultdict(dict)
        self._unlinks: dict[Link, set[_Pair]] = defaultdict(set)
        self._condemned: list[tuple[str, str]] = []

    def add_event(self, event: Event) -> None:
        kind, user, post = event.type, event.user or "", event.post or ""
        if link := LINK_MADE_BY.get(kind):
            self._add_linking(link, event)
        elif link := LINK_UNDONE_BY.get(kind):
            pair = user, event.target or post
            if self._links[link].pop(pair, None) is not None:
                self._users[user] = None  # whom that link would have made
            self._unlinks[link].add(pair)
        elif kind == "post":
            if user:  # a mention may name no author
                self._users[user] = None
            self._awaited[post] = False
            if event.reply_to:
                self._date(event.reply_to, None, None)
            fields = {"author": user, "published" if event.dated else "first_seen": event.time}
            tags = hashtags_in(event.text) if event.text else None
            self._add_post({**event._asdict(), **fields, "hashtags": tags})
        elif kind in ("hide", "unhide"):
            self._date(post, None, None)
            self._contents[post]["hidden"] = kind == "hide" or None
        elif kind in ("opt_out", "opt_in"):
            self._users[user] = None
            self._profiles[user][0]["opted_out"] = kind == "opt_out" or None
        elif kind == "user":
            self._add_user(event._asdict())
        elif kind == "delete_user":
            self._condemn("user", user)
        elif kind == "delete_post":
            self._condemn("post", post)
        self.unsettles |= kind not in SETTLED_BY_POST
        self.traits.update(traits_of(event))

    def add_rows(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Rows of the users or the posts table."""
        for row in rows:
            (self._add_user if table == "users" else self._add_post)(row)
            self.unsettles |= bool(row.get("opted_out"))

    def statements(self) -> dict[Statement, list[Any]]:
        """Those that have rows, in the order in which they must run."""
        rows: dict[Statement, Iterable[Any]] = {
            ("write/users", None): self._users,
            ("write/posts", None): (
                (post, *times, self._awaited.get(post)) for post, times in self._posts.items()
            ),
            ("write/profiles", None): _flat(self._profiles),
            ("write/contents", None): self._contents.items(),
            ("write/authors", None): _flat(self._authors),
            ("write/replies", None): self._replies.items(),
            # Undoings go first: a link that is still listed was made after the last of them.
            **{("write/unlink", link): pairs for link, pairs in self._unlinks.items()},
            **{
                ("write/link", link): [(*pair, time, None) for pair, time in times.items()]
                for link, times in self._links.items()
            },
            ("write/receipts", None): self.receipts.items(),
            ("write/tombstones", None): ((tombstone, None) for tombstone in self._tombstones),
            ("write/condemn", None): self._condemned,
        }
        return {statement: listed for statement, some in rows.items() if (listed := list(some))}

    def _add_linking(self, link: Link, event: Event) -> None:
        user, target = event.user or "", event.target or event.post or ""
        if link.to == "user":
            self._users[target] = None
        else:
            self._date(target, None, event.time if link in SHARES else None)
        if link in SHARES:
            self._awaited.setdefault(target, event.awaits_post or None)
        if event.author:
            self._users[event.author] = None
            self._authors.setdefault(target, (event.author, False))
        known = self._links[link].get((user, target), event.time)
        self._links[link][user, target] = (max if link.renews else min)(known, event.time)
        if link in SHARES:
            self.newest = max(event.time, self.newest or event.time)

    def _add_user(self, row: Mapping[str, Any]) -> None:
        self._users[row["user"]] = None
        properties = dict(row.get("properties") or ()) | _known(
            name=row["handle"], opted_out=row.get("opted_out")
        )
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
        if content := _known(
            text=row["text"], lang=row["lang"], group=row["group"], hidden=row.get("hidden")
        ):
            self._contents[post].update(
                content, **({"hashtags": row["hashtags"] or None} if row["text"] else {})
            )
        if row.get("awaited"):
            self._awaited[post] = True
        if row["author"]:
            self._authors[post] = row["author"], True
        elif row.get("cited_author"):
            self._authors.setdefault(post, (row["cited_author"], False))
        if row["reply_to"]:
            self._replies[post] = row["reply_to"]
            self._date(row["reply_to"], None, None)

    def _date(self, post: str, published: int | None, first_seen: int | None) -> None:
        if known := self._posts.get(post):
            published, first_seen = _earlier(known[0], published), _earlier(known[1], first_seen)
        self._posts[post] = published, first_seen

    def _condemn(self, kind: Literal["user", "post"], id_: str) -> None:
        self._tombstones.append(tombstone_of(kind, id_))
        self._condemned.append((kind, id_))


# These leave PROB alone, or `propagate` notices them by comparing each post with what it last solved.
SETTLED_BY_POST = {"post", "user", "hide", "unhide", "dismiss"} | {
    kind for link in (*SHARES, FOLLOWS) for kind in (link.event, link.undo_event)
}


def write(run: Run, statements: Mapping[Statement, list[Any]]) -> None:
    for (name, link), rows in statements.items():
        run(query(name, link), rows=rows, renews=bool(link and link.renews))


def _earlier(first: int | None, second: int | None) -> int | None:
    return second if first is None else first if second is None else min(first, second)


def _known(**values: Any) -> dict[str, Any]:
    """A flag is stored only while it is true, and Cypher removes a property that is set to null."""
    return {name: value or None for name, value in values.items() if value not in (None, "")}


def _flat(rows: Mapping[str, tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    return ((key, *rest) for key, rest in rows.items())
