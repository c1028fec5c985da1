"""Bluesky's Jetstream messages, in both wire versions, from a capture or from the socket."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from simgraph.files.platforms.entries import (
    Document,
    Entry,
    Withholding,
    hashtags_beside,
    id_of,
    mention,
    seconds_of,
    text_with,
)
from simgraph.network.events import BLOCKS, FOLLOWS, LIKES, RETWEETS, Event, Keyed, Link
from simgraph.network.text import primary_language

POSTS, OPT_OUT = "app.bsky.feed.post", "app.bsky.actor.contentVisibilityDeclaration"
LIKE, REPOST = "app.bsky.feed.like", "app.bsky.feed.repost"
FOLLOW, BLOCK = "app.bsky.graph.follow", "app.bsky.graph.block"
LINK_IN = {LIKE: LIKES, REPOST: RETWEETS, FOLLOW: FOLLOWS, BLOCK: BLOCKS}
COLLECTIONS = (POSTS, *LINK_IN, OPT_OUT)
MICROS = 1_000_000  # in a second

_DID = r"did:[a-z]+:[\w.:%-]{1,256}"
DID = re.compile(_DID, re.ASCII)
POST_URI = re.compile(rf"at://({_DID})/app\.bsky\.feed\.post/([\w.:~-]{{1,200}})", re.ASCII)

_TID = re.compile("[2-7a-j][2-7a-z]{12}")
_TID_DIGITS = str.maketrans("234567abcdefghijklmnopqrstuvwxyz", "0123456789abcdefghijklmnopqrstuv")
ADULT_LABELS = {"porn", "sexual", "nudity", "graphic-media", "gore"}
_HIDING_LABELS = {"!hide", "!takedown", "!suspend", "spam"}
_ACCOUNT_REASONS = "takendown", "deactivated", "inactive"
_TAKEN_DOWN = {"takendown", "suspended"}
_STILL_PRESENT = {"desynchronized", "throttled"}  # these speak of a relay, not of the account


class Message(NamedTuple):
    """A Jetstream message, in the same form for both wire versions."""

    kind: str  # commit, identity, account, or one that says nothing of the network
    did: str
    micros: int  # when the server saw it
    seq: int | None  # only in v2
    body: Document


def creation(did: str, collection: str, key: str, micros: int, record: Document) -> Message:
    """Make the message that would have brought a record."""
    commit = {"operation": "create", "collection": collection, "rkey": key, "record": record}
    return Message("commit", did, micros, None, commit)


def message_in(document: Document) -> Message | None:
    """Parse a message, or return None for a notice about the stream itself."""
    if "time_us" in document:
        kind = document["kind"]
        return Message(kind, document["did"], int(document["time_us"]), None, document[kind])
    payload = document.get("payload", document)
    kind = payload["$type"].rpartition("#")[2]
    if kind in ("info", "error"):
        return None
    micros = round(datetime.fromisoformat(payload["time"]).timestamp() * 1e6)
    return Message(kind, payload["did"], micros, int(payload["seq"]), payload.get(kind, payload))


@dataclass(frozen=True)
class Translator:
    """A translator of Jetstream messages into entries.

    Of a post's languages it takes one of `languages`, if it can. Replies are hidden unless they are
    allowed.
    """

    languages: frozenset[str] = frozenset()
    replies: bool = False

    def read(self, document: Document) -> Iterator[Entry]:
        """Translate one JSON document."""
        if message := message_in(document):
            yield from self.entries(message)

    def entries(self, message: Message) -> Iterator[Entry]:
        """Translate one parsed message."""
        user, time, body = _did(message.did), message.micros // MICROS, message.body
        if message.kind == "commit":
            yield from self._commit(user, time, body)
        elif message.kind == "identity" and body.get("handle") not in (None, "handle.invalid"):
            yield Event("user", time, user, handle=id_of(body["handle"]))
        elif message.kind == "account" and body.get("status") == "deleted" and not body["active"]:
            yield Event("delete_user", time, user)
        elif message.kind == "account" and body.get("status") not in _STILL_PRESENT:
            reason = "takendown" if body.get("status") in _TAKEN_DOWN else "deactivated"
            yield Withholding(user, time, _ACCOUNT_REASONS, None if body["active"] else reason)

    def _commit(self, user: str, time: int, commit: Document) -> Iterator[Entry]:
        collection, key = commit["collection"], id_of(commit["rkey"])
        record = None if commit["operation"] == "delete" else commit["record"]
        if link := LINK_IN.get(collection):
            yield from _link(link, user, time, _number_of(key), record)
        elif collection == POSTS:
            post = _post_uri(f"at://{user}/{POSTS}/{key}")
            if record is None:
                yield Event("delete_post", time, post=post)
            else:
                yield from self._post(user, created_at(record, time), post, record)
        elif collection == OPT_OUT and key == "self":
            yield Withholding(user, time, ("declared",), "declared" if declines(record) else None)

    def _post(self, user: str, time: int, post: str, record: Document) -> Iterator[Event]:
        parent = _post_uri(record["reply"]["parent"]["uri"]) if record.get("reply") else None
        labels = {label["val"] for label in (record.get("labels") or {}).get("values", ())}
        if (parent and not self.replies) or labels & _HIDING_LABELS:
            yield Event("hide", time, post=post)
        tags = [id_of(tag) for tag in record.get("langs") or () if tag]
        language = next((tag for tag in (*filter(self.wants, tags), *tags)), None)
        text = _text_of(record)
        yield Event(
            "post",
            time,
            user,
            post,
            lang=language,
            reply_to=parent,
            quote_of=_quoted_in(record),
            text=text,
            hashtags=hashtags_beside(text, _tags_of(record)),
            sensitive=True if labels & ADULT_LABELS else None,
        )

    def wants(self, language: str | None) -> bool:
        """Tell whether a language is among `languages`. With none chosen, every language is."""
        return not self.languages or primary_language(language or "") in self.languages


def declines(declaration: Document | None) -> bool:
    """Tell whether an account's declaration opts it out of recommendations."""
    return declaration is not None and declaration.get("hideFromAlgorithmicRecommendations") is True


def _link(link: Link, user: str, time: int, key: int, record: Document | None) -> Iterator[Entry]:
    if record is None:
        yield Keyed(Event(link.undo_event or "", time, user), key)
    elif link.to == "user":
        yield Keyed(Event(link.event, created_at(record, time), user, target=_did(record["subject"])), key)
    elif subject := POST_URI.fullmatch(record["subject"]["uri"]):  # feeds and labelers get likes too
        published = min(_time_in(subject[2], time), time)
        yield mention(subject[0], subject[1], published)
        # A share dated before its post would make someone else's post look old.
        yield Keyed(Event(link.event, max(created_at(record, time), published), user, subject[0]), key)


def _number_of(key: str) -> int:
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)


def created_at(record: Document, seen: int) -> int:
    """Return a record's `createdAt` if it is plausible, or else `seen`: clients may write anything there."""
    try:
        created = seconds_of(record["createdAt"])
    except KeyError, TypeError, ValueError:
        return seen
    return created if 0 < created < seen else seen


def _time_in(key: str, otherwise: int) -> int:
    """Return the Unix seconds in a record's key, or `otherwise` if it has none.

    A key is nearly always a TID: microseconds, then ten bits that tell clocks apart.
    """
    return (int(key.translate(_TID_DIGITS), 32) >> 10) // MICROS if _TID.fullmatch(key) else otherwise


def _text_of(record: Document) -> str | None:
    """Return a post's text with its links in full. The text cuts them short; facets and cards do not."""
    text, links = record.get("text") or "", []
    for facet in record.get("facets") or ():
        if link := next((feature["uri"] for feature in facet["features"] if "uri" in feature), None):
            shown = (record.get("text") or "").encode()[
                facet["index"]["byteStart"] : facet["index"]["byteEnd"]
            ]
            cut = shown.decode(errors="ignore")
            text = text.replace(cut, link, 1) if cut.endswith("...") and cut[:-3] in link else text
            links.append(link)
    embed = record.get("embed") or {}
    if card := (embed.get("media") or embed).get("external"):
        links.append(card["uri"])
    return text_with(text, links)


def _tags_of(record: Document) -> list[str]:
    features = (feature for facet in record.get("facets") or () for feature in facet["features"])
    return [*(feature["tag"] for feature in features if "tag" in feature), *(record.get("tags") or ())]


def _quoted_in(record: Document) -> str | None:
    """Return the post that a record embeds, alone or with media. Feeds and lists can be embedded too."""
    embedded = (record.get("embed") or {}).get("record") or {}
    uri = POST_URI.fullmatch(embedded.get("record", embedded).get("uri", ""))
    return uri[0] if uri else None


def _did(value: str) -> str:
    if not DID.fullmatch(value):
        raise ValueError(f"{value!r:.60} is not a DID")
    return value


def _post_uri(value: str) -> str:
    if not POST_URI.fullmatch(value):
        raise ValueError(f"{value!r:.60} is not a post's URI")
    return value


def is_dated_before(post: str, time: float) -> bool:
    """Tell whether an id is a Bluesky post's whose key is older, so that a later share finds it old."""
    uri = POST_URI.fullmatch(post)
    return uri is not None and _time_in(uri[2], int(time) + 1) < time
