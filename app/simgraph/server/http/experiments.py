"""The routes that tell how the feed does, and that run experiments on it."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field, create_model

from simgraph.experiments.design import Arm, Design, Experiment
from simgraph.experiments.engagement import Engagement
from simgraph.experiments.results import Results
from simgraph.jobs import experiments
from simgraph.server.http.parameters import StrictRoute, answer, service_of
from simgraph.server.http.problems import documented

router = APIRouter(
    prefix="/v1", tags=["Experiments"], responses=documented(401, 422, 503), route_class=StrictRoute
)

Name = Annotated[str, Path(examples=["first"])]
_Simulated = Annotated[bool, Field(description="The readers are simulated ones, as in the demo.")]


class Experiments(BaseModel):
    items: list[Experiment]


class FeedEngagement(Engagement):
    is_logging: Annotated[bool, Field(description="False where `page_log_mb` is 0.")]
    simulated: _Simulated


_RESULTS: dict[str, Any] = Results.__annotations__
Report = create_model("Report", __base__=Experiment, simulated=_Simulated, **_RESULTS)


@router.get("/engagement", response_model=FeedEngagement)
async def engagement(request: Request) -> Response:
    """What readers did with the last day's pages, on all servers."""
    return answer(await service_of(request).engagement())


@router.get("/experiments", response_model=Experiments)
async def list_experiments(request: Request) -> Response:
    """Every experiment, the latest first."""
    return answer(await service_of(request).in_database(experiments.listed))


@router.post(
    "/experiments", status_code=201, response_model=Report, responses=documented(400, 403, 404, 409, 413)
)
async def start_experiment(request: Request, design: Design) -> Response:
    """Compare two feeds on the requests that the site already makes. Servers follow within a second."""
    return answer(await service_of(request).change_feed(partial(experiments.start, design=design)), 201)


@router.get("/experiments/{name}", response_model=Report, responses=documented(404))
async def get_experiment(request: Request, name: Name) -> Response:
    """An experiment's results so far. They are valid however often you look."""
    return answer(await service_of(request).in_database(partial(experiments.show, name=name)))


@router.post("/experiments/{name}/stop", response_model=Report, responses=documented(403, 404))
async def stop_experiment(request: Request, name: Name) -> Response:
    """Stop an experiment, and keep its results. Requests get their own feed again."""
    return answer(await service_of(request).change_feed(partial(experiments.stop, name=name)))


@router.post("/experiments/{name}/adopt", response_model=Report, responses=documented(403, 404, 409))
async def adopt_arm(
    request: Request,
    name: Name,
    arm: Annotated[Arm | None, Query(description="By default the winner.")] = None,
) -> Response:
    """Stop an experiment, and copy an arm's settings to the feed whose requests it took."""
    return answer(await service_of(request).change_feed(partial(experiments.adopt, name=name, arm=arm)))
