"""Part of the database, told as the events that bring an engine in line with it.

They say what stands now. That may be ahead of the log, whose later events then change nothing.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from simgraph.network.events import ENGAGEMENTS, FLAGS_ON, LINKS, SEEN, SHARES, Event, Link, Subject
from simgraph.network.network import UNDATED
from simgraph.network.tables import SCHEMAS
from simgraph.store.database import Database
from simgraph.store.loading import flag_names
from simgraph.store.queries import query

_NO_TIME: Any = UNDATED
_ACTS = {link.relationship: link for link in (*SHARES, *ENGAGEMENTS)}


class Part(NamedTuple):
    """Some users, posts and links. A link is [user, target, time], and both its ends are named too."""

    users: Collection[str] = ()
    posts: Collection[str] = ()
    links: Mapping[str, Sequence[Sequence[Any]]] = {}  # by table


class Restated(NamedTuple):
    events: list[Event]
    labels: list[tuple[str, int, int]]  # post, story and topic
    outdated: set[str]  # who acted on a post that was old until its publication came


def restated(database: Database, part: Part, horizon: float) -> Restated:
    """Read what stands of a part. What was erased or undone meanwhile is left out."""
    users, _ = _rows(database, "user", part.users)
    posts, nodes = _rows(database, "post", part.posts)
    standing = {"user": {row["user"] for row in users}, "post": {row["post"] for row in posts}}
    links: list[Event] = []
    for link in LINKS:
        rows = [row for row in part.links.get(link.table, ()) if row[0] in standing["user"]]
        if (rows := [row for row in rows if row[1] in standing[link.to]]) and link is not SEEN:
            rows = database.run(query("restate/links", link), rows=rows)[0]["rows"]
        links += (_link_event(link, *row) for row in rows)
    # What restricts goes first, so that nothing is shown between two events that the next would bar.
    events = [event for row in users for event in _user_events(row)]
    events += (event for event in links if event.restricts)
    events += (event for row in posts for event in _post_events(row, horizon))
    events += (event for event in links if not event.restricts)
    if not nodes:
        return Restated(events, [], set())
    renewed = database.one("restate/renewed", nodes=nodes, horizon=horizon)["rows"]
    events += (_link_event(_ACTS[name], *row) for name, *row in renewed if name in _ACTS)
    labels = database.one("topics/of_posts", nodes=nodes)["rows"]
    return Restated(events, labels, {user for _, user, *_ in renewed})


def _rows(
    database: Database, subject: Subject, ids: Collection[str]
) -> tuple[list[dict[str, Any]], list[int]]:
    if not ids:
        return [], []
    nodes = database.run(query("restate/nodes", label=subject.title()), ids=list(ids))[0]["nodes"]
    rows = database.one(f"export/{subject}s", nodes=nodes, flags=flag_names(subject))["rows"]
    named = [dict(zip(SCHEMAS[f"{subject}s"].names, row, strict=True)) for row in rows]
    return [row for row in named if row[subject] is not None], nodes


def _user_events(row: dict[str, Any]) -> Iterator[Event]:
    yield Event(
        *("user", 0, row["user"]),
        handle=row["handle"] or row["user"],
        joined=row["joined"],
        trusted=bool(row["trusted"]),
        discoverable=row["discoverable"] is not False,
        interests=row["interests"] or (),
    )
    for flag in FLAGS_ON["user"]:
        yield Event(flag.event if row[flag.name] else flag.undo_event, 0, row["user"])


def _post_events(row: dict[str, Any], horizon: float) -> Iterator[Event]:
    for flag in FLAGS_ON["post"]:
        yield Event(flag.event if row[flag.name] else flag.undo_event, 0, post=row["post"])
    at = next((time for time in (row["published"], row["first_seen"]) if time is not None), None)
    is_old = at is not None and at <= horizon
    yield Event(
        *("post", _NO_TIME if at is None else at, row["author"], row["post"]),
        dated=row["published"] is not None,
        awaits_post=bool(row["awaited"]),
        text=row["text"],
        hashtags=row["given_hashtags"] or (),
        lang=row["lang"],
        reply_to=None if is_old else row["reply_to"],
        quote_of=None if is_old else row["quote_of"],
        sensitive=bool(row["sensitive"]),
        visibility=row["visibility"] or "public",
        group=row["group"],
        ungroup=row["group"] is None,
    )


def _link_event(link: Link, user: str, target: str, time: int | None) -> Event:
    event = Event(link.event, _NO_TIME if time is None else time, user)
    return event._replace(target=target) if link.to == "user" else event._replace(post=target)
