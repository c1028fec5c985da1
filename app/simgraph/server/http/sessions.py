"""The routes that log a person in to the console, and out."""

from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from pydantic import BaseModel, Field

from simgraph.jobs.keys import LINK_MINUTES
from simgraph.server.http.parameters import StrictRoute, answer, service_of
from simgraph.server.http.problems import documented, problem

router = APIRouter(tags=["Sessions"], responses=documented(401, 503), route_class=StrictRoute)


class Session(BaseModel):
    key: str = Field(description="Has the scope admin.")
    name: str = Field(description="For `simadmin keys revoke`.")
    expires: int


@router.post(
    "/login", response_model=Session, responses=documented(400, 413, 422), openapi_extra={"security": []}
)
async def login(request: Request, code: Annotated[str, Body(embed=True, max_length=64)]) -> Response:
    """Spend the code of a log-in link on a key for one session."""
    sessions = service_of(request).sessions
    if session := await sessions.start(code):
        return answer(session)
    advice = f"`{sessions.link_command}` prints a new one."
    return problem(401, f"A link works once, within {LINK_MINUTES} minutes. {advice}")


@router.post("/v1/logout", status_code=204, responses=documented(403))
async def logout(request: Request) -> None:
    """End the session whose key is sent. Any other key stays as it is."""
    key = request.headers["authorization"].partition(" ")[2]
    await service_of(request).sessions.end(key.encode("latin-1").strip())
