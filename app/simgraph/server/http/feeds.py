"""The routes that read. They are async because the engine belongs to the event loop."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from simgraph.engine.explanation import Explanation
from simgraph.server.http import shapes
from simgraph.server.http.parameters import (
    Explore,
    Groups,
    Languages,
    Limit,
    Model,
    PostPath,
    PostQuery,
    StrictRoute,
    UserPath,
    answer,
    listed,
    service_of,
)
from simgraph.server.http.problems import documented

router = APIRouter(prefix="/v1", tags=["Read"], responses=documented(401, 404, 422), route_class=StrictRoute)

DEFAULT_LIMIT = 30


@router.get("/users/{user:path}/recommendations", response_model=shapes.Page)
async def recommendations(
    request: Request,
    user: UserPath,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Annotated[str, Query(description="From the page before. It keeps that page's model.")] = "",
    model: Model = "feed",
    lang: Languages = [],
    groups: Groups = [],
    explore: Explore = 0,
) -> Response:
    """The live posts to show a user. Being served is not being seen: send `seen` events for that."""
    items, next_cursor = service_of(request).page(user, model, limit, cursor, listed(lang), groups, explore)
    return answer({"items": items, "cursor": next_cursor})


@router.get("/users/{user:path}/similar", response_model=shapes.Accounts)
async def similar(request: Request, user: UserPath, limit: Limit = DEFAULT_LIMIT) -> Response:
    """The users most like this one."""
    return answer({"items": service_of(request).similar(user, limit)})


@router.get("/users/{user:path}/explanation", response_model=Explanation)
async def explanation(
    request: Request,
    user: UserPath,
    post: PostQuery,
    model: Model = "feed",
    lang: Languages = [],
    groups: Groups = [],
) -> Response:
    """A post's score and the paths that carry it, or the reason that it is not shown."""
    return answer(service_of(request).explain(user, post, model, listed(lang), groups))


@router.get("/posts/{post:path}/audience", response_model=shapes.Accounts)
async def audience(
    request: Request, post: PostPath, limit: Limit = DEFAULT_LIMIT, groups: Groups = []
) -> Response:
    """The users most likely to share a post, without its sharers and its author."""
    return answer({"items": service_of(request).audience(post, limit, groups)})


@router.get("/trending", response_model=shapes.Items)
async def trending(
    request: Request, limit: Limit = DEFAULT_LIMIT, lang: Languages = [], groups: Groups = []
) -> Response:
    """What everyone is sharing now."""
    return answer({"items": service_of(request).trending(limit, listed(lang), groups)})
