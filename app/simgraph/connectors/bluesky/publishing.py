"""The publishing of the record by which Bluesky's apps find the feed."""

import re
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import regex
from atproto_client import Client, models
from atproto_client.exceptions import RequestErrorBase, UnauthorizedError
from atproto_core.exceptions import AtProtocolError

from simgraph.config.home import Home
from simgraph.errors import InvalidInputError, SimGraphError
from simgraph.store import state

_COLLECTION = "app.bsky.feed.generator"
_MOST_CHARACTERS = {"--name": 24, "--description": 300}  # the lexicon's, in graphemes


def publish_feed(
    home: Home, handle: str, ask_password: Callable[[], str], key: str, name: str, description: str | None
) -> dict[str, Any]:
    """Create the feed's record in an account, and store its URI.

    Publishing again under the same key changes the feed. The password is used once, and not kept.
    """
    settings = home.settings
    if not settings.bluesky_hostname:
        raise InvalidInputError("The feed needs a public host name. Set bluesky_hostname in simgraph.toml.")
    _check(settings.bluesky_service_url, key, {"--name": name, "--description": description or ""})
    database, did = home.database, f"did:web:{settings.bluesky_hostname}"
    record = {"did": did, "displayName": name, "acceptsInteractions": True}
    record |= {"description": description} if description else {}
    try:
        client = Client(settings.bluesky_service_url)
        client.login(handle.removeprefix("@"), ask_password(), fetch_bsky_profile=False)
        uri = _put(client, key, record)
    except UnauthorizedError:
        raise InvalidInputError(
            f"{settings.bluesky_service_url} refused the login of {handle}. Check the handle, and use an app "
            "password. For an account on another server, set bluesky_service_url."
        ) from None
    except AtProtocolError as error:
        raise SimGraphError(
            f"{settings.bluesky_service_url} did not publish the feed: {_why(error)}"
        ) from None
    state.set_state(database, bluesky_feeds=sorted({*state.read_state(database).bluesky_feeds, uri}))
    return {"uri": uri, "service": did, "url": f"https://bsky.app/profile/{uri.split('/')[2]}/feed/{key}"}


def _put(client: Client, key: str, record: dict[str, Any]) -> str:
    whole = models.AppBskyFeedGenerator.Record(**record, createdAt=client.get_current_time_iso())
    repo = client.com.atproto.server.get_session().did
    data = models.ComAtprotoRepoPutRecord.Data(repo=repo, collection=_COLLECTION, rkey=key, record=whole)
    return str(client.com.atproto.repo.put_record(data).uri)


def _check(service_url: str, key: str, texts: dict[str, str]) -> None:
    if not (service_url.startswith("https://") or _is_this_machine(urlsplit(service_url).hostname or "")):
        raise InvalidInputError(f"{service_url} would get the password unencrypted. Use https://.")
    if not re.fullmatch("[A-Za-z0-9-]{1,64}", key):
        raise InvalidInputError(f"--key cannot be {key!r}. Use up to 64 letters, digits and hyphens.")
    for option, text in texts.items():
        if len(regex.findall(r"\X", text)) > _MOST_CHARACTERS[option]:
            raise InvalidInputError(f"{option} is over {_MOST_CHARACTERS[option]} characters. Shorten it.")


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _why(error: Exception) -> str:
    response = error.response if isinstance(error, RequestErrorBase) else None
    if response is None:
        return "there was no usable answer. Check the network, and bluesky_service_url."
    return f"HTTP {response.status_code}, {getattr(response.content, 'message', None) or 'with no reason'}."
