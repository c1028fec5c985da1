"""The routes that tell of topics and bubbles."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from simgraph.server.http.parameters import Explore, StrictRoute, UserPath, answer, service_of
from simgraph.server.http.problems import documented

router = APIRouter(prefix="/v1", tags=["Read"], responses=documented(401, 503), route_class=StrictRoute)


class Named(BaseModel):
    id: int = Field(description="Lasts as long as the topic or bubble, and is never used again.")
    name: str


class Topic(Named):
    terms: list[str]
    posts: int


class Topics(BaseModel):
    items: list[Topic]


class Interest(Named):
    share: float = Field(description="This topic's part of the posts written or shared.")


class Member(BaseModel):
    user: str
    name: str


class Bubble(Named):
    size: int
    inside: float | None = Field(description="The part of its members' first pages that comes from inside.")
    topics: list[Interest] = Field(description="Those that set it apart.")
    members: list[Member] = Field(description="Those to whom the others have the most ties.")


class Link(BaseModel):
    source: int
    target: int
    weight: float = Field(description="This pair's part of all ties between users.")


class Bubbles(BaseModel):
    items: list[Bubble]
    links: list[Link]


class Origin(Named):
    posts: int
    share: float


class View(BaseModel):
    bubble: Bubble | None = Field(description="Null for a user who was in none at the last bubbles job.")
    inside: float | None = Field(description="The part of the first 30 posts that comes from that bubble.")
    feed: list[Origin] = Field(description="The bubbles that those posts come from.")
    topics: list[Interest] = Field(description="What the user writes about and shares.")


@router.get("/topics", response_model=Topics)
async def topics(request: Request) -> Response:
    """The topics, largest first. There are none before a `topics` job."""
    return answer({"items": await service_of(request).topics()})


@router.get("/bubbles", response_model=Bubbles)
async def bubbles(request: Request) -> Response:
    """The communities, largest first, and the ties between them. There are none before a `bubbles` job."""
    return answer(await service_of(request).bubbles())


@router.get("/users/{user:path}/bubble", response_model=View, responses=documented(404, 422))
async def bubble(request: Request, user: UserPath, explore: Explore = 0) -> Response:
    """A user's community, and where the user's feed comes from."""
    return answer(await service_of(request).bubble(user, explore))
