"""The routes for whoever runs the service."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

from simgraph.errors import UnavailableError
from simgraph.server.http import shapes
from simgraph.server.http.parameters import StrictRoute, answer, service_of
from simgraph.server.http.problems import documented

router = APIRouter(tags=["Operations"], route_class=StrictRoute)

_OPEN: dict[str, list[str]] = {"security": []}


@router.get("/v1/status", response_model=shapes.Status, responses=documented(401))
async def status(request: Request) -> Response:
    """Totals, the clock, and how far behind the server is."""
    return answer(await service_of(request).status())


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401))
async def metrics(request: Request) -> Response:
    """Prometheus metrics of this process."""
    return Response(request.app.state.metrics.text(), media_type="text/plain; version=0.0.4")


@router.get("/health/live", openapi_extra=_OPEN)
async def live() -> shapes.Health:
    """Whether the process answers."""
    return shapes.Health()


@router.get("/health/ready", responses=documented(503), openapi_extra=_OPEN)
async def ready(request: Request) -> shapes.Health:
    """Whether it can also write."""
    if not service_of(request).is_connected:
        raise UnavailableError("Neo4j is down: reads go on from memory, and writes are refused.")
    return shapes.Health()
