"""The answers to failures, all of which are application/problem+json (RFC 9457)."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from simgraph import errors

MEDIA_TYPE = "application/problem+json"
_DETAILS = {404: "There is no such path. /docs lists them."}

_STATUSES = {
    errors.InvalidInputError: 422,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.BusyError: 429,
    errors.UnavailableError: 503,
    errors.NoRoomError: 503,
}
EXPECTED = tuple(_STATUSES)
_MEANINGS = {
    400: "The request cannot be read.",
    401: "The key is missing or unknown.",
    403: "The key's scope is too narrow.",
    404: "There is no such user, post, feed, experiment or job.",
    409: "The request contradicts an earlier one, or what is stored; `detail` says how.",
    413: "The body is too large.",
    422: "A value is wrong; `detail` names it.",
    429: "Too much is waiting. Try again after Retry-After seconds.",
    503: "Neo4j is down or busy, or the server is behind it. Try again after Retry-After seconds.",
}
SCHEMA = {
    "type": "object",
    "required": ["title", "status", "detail"],
    "properties": {"title": {"type": "string"}, "status": {"type": "integer"}, "detail": {"type": "string"}},
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    extra = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "2"}}
    return Response(
        orjson.dumps(_body(status, detail)), status, {**extra.get(status, {}), **(headers or {})}, MEDIA_TYPE
    )


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describe these failure statuses for a route's OpenAPI `responses`."""
    return {status: _described(status) for status in statuses}


def _described(status: int) -> dict[str, Any]:
    content = {
        "schema": {"$ref": "#/components/schemas/Problem"},
        "example": _body(status, _MEANINGS[status]),
    }
    return {"description": _MEANINGS[status], "content": {MEDIA_TYPE: content}}


def _body(status: int, detail: str) -> dict[str, Any]:
    return {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}


def answer_with_problems(app: FastAPI) -> None:
    for kind in (*EXPECTED, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        detail = _DETAILS.get(error.status_code, error.detail)
        # Starlette would allow only the methods of the first route on a path.
        path = getattr(request.scope.get("route"), "path_format", None)
        methods = request.app.openapi()["paths"].get(path) if error.status_code == 405 else None
        return problem(
            error.status_code, detail, {"Allow": ", ".join(methods).upper()} if methods else error.headers
        )
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        field = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "body")
        given = f" (got {fault['input']!r:.60})" if isinstance(fault.get("input"), str | int | float) else ""
        return problem(422, f"{field}: {fault['msg']:.300}{given}.".encode(errors="replace").decode())
    return problem_for(error)


def problem_for(error: Exception) -> Response:
    """Answer one of the EXPECTED errors."""
    return problem(next(status for kind, status in _STATUSES.items() if isinstance(error, kind)), str(error))
