"""The checks of a feed's public side, made as Bluesky would make its own requests."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import closing
from functools import partial
from typing import Any

from simgraph.config.home import Home
from simgraph.connectors.bluesky.directory import Directory, xrpc
from simgraph.connectors.bluesky.fetching import Fetcher, FetchError
from simgraph.connectors.bluesky.publishing import GENERATORS, published_feeds, service_did
from simgraph.errors import SimGraphError
from simgraph.files.platforms.entries import MALFORMED
from simgraph.files.platforms.jetstream import POST_URI
from simgraph.localdb.health import Check
from simgraph.store.migrations import applied_migrations
from simgraph.store.state import read_state

_SKELETON_BYTES = 1 << 18


def public_checks(home: Home, fetcher: Fetcher | None = None) -> list[Check]:
    """Check the service's DID document, and each published feed's record and first page."""
    settings, feeds = home.settings, _feeds_of(home)
    directory, site = Directory(settings, fetcher or Fetcher()), f"https://{settings.bluesky_hostname}"
    proxy = f"Check that {site} has a certificate, and passes the feed's four paths to a running server."
    publish = "Run `simadmin bluesky publish`."
    with asyncio.Runner() as runner:

        def check(name: str, ask: Callable[[], Coroutine[Any, Any, str]], advice: str) -> Check:
            try:
                return Check(name, True, runner.run(ask()))
            except FetchError as error:
                return Check(name, False, f"{error}. {advice}")
            except MALFORMED:
                return Check(name, False, f"the answer has the wrong shape. {advice}")

        checks = [check("Bluesky DID document", partial(_document, directory, site), proxy)]
        for uri in feeds or ():
            key = uri.rpartition("/")[2]
            checks.append(check(f"Bluesky record of {key}", partial(_record, directory, uri), publish))
            checks.append(
                check(f"Bluesky skeleton of {key}", partial(_skeleton, directory, site, uri), proxy)
            )
    if feeds == []:
        checks.append(Check("Bluesky record", False, f"none is published. {publish}"))
    return checks


def _feeds_of(home: Home) -> list[str] | None:
    """List the published feeds, or give None while the database cannot be read. Nothing is started."""
    try:
        with closing(home.connect(start=False)) as database:
            return (
                list(published_feeds(home.settings, read_state(database)))
                if applied_migrations(database)
                else []
            )
    except SimGraphError:
        return None


async def _document(directory: Directory, site: str) -> str:
    did = service_did(directory.settings)
    if (await directory.document_of(did)).get_feed_gen_endpoint() != site:
        raise FetchError(f"it does not name {site} as the feed generator")
    return f"{did} names {site}"


async def _record(directory: Directory, uri: str) -> str:
    publisher, _, key = uri.split("/")[2:]
    record = await (await directory.repository_of(publisher)).record(GENERATORS, key)
    if record["did"] != service_did(directory.settings):
        raise FetchError(f"it names the service {record['did']!r:.100}")
    return f"{record['displayName']!r:.100} at {uri}"


async def _skeleton(directory: Directory, site: str, uri: str) -> str:
    url = xrpc(site, "app.bsky.feed.getFeedSkeleton", feed=uri, limit=30)
    posts = [item["post"] for item in (await directory.fetcher.get(url, _SKELETON_BYTES))["feed"]]
    if not all(map(POST_URI.fullmatch, posts)):
        raise FetchError("it lists something that is not a post")
    return f"{len(posts)} posts for a logged-out reader"
