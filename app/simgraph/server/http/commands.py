"""The questions that `simadmin` puts to a server of its own home, in place of loading the network.

They are no part of the API. A feed reflects all that was committed before, and is in no log or experiment.
"""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from simgraph.config.running import COMMANDS_PATH
from simgraph.engine.engine import FeedOptions
from simgraph.jobs.accounts.suggesting import suggestions_from
from simgraph.server.http.parameters import answer, service_of

router = APIRouter(prefix=COMMANDS_PATH, include_in_schema=False)


class _Question(BaseModel):
    user: str
    post: str = ""
    model: str = ""
    limit: int = 0
    options: dict[str, Any] = {}


@router.post("/recommend")
async def command_recommend(request: Request, asked: _Question) -> Response:
    await service_of(request).synchronise()
    return answer(await service_of(request).feed(asked.user, asked.limit, FeedOptions(**asked.options)))


@router.post("/explain")
async def command_explain(request: Request, asked: _Question) -> Response:
    await service_of(request).synchronise()
    return answer(await service_of(request).explain(asked.user, asked.post, FeedOptions(**asked.options)))


@router.post("/who-to-follow")
async def command_who_to_follow(request: Request, asked: _Question) -> Response:
    await service_of(request).synchronise()
    graph, fitted = await service_of(request).suggester.ready(asked.user, asked.model)
    return answer(suggestions_from(graph, asked.model, fitted, asked.user, asked.limit))
