"""What many routes take, and how they answer."""

from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

import orjson
from fastapi import Path, Query, Request, Response
from pydantic import BeforeValidator
from starlette.convertors import PathConvertor, register_url_convertor

from simgraph.choices import PostModelName
from simgraph.network.text import MAX_ID_LENGTH
from simgraph.server.service import LiveService


class _WholeId(PathConvertor):
    """An id, slashes and all, unless the path names something about it: DELETE …/similar erases no one."""

    regex = r"(?!.*/(?:recommendations|similar|explanation|audience|spread|who-to-follow|bubble)$).+"


register_url_convertor("id", _WholeId())

_DECODED = BeforeValidator(lambda sent: unquote_to_bytes(sent.encode("latin-1")).decode())
_LENGTH: dict[str, Any] = {"min_length": 1, "max_length": MAX_ID_LENGTH}

UserPath = Annotated[
    str, Path(**_LENGTH, description="A user's id, percent-encoded.", examples=["u1"]), _DECODED
]
PostPath = Annotated[
    str, Path(**_LENGTH, description="A post's id, percent-encoded.", examples=["p1"]), _DECODED
]
JobPath = Annotated[str, Path(max_length=64), _DECODED]
PostQuery = Annotated[str, Query(**_LENGTH, description="A post's id.", examples=["p1"])]
Limit = Annotated[int, Query(ge=1, le=100)]
Model = Annotated[PostModelName, Query(description="Only `feed` has fallbacks and serves unknown users.")]
Explore = Annotated[
    float, Query(ge=0, le=1, description="How much to favour posts from other bubbles that suit the user.")
]
Languages = Annotated[list[str], Query(description="Only posts in these languages: `en,fr`, or repeated.")]
Groups = Annotated[
    list[str], Query(description="Groups whose posts count too: `a,b`, or repeated. `%2C` is part of an id.")
]


def service_of(request: Request) -> LiveService:
    service: LiveService = request.app.state.service
    return service


def listed(values: list[str]) -> list[str]:
    """The languages in `en, fr`. Not for ids, which may hold commas and blanks."""
    return [part.strip() for value in values for part in value.split(",") if part.strip()]


def answer(body: Any, status: int = 200) -> Response:
    """Spares FastAPI checking what the engine has just made."""
    return Response(orjson.dumps(body), status, media_type="application/json")
