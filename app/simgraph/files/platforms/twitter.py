"""Tweets of API v1.1, and what v2 has in common with them."""

import html
from collections.abc import Iterator
from datetime import datetime

from simgraph.files.platforms.entries import NOT_PUBLIC, Document, flag_of, id_of, optional_id, text_with
from simgraph.network.events import Event

NO_LANGUAGE = {"und", "zxx", "qam", "qct", "qht", "qme", "qst"}  # only links, mentions, hashtags, ...


def read(document: Document) -> Iterator[Event]:
    """Yield the events of a tweet, a deletion or a page of search results. Skip a stream's notices."""
    if "statuses" in document:  # a page of search results
        for tweet in document["statuses"]:
            yield from _tweet(tweet)
    elif "delete" in document:
        yield Event("delete_post", 0, post=id_of(document["delete"]["status"]["id_str"]), dated=False)
    elif not document.keys() & {"limit", "warning", "disconnect", "scrub_geo", "status_withheld"}:
        yield from _tweet(document)


def text_of(text: str, entities: Document | None) -> str | None:
    """Return a tweet's text, with each t.co link replaced by the address that it stands for."""
    text = html.unescape(text)
    for link in (entities or {}).get("urls") or ():
        if target := link.get("unwound_url") or link.get("expanded_url"):
            text = text_with(text.replace(link["url"], target, 1), [target]) or ""
    return text_with(text)


def language_of(tweet: Document) -> str | None:
    return None if tweet.get("lang") in NO_LANGUAGE else optional_id(tweet.get("lang"))


def _tweet(tweet: Document) -> Iterator[Event]:
    account, original = tweet["user"], tweet.get("retweeted_status")
    if account.get("protected") or (original and original["user"].get("protected")):
        yield NOT_PUBLIC
        return
    user = id_of(account["id_str"])
    time = int(datetime.strptime(tweet["created_at"], "%a %b %d %H:%M:%S %z %Y").timestamp())
    if handle := optional_id(account.get("screen_name")):
        yield Event("user", time, user, handle=handle)
    if original:
        yield from _tweet(original)
        yield Event("retweet", time, user, id_of(original["id_str"]))
        return
    if quoted := tweet.get("quoted_status"):
        yield from _tweet(quoted)
    whole = tweet.get("extended_tweet") or tweet
    yield Event(
        "post",
        time,
        user,
        id_of(tweet["id_str"]),
        lang=language_of(tweet),
        reply_to=optional_id(tweet.get("in_reply_to_status_id_str")),
        quote_of=optional_id(quoted["id_str"] if quoted else tweet.get("quoted_status_id_str")),
        sensitive=flag_of(tweet.get("possibly_sensitive")),
        text=text_of(whole.get("full_text") or tweet.get("text") or "", whole.get("entities")),
    )
