"""The feed generator's routes. They take a reader's token, not a key, and fail as XRPC does."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from simgraph import errors
from simgraph.connectors.bluesky.feed_generator import FeedGenerator, FeedServer
from simgraph.connectors.bluesky.tokens import TokenError

_DESCRIBE, _SKELETON = "app.bsky.feed.describeFeedGenerator", "app.bsky.feed.getFeedSkeleton"
_INTERACTIONS = "app.bsky.feed.sendInteractions"
_FAILURES: dict[type[Exception], tuple[int, str]] = {
    TokenError: (401, "AuthenticationRequired"),
    errors.NotFoundError: (400, "UnknownFeed"),
    errors.InvalidInputError: (400, "InvalidRequest"),
    errors.BusyError: (429, "RateLimitExceeded"),
    errors.UnavailableError: (503, "NotEnoughResources"),
    errors.NoRoomError: (503, "NotEnoughResources"),
}

_Method = Callable[[FeedGenerator, Request], Awaitable[Any]]


def add_feed_generator(app: FastAPI, service: FeedServer) -> None:
    generator = FeedGenerator(service)
    routes: list[tuple[str, str, _Method]] = [
        ("GET", "/.well-known/did.json", _did_document),
        ("GET", f"/xrpc/{_DESCRIBE}", _describe_feed_generator),
        ("GET", f"/xrpc/{_SKELETON}", _get_feed_skeleton),
        ("POST", f"/xrpc/{_INTERACTIONS}", _send_interactions),
    ]
    for verb, path, method in routes:
        name = method.__name__.removeprefix("_")
        app.add_api_route(
            path, _answering(generator, method), methods=[verb], name=name, include_in_schema=False
        )


def _answering(generator: FeedGenerator, method: _Method) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            return JSONResponse(await method(generator, request))
        except tuple(_FAILURES) as error:
            status, name = next(failure for kind, failure in _FAILURES.items() if isinstance(error, kind))
            return JSONResponse({"error": name, "message": str(error)}, status)

    return endpoint


async def _did_document(generator: FeedGenerator, _: Request) -> Any:
    return generator.did_document()


async def _describe_feed_generator(generator: FeedGenerator, _: Request) -> Any:
    return generator.description()


async def _get_feed_skeleton(generator: FeedGenerator, request: Request) -> Any:
    query, authorization = request.query_params, request.headers.get("authorization")
    limit = query.get("limit", "50")
    if not (limit.isdecimal() and len(limit) <= 3 and 1 <= int(limit) <= 100):
        raise errors.InvalidInputError(f"limit cannot be {limit!r:.20}. Give a number from 1 to 100.")
    if "feed" not in query:
        raise errors.InvalidInputError("feed is missing. Give the feed's at:// URI.")
    reader = await generator.tokens.reader_of(authorization, _SKELETON) if authorization else None
    ask = partial(generator.skeleton, query["feed"], reader, int(limit))
    languages = request.headers.get("accept-language", "")
    try:
        return await ask(query.get("cursor"), languages)
    except errors.InvalidInputError:
        if reader or not authorization:
            raise
        return await ask(None, languages)  # the cursor is of a reader who cannot be verified just now


async def _send_interactions(generator: FeedGenerator, request: Request) -> Any:
    reader = await generator.tokens.reader_of(request.headers.get("authorization", ""), _INTERACTIONS)
    if reader:
        await generator.take_interactions(reader, await request.body())
    return {}
