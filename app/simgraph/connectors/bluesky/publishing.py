"""The publishing of the records by which Bluesky's apps find the feeds."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from ipaddress import ip_address
from itertools import chain, repeat
from typing import Any
from urllib.parse import urlsplit

import httpx
import regex

from simgraph.config.home import Home
from simgraph.config.settings import FILE_NAME, Settings
from simgraph.connectors.bluesky.directory import xrpc
from simgraph.connectors.bluesky.fetching import USER_AGENT
from simgraph.errors import InvalidInputError, SimGraphError
from simgraph.files.platforms.entries import MALFORMED, Document
from simgraph.models.named_feed import DEFAULT_FEED, no_such_feed
from simgraph.store import feeds, state

GENERATORS = "app.bsky.feed.generator"

_MOST_CHARACTERS = {"--name": 24, "--description": 300}  # the lexicon's, in graphemes
_SECONDS = 30


def require_hostname(settings: Settings) -> None:
    if not settings.bluesky_hostname:
        file = settings.home / FILE_NAME
        raise InvalidInputError(f"The feed needs a public host name. Set bluesky_hostname in {file}.")


def service_did(settings: Settings) -> str:
    return f"did:web:{settings.bluesky_hostname}"


def published_feeds(settings: Settings, stored: state.StoredState) -> dict[str, str]:
    """Give the named feed behind each published URI."""
    by_other_means = {settings.bluesky_feed: DEFAULT_FEED} if settings.bluesky_feed else {}
    return by_other_means | _stored_feeds(stored)


def publish_feed(
    home: Home,
    handle: str,
    ask_password: Callable[[], str],
    *,
    feed: str | None = None,
    key: str | None = None,
    name: str | None = None,
    description: str | None = None,
) -> dict[str, Any]:
    """Create a feed's record in an account, and store its URI.

    Publishing again under the same key changes only what is given. The password is used once, and not kept.
    """
    settings, is_named = home.settings, feed not in (None, DEFAULT_FEED)
    require_hostname(settings)
    if feed and feed not in feeds.live(home.database):
        raise no_such_feed(feed)
    key = key or (feed if feed and is_named else "simgraph")
    _check(settings.bluesky_service_url, key, {"--name": name or "", "--description": description or ""})
    first = {
        "displayName": key[: _MOST_CHARACTERS["--name"]] if is_named else "SimGraph",
        "createdAt": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    }
    changes: Document = {"$type": GENERATORS, "did": service_did(settings), "acceptsInteractions": True}
    changes |= {"displayName": name} if name else {}
    changes |= {} if description is None else {"description": description}
    uri = _put(settings.bluesky_service_url, handle, ask_password(), key, first, changes)
    known = _stored_feeds(state.read_state(home.database))
    known[uri] = feed or known.get(uri, DEFAULT_FEED)
    state.set_state(home.database, bluesky_feeds=list(known), bluesky_feed_names=list(known.values()))
    url = f"https://bsky.app/profile/{uri.split('/')[2]}/feed/{key}"
    return {"uri": uri, "feed": known[uri], "service": service_did(settings), "url": url}


def _stored_feeds(stored: state.StoredState) -> dict[str, str]:
    names = chain(stored.bluesky_feed_names, repeat(DEFAULT_FEED))
    return dict(zip(stored.bluesky_feeds, names, strict=False))


def _put(server: str, handle: str, password: str, key: str, first: Document, changes: Document) -> str:
    """Write a record, and return its URI. It replaces the whole of the old one, so that is read first."""
    try:
        with httpx.Client(headers={"User-Agent": USER_AGENT}, timeout=_SECONDS) as client:
            login = {"identifier": handle.removeprefix("@"), "password": password}
            answer = client.post(xrpc(server, "com.atproto.server.createSession"), json=login)
            if answer.status_code == 401:
                raise InvalidInputError(
                    f"{server} refused the login of {handle}. Check the handle, and use an app password. "
                    "For an account on another server, set bluesky_service_url."
                )
            session = answer.raise_for_status().json()
            client.headers["Authorization"] = f"Bearer {session['accessJwt']}"
            place = {"repo": session["did"], "collection": GENERATORS, "rkey": key}
            answer = client.get(xrpc(server, "com.atproto.repo.getRecord", **place))
            is_new = answer.status_code == 404 or answer.json().get("error") == "RecordNotFound"
            record = (first if is_new else answer.raise_for_status().json()["value"]) | changes
            answer = client.post(xrpc(server, "com.atproto.repo.putRecord"), json=place | {"record": record})
            return str(answer.raise_for_status().json()["uri"])
    except httpx.HTTPStatusError as error:
        why = f"HTTP {error.response.status_code}, {error.response.text!r:.300}."
    except (httpx.HTTPError, httpx.InvalidURL, *MALFORMED):
        why = "there was no usable answer. Check the network, and bluesky_service_url."
    raise SimGraphError(f"{server} did not publish the feed: {why}")


def _check(service_url: str, key: str, texts: dict[str, str]) -> None:
    if not (service_url.startswith("https://") or _is_this_machine(urlsplit(service_url).hostname or "")):
        raise InvalidInputError(f"{service_url} would get the password unencrypted. Use https://.")
    if not re.fullmatch(r"[\w-][\w.-]{0,63}", key, re.ASCII):
        raise InvalidInputError(f"--key cannot be {key!r}. Use up to 64 letters, digits and hyphens.")
    for option, text in texts.items():
        if len(regex.findall(r"\X", text)) > _MOST_CHARACTERS[option]:
            raise InvalidInputError(f"{option} is over {_MOST_CHARACTERS[option]} characters. Shorten it.")


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
