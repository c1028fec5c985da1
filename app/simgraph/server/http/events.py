"""The routes that write."""

import orjson
from fastapi import APIRouter, Request, Response

from simgraph.server.http import shapes
from simgraph.server.http.parameters import PostPath, StrictRoute, UserPath, answer, service_of
from simgraph.server.http.problems import documented

router = APIRouter(
    prefix="/v1", tags=["Write"], responses=documented(401, 403, 422, 429, 503), route_class=StrictRoute
)

_EXAMPLE = [
    {"type": "follow", "user": "u3", "target": "u1"},
    {"type": "post", "user": "u1", "post": "hello", "text": "First light over the harbour", "lang": "en"},
    {"type": "retweet", "user": "u2", "post": "hello"},
]
_BODY = {"schema": {"$ref": "#/components/schemas/Events"}, "example": _EXAMPLE}
# Declared by hand, since FastAPI's parsing of a header would cost a twentieth of a single event.
_KEY = {
    "name": "idempotency-key",
    "in": "header",
    "description": "A batch sent again with it is applied once.",
    "schema": {"type": "string"},
}


@router.post(
    "/events",
    response_model=shapes.Accepted,
    responses=documented(409, 413),
    openapi_extra={
        "parameters": [_KEY],
        "requestBody": {"required": True, "content": {"application/json": _BODY}},
    },
)
async def events(request: Request) -> Response:
    """Apply a list of events, whole or not at all. The answer comes after the commit."""
    content, key = await request.body(), request.headers.get("idempotency-key")
    return answer({"accepted": await service_of(request).submit(content, key)})


@router.delete("/users/{user:id}", response_model=shapes.Accepted, responses=documented(404))
async def erase_user(request: Request, user: UserPath) -> Response:
    """Erase a user, their posts and their influence, for good. The same as a `delete_user` event."""
    return await _erase(request, "user", user)


@router.delete("/posts/{post:id}", response_model=shapes.Accepted, responses=documented(404))
async def erase_post(request: Request, post: PostPath) -> Response:
    """Erase a post for good. The same as a `delete_post` event."""
    return await _erase(request, "post", post)


async def _erase(request: Request, kind: str, id_: str) -> Response:
    content = orjson.dumps([{"type": f"delete_{kind}", kind: id_}])
    return answer({"accepted": await service_of(request).submit(content)})
