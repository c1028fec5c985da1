"""The routes that make answers readable to a person. The console is built on them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, StringConstraints

from simgraph.engine.spread import Spread
from simgraph.network.text import MAX_ID_LENGTH
from simgraph.server.http.parameters import (
    Groups,
    Limit,
    PostPath,
    PostQuery,
    StrictRoute,
    UserQuery,
    answer,
    service_of,
)
from simgraph.server.http.problems import documented
from simgraph.server.traffic import STEP_SECONDS, Sample

router = APIRouter(prefix="/v1", tags=["Inspect"], responses=documented(401, 422), route_class=StrictRoute)

_Ids = list[Annotated[str, StringConstraints(min_length=1, max_length=MAX_ID_LENGTH)]]


class User(BaseModel):
    user: str
    handle: str = Field(description="The id, where no handle is known.")
    follows: int
    live_shares: int
    neighbors: int = Field(description="SIMILAR edges from this user.")
    opted_out: bool
    suspended: bool
    trust: float = Field(description="From 0 to 1.")


class UserList(BaseModel):
    items: list[User]


class Content(BaseModel):
    post: str
    text: str | None = None
    author: str | None = None
    handle: str | None = Field(None, description="The author's.")
    time: int | None = None
    shares: int | None = None
    reason: str | None = Field(None, description="Why no feed may show it. The rest is then withheld.")
    detail: str | None = None


class Lookup(BaseModel):
    users: list[User]
    posts: list[Content]


class Share(BaseModel):
    user: str
    post: str
    time: int | None
    act: Literal["retweet", "like"] = Field(description="Do not show a like to a reader.")


class Shares(BaseModel):
    items: list[Share]


class Activity(BaseModel):
    shares: list[Share]
    stated_interests: list[str]
    interests: list[str] = Field(description="The words of the user's interest profile, strongest first.")


class Traffic(BaseModel):
    step_seconds: int
    items: list[Sample]


@router.get("/users", response_model=UserList, responses=documented(503))
async def find_users(
    request: Request,
    q: Annotated[str, Query(max_length=MAX_ID_LENGTH, description="An id, or parts of a handle.")] = "",
    limit: Limit = 10,
) -> Response:
    """Users by handle or id, best match first. Without `q`, those who share the most live posts."""
    service_of(request).suggester.expect()
    return answer({"items": await service_of(request).inspection.find_users(q, limit)})


@router.get("/lookup", response_model=Lookup, responses=documented(503))
async def lookup(
    request: Request,
    user: Annotated[_Ids, Query(max_length=100, description="A user's id; repeat it.")] = [],
    post: Annotated[_Ids, Query(max_length=100, description="A post's id; repeat it.")] = [],
    groups: Groups = [],
) -> Response:
    """The handles and texts behind ids. Unknown and erased ones are left out."""
    inspection = service_of(request).inspection
    return answer({"users": await inspection.users(user), "posts": await inspection.posts(post, groups)})


@router.get("/posts/{post:path}/spread", response_model=Spread, responses=documented(404))
async def spread(
    request: Request,
    post: PostPath,
    if_shared_by: Annotated[_Ids, Query(max_length=10, description="Suppose that this user shared it.")] = [],
    limit: Limit = 60,
    groups: Groups = [],
) -> Response:
    """A post's SimGraph scores from its sharers outward. Nothing that is supposed is saved."""
    return answer(await service_of(request).inspection.spread(post, if_shared_by, limit, groups))


@router.get("/activity", response_model=Activity, responses=documented(404, 503))
async def activity(request: Request, user: UserQuery, limit: Limit = 10, groups: Groups = []) -> Response:
    """A user's latest shares of live posts, and their interests."""
    return answer(await service_of(request).inspection.activity(user, limit, groups))


@router.get("/sharers", response_model=Shares, responses=documented(404))
async def sharers(request: Request, post: PostQuery, limit: Limit = 30, groups: Groups = []) -> Response:
    """A live post's latest sharers. One that no feed may show has none here."""
    return answer({"items": await service_of(request).inspection.sharers(post, limit, groups)})


@router.get("/history", response_model=Traffic)
async def history(request: Request) -> Response:
    """The last hour of this process's events, requests, latency and PROB lag, oldest first."""
    service_of(request).suggester.expect()
    return answer({"step_seconds": STEP_SECONDS, "items": list(service_of(request).history.samples)})
