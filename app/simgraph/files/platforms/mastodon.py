"""Statuses of Mastodon's API. Ids are those of the server that answered, as in its database."""

import html
import re
from collections.abc import Iterator

from simgraph.files.platforms.entries import (
    NOT_PUBLIC,
    Document,
    flag_of,
    hashtags_beside,
    id_of,
    optional_id,
    seconds_of,
    text_with,
)
from simgraph.network.events import Event

_BREAK = re.compile(r"<br\s*/?>|</(?:p|li|blockquote)>")
_TAG = re.compile(r"<[^<>]*>")
_ADDRESS = re.compile(r'\bhref="([^"]+)"')
_MENTION = re.compile(r'\bclass="[^"]*\b(?:mention|hashtag)|\brel="tag')


def read(status: Document) -> Iterator[Event]:
    """Yield the events of a status or a boost, or NOT_PUBLIC in their place."""
    original = status.get("reblog")
    if not _is_public(status) or (original and not _is_public(original)):
        yield NOT_PUBLIC
        return
    account = status["account"]
    user, time = id_of(account["id"]), seconds_of(status["created_at"])
    # Discovery is opt-in, so null means no. A server that lacks the setting says nothing.
    discoverable = bool(flag_of(account["discoverable"])) if "discoverable" in account else None
    yield Event("user", time, user, handle=id_of(account["acct"]), discoverable=discoverable)
    if original:
        yield from read(original)
        yield Event("retweet", time, user, id_of(original["id"]))
        return
    quote = status.get("quote") or {}
    if quote.get("state") != "accepted":  # by the quoted author
        quote = {}
    if quoted := quote.get("quoted_status"):
        yield from read(quoted)
    text = text_of(status)
    yield Event(
        "post",
        time,
        user,
        id_of(status["id"]),
        lang=optional_id(status.get("language")),
        reply_to=optional_id(status.get("in_reply_to_id")),
        quote_of=optional_id(quoted["id"] if quoted else quote.get("quoted_status_id")),
        text=text,
        hashtags=hashtags_beside(text, (tag["name"] for tag in status.get("tags") or ())),
        sensitive=True if status.get("spoiler_text") else flag_of(status.get("sensitive")),
    )


def _is_public(status: Document) -> bool:
    """Tell whether a status is public. An unlisted one is not: its author keeps it out of discovery."""
    return status["visibility"] == "public" and not status.get("local_only")


def text_of(status: Document) -> str | None:
    """Return a status as plain text, with its content warning and links."""
    content = status.get("content") or ""
    anchors = (tag for tag in _TAG.findall(content) if tag.startswith("<a ") and not _MENTION.search(tag))
    links = [html.unescape(address) for anchor in anchors for address in _ADDRESS.findall(anchor)]
    text = html.unescape(_TAG.sub("", _BREAK.sub("\n", content)))
    return text_with(f"{status.get('spoiler_text') or ''}\n{text}".rstrip(), links)
