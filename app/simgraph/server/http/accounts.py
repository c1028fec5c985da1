"""Who to follow."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from simgraph.choices import AccountModelName
from simgraph.models.accounts.reasons import Kind
from simgraph.server.http.parameters import Limit, UserPath, answer, service_of
from simgraph.server.http.problems import documented
from simgraph.server.http.routing import StrictRoute

router = APIRouter(prefix="/v1", tags=["Read"], responses=documented(401, 404, 422), route_class=StrictRoute)

_EXAMPLE: dict[str, Any] = {
    "user": "u7",
    "score": 0.4,
    "reason": "followed by u2, u9",
    "kind": "followed_by",
    "because": ["u2", "u9"],
    "topics": ["#rust"],
}


class Suggestion(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    user: str
    score: float = Field(description="Comparable within one list.")
    reason: str = Field(
        description="In English, with users' ids. The next three fields let you word your own."
    )
    kind: Kind
    because: list[str] = Field(description="Up to three accounts that the reason names.")
    topics: list[str] = Field(description="Up to two topics or hashtags that both write about.")


class Suggestions(BaseModel):
    items: list[Suggestion]


@router.get("/users/{user:path}/who-to-follow", response_model=Suggestions)
async def who_to_follow(
    request: Request,
    user: UserPath,
    limit: Limit = 30,
    model: Annotated[
        AccountModelName, Query(description="A model's first request waits for its fit.")
    ] = "blend",
) -> Response:
    """Accounts that a user may want to follow. Send a `dismiss` event for one that they turn down."""
    return answer({"items": await service_of(request).suggester.suggest(user, model, limit)})
