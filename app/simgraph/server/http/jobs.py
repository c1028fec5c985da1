"""The routes that start and follow long work."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from simgraph.server.http.parameters import JobPath, Limit, StrictRoute, service_of
from simgraph.server.http.problems import documented
from simgraph.server.job_requests import Job, JobRequest

router = APIRouter(
    prefix="/v1/jobs", tags=["Jobs"], responses=documented(401, 403, 422, 503), route_class=StrictRoute
)

_NO_SCRIPTS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}


class Jobs(BaseModel):
    items: list[Job]


@router.post("", status_code=202, responses=documented(400, 413, 429))
async def start_job(
    request: Request,
    response: Response,
    job: Annotated[JobRequest, Body(examples=[{"kind": "rebuild", "strategy": "crossfold"}])],
) -> Job:
    """Queue a job. A server runs one at a time, in a process of its own."""
    started = await service_of(request).jobs.start(job)
    response.headers["Location"] = f"/v1/jobs/{started.id}"
    return started


@router.get("")
async def latest_jobs(
    request: Request,
    limit: Limit = 20,
    routine: Annotated[
        bool | None, Query(description="Only those that servers started by themselves, or only the others.")
    ] = None,
) -> Jobs:
    """The latest jobs, newest first."""
    return Jobs(items=await service_of(request).jobs.latest(limit, routine))


@router.post("/{id}/cancel", responses=documented(404))
async def cancel_job(request: Request, id: JobPath) -> Job:
    """End a queued or running job within seconds. What it has written stays."""
    return await service_of(request).jobs.cancel(id)


@router.get("/{id}", responses=documented(404))
async def job(request: Request, id: JobPath) -> Job:
    """A job's state, progress and result."""
    return await service_of(request).jobs.get(id)


@router.get("/{id}/report", response_class=HTMLResponse, responses=documented(404))
async def job_report(request: Request, id: JobPath) -> HTMLResponse:
    """The report of an evaluation."""
    return HTMLResponse(await service_of(request).jobs.report(id), headers=_NO_SCRIPTS)
