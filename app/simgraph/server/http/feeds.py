"""The routes that read. They are async because the engine belongs to the event loop."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from simgraph.engine.engine import FeedOptions
from simgraph.engine.explanation import Explanation
from simgraph.models.named_feed import DEFAULT_FEED
from simgraph.network.text import MAX_ID_LENGTH
from simgraph.server.http import shapes
from simgraph.server.http.parameters import (
    Excluded,
    FeedName,
    Groups,
    Hashtag,
    Languages,
    Limit,
    Model,
    PostPath,
    PostQuery,
    StrictRoute,
    Topic,
    UserPath,
    answer,
    listed,
    service_of,
)
from simgraph.server.http.problems import documented
from simgraph.server.paging import ServedItems, ServedPage, ServedRanking

router = APIRouter(prefix="/v1", tags=["Read"], responses=documented(401, 404, 422), route_class=StrictRoute)

DEFAULT_LIMIT = 30


@router.get("/users/{user:path}/recommendations", response_model=ServedPage)
async def recommendations(
    request: Request,
    user: UserPath,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Annotated[
        str, Query(description="From the page before. It keeps that page's feed and model.")
    ] = "",
    feed: FeedName = DEFAULT_FEED,
    model: Model = None,
    hashtag: Hashtag = None,
    topic: Topic = None,
    exclude: Excluded = [],
    lang: Languages = [],
    groups: Groups = [],
    explore: Annotated[float | None, Query(ge=0, le=1, description="By default the feed's.")] = None,
    preview: Annotated[
        bool, Query(description="No reader will see it: keep it out of the log and of experiments.")
    ] = False,
) -> Response:
    """The live posts to show a user. Being served is not being seen: send `seen` events for that."""
    options = FeedOptions(feed, model, listed(lang), groups, explore, hashtag, topic, exclude)
    service = service_of(request)
    return answer(
        await service.answer(partial(service.paging.page, user, limit, cursor, options, is_preview=preview))
    )


@router.post("/users/{user:path}/rank", response_model=ServedRanking, responses=documented(400, 413))
async def rank(
    request: Request,
    user: UserPath,
    body: shapes.Candidates,
    feed: FeedName = DEFAULT_FEED,
    lang: Languages = [],
    groups: Groups = [],
) -> Response:
    """Your own candidates, filtered and ordered for a user. It changes nothing, so a read key may call it."""
    service, options = service_of(request), FeedOptions(feed, None, listed(lang), groups)
    return answer(await service.answer(partial(service.paging.order, user, body.posts, options), body.posts))


@router.get("/users/{user:path}/similar", response_model=shapes.Accounts)
async def similar(request: Request, user: UserPath, limit: Limit = DEFAULT_LIMIT) -> Response:
    """The users most like this one."""
    return answer({"items": service_of(request).similar(user, limit)})


@router.get("/users/{user:path}/explanation", response_model=Explanation)
async def explanation(
    request: Request,
    user: UserPath,
    post: PostQuery,
    feed: FeedName = DEFAULT_FEED,
    model: Model = None,
    lang: Languages = [],
    groups: Groups = [],
) -> Response:
    """A post's score and the paths that carry it, or the reason that it is not shown."""
    return answer(
        await service_of(request).explain(user, post, FeedOptions(feed, model, listed(lang), groups))
    )


@router.get("/posts/{post:path}/audience", response_model=shapes.Accounts)
async def audience(
    request: Request, post: PostPath, limit: Limit = DEFAULT_LIMIT, groups: Groups = []
) -> Response:
    """The users most likely to share a post, without its sharers and its author."""
    return answer({"items": await service_of(request).audience(post, limit, groups)})


@router.get("/posts/{post:path}/similar", response_model=ServedItems)
async def similar_posts(
    request: Request,
    post: PostPath,
    user: Annotated[
        str | None, Query(min_length=1, max_length=MAX_ID_LENGTH, description="The reader.")
    ] = None,
    feed: FeedName = DEFAULT_FEED,
    limit: Limit = DEFAULT_LIMIT,
    exclude: Excluded = [],
    groups: Groups = [],
    lang: Languages = [],
) -> Response:
    """More like this: the live posts that have a post's words or its retweeters."""
    options = FeedOptions(feed, None, listed(lang), groups, exclude=exclude)
    return answer(await service_of(request).related(post, user, limit, options))


@router.get("/trending", response_model=ServedItems)
async def trending(
    request: Request,
    limit: Limit = DEFAULT_LIMIT,
    hashtag: Hashtag = None,
    topic: Topic = None,
    feed: FeedName = DEFAULT_FEED,
    lang: Languages = [],
    groups: Groups = [],
) -> Response:
    """What everyone is sharing now. Of a feed it takes only `sensitive` and `max_age_hours`."""
    options = FeedOptions(feed, None, listed(lang), groups, hashtag=hashtag, topic=topic)
    return answer(service_of(request).paging.trending(limit, options))


@router.get("/users/{user:path}/export", responses=documented(403, 503))
async def export_user(request: Request, user: UserPath) -> Response:
    """All that is held or inferred about one user. Like an erasure, it takes a write key."""
    return answer(await service_of(request).user_data(user))
