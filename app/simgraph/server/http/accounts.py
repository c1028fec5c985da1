"""Who to follow."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from simgraph.choices import AccountModelName
from simgraph.engine.suggesting import Suggestion
from simgraph.server.http.parameters import Limit, StrictRoute, UserPath, answer, service_of
from simgraph.server.http.problems import documented

router = APIRouter(prefix="/v1", tags=["Read"], responses=documented(401, 404, 422), route_class=StrictRoute)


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
