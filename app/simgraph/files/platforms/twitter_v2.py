"""Twitter API v2: response pages as twarc saves them, and the same flattened to one object a line."""

import re
from collections.abc import Iterator
from typing import Any

from simgraph.files.platforms.entries import (
    NOT_PUBLIC,
    Document,
    flag_of,
    id_of,
    mention,
    optional_id,
    seconds_of,
)
from simgraph.files.platforms.twitter import language_of, text_of
from simgraph.network.events import Event

_FOLLOWS_REQUEST = re.compile(r"/users/(\d+)/(following|followers)\b")
_REFERENCE_TYPES = ("retweeted", "quoted", "replied_to")
_FIRST_SNOWFLAKE, _SNOWFLAKE_EPOCH_MS = 30_000_000_000, 1_288_834_974_657


def read(document: Document) -> Iterator[Event]:
    """Yield the events of a response page, or of one flattened tweet or user."""
    if "id" in document:
        items = [document]
    elif "data" in document:
        items = document["data"] if isinstance(document["data"], list) else [document["data"]]
    elif document.keys() & {"errors", "meta"}:
        return
    else:
        raise KeyError("data")
    page = _Page(document.get("includes") or {})
    request = _FOLLOWS_REQUEST.search(document.get("__twarc", {}).get("url", ""))
    yield from page.included()
    for item in items:
        yield from _account(item, request) if "username" in item else page.tweet(item)


class _Page:
    def __init__(self, includes: Document) -> None:
        self._users = {user["id"]: user for user in includes.get("users", ())}
        self._tweets = {tweet["id"]: tweet for tweet in _either(includes, "tweets") or ()}

    def included(self) -> Iterator[Event]:
        for user in self._users.values():
            if not user.get("protected"):
                yield from _account(user)
        for tweet in self._tweets.values():
            if "retweeted" not in _references(tweet):
                yield from self.tweet(tweet)

    def tweet(self, tweet: Document) -> Iterator[Event]:
        references = _references(tweet)
        original = references.get("retweeted")
        if self._is_protected(tweet) or (original and self._is_protected(self._whole(original))):
            yield NOT_PUBLIC
            return
        if "username" in (tweet.get("author") or ()):
            yield from _account(tweet["author"])
        for referenced in references.values():
            if "text" in referenced:  # flattening has put it here
                yield from self.tweet(referenced)
        time = seconds_of(tweet["created_at"]) if "created_at" in tweet else _time_in(tweet["id"])
        if time is None:
            raise KeyError("created_at")
        if original:
            yield from self._retweet(id_of(tweet["author_id"]), self._whole(original), time)
            return
        whole = _either(tweet, "note_tweet") or tweet
        subjects = {type_: _first_id(self._whole(reference)) for type_, reference in references.items()}
        yield Event(
            "post",
            time,
            optional_id(tweet.get("author_id")),
            _first_id(tweet),
            lang=language_of(tweet),
            reply_to=subjects.get("replied_to"),
            quote_of=subjects.get("quoted"),
            sensitive=flag_of(tweet.get("possibly_sensitive")),
            text=text_of(whole["text"], whole.get("entities")),
        )

    def _retweet(self, user: str, original: Document, time: int) -> Iterator[Event]:
        post = _first_id(original)
        if "text" not in original and (published := _time_in(post)):
            yield mention(post, None, min(published, time))
        yield Event("retweet", time, user, post)

    def _whole(self, reference: Document) -> Document:
        whole: Document = self._tweets.get(reference["id"], reference)
        return whole

    def _is_protected(self, tweet: Document) -> bool:
        return bool((tweet.get("author") or self._users.get(tweet.get("author_id"), {})).get("protected"))


def _account(account: Document, request: re.Match[str] | None = None) -> Iterator[Event]:
    user = id_of(account["id"])
    yield Event("user", 0, user, handle=id_of(account["username"]), dated=False)
    if request:
        follower, followee = (request[1], user) if request[2] == "following" else (user, request[1])
        yield Event("follow", 0, id_of(follower), target=id_of(followee), dated=False)


def _either(document: Document, key: str) -> Any:
    """Return the value under Twitter's name or under X's, which says "post" for "tweet"."""
    return document.get(key) or document.get(key.replace("tweet", "post"))


def _references(tweet: Document) -> dict[str, Document]:
    references = _either(tweet, "referenced_tweets") or ()
    by_type = {reference["type"].replace("reposted", "retweeted"): reference for reference in references}
    if unknown := sorted(by_type.keys() - _REFERENCE_TYPES):  # or a retweet could pass for a post
        raise ValueError(f"the reference's type {unknown[0]!r:.60} is none of {', '.join(_REFERENCE_TYPES)}")
    return by_type


def _first_id(tweet: Document) -> str:
    """Return the id of a tweet's first version. Each edit gets a new id, and all are one post."""
    return id_of((_either(tweet, "edit_history_tweet_ids") or [tweet["id"]])[0])


def _time_in(id_: str) -> int | None:
    """Return the Unix seconds that an id begins with, or None for an id from before November 2010."""
    number = int(id_) if str(id_).isdecimal() else 0
    return ((number >> 22) + _SNOWFLAKE_EPOCH_MS) // 1000 if number > _FIRST_SNOWFLAKE else None
