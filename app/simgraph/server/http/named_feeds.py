"""The routes that manage named feeds."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from simgraph.jobs import feeds
from simgraph.server.http import shapes
from simgraph.server.http.parameters import Groups, Limit, StrictRoute, UserQuery, answer, service_of
from simgraph.server.http.problems import documented

router = APIRouter(
    prefix="/v1/feeds", tags=["Feeds"], responses=documented(401, 404, 422), route_class=StrictRoute
)

Name = Annotated[str, Path(examples=["default"])]
_CHANGING = documented(403, 409, 503)
_EXAMPLE = {"max_age_hours": 12, "weights": {"trend": 2}, "boosts": {"hashtags": {"harbour": 3}}}
_BODY = {"schema": {"$ref": "#/components/schemas/NamedFeed"}, "example": _EXAMPLE}
_TAKES_SETTINGS = {"requestBody": {"required": True, "content": {"application/json": _BODY}}}


@router.get("", response_model=shapes.Feeds)
async def list_feeds(request: Request) -> Response:
    """Every feed. `default` always exists."""
    return answer(feeds.listed(service_of(request).feeds))


@router.post(
    "/preview", response_model=shapes.Items, responses=documented(403), openapi_extra=_TAKES_SETTINGS
)
async def preview_feed(request: Request, user: UserQuery, limit: Limit = 30, groups: Groups = []) -> Response:
    """A user's first page under the settings in the body. Nothing is saved or logged."""
    settings = feeds.validated(feeds.parsed(await request.body(), "The body"))
    return answer({"items": await service_of(request).preview(settings, user, limit, groups)})


@router.get("/{name}", response_model=shapes.Feed)
async def get_feed(request: Request, name: Name) -> Response:
    """One feed's settings."""
    return answer(feeds.described(service_of(request).feeds, name))


@router.put(
    "/{name}",
    response_model=shapes.Feed,
    responses=_CHANGING,
    openapi_extra=_TAKES_SETTINGS,
)
async def put_feed(request: Request, name: Name) -> Response:
    """Make or replace a feed. A setting that the body leaves out takes its default."""
    settings = feeds.parsed(await request.body(), "The body")
    return answer(await service_of(request).change_feed(lambda home: feeds.put(home, name, settings)))


@router.delete("/{name}", response_model=shapes.Deleted, responses=_CHANGING)
async def delete_feed(request: Request, name: Name) -> Response:
    """Delete a feed. `default` goes back to the built-in settings."""
    return answer(await service_of(request).change_feed(lambda home: feeds.delete(home, name)))


@router.post("/{name}/rollback", response_model=shapes.Feed | shapes.Deleted, responses=_CHANGING)
async def roll_feed_back(request: Request, name: Name) -> Response:
    """Undo a feed's last change, or its deletion."""
    return answer(await service_of(request).change_feed(lambda home: feeds.roll_back(home, name)))
