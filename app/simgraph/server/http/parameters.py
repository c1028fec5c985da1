"""What many routes take, how their query strings are read, and how they answer."""

import re
from collections.abc import Callable, Coroutine
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import parse_qsl, unquote_to_bytes

import orjson
from fastapi import Path, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BeforeValidator
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.types import Scope

from simgraph.choices import PostModelName
from simgraph.errors import InvalidInputError
from simgraph.network.text import MAX_ID_LENGTH, MAX_LABEL_LENGTH
from simgraph.server.http.shapes import MOST_POSTS
from simgraph.server.service import LiveService


class _WholeId(PathConvertor):
    """An id, slashes and all, unless the path names something about it: DELETE …/similar erases no one."""

    regex = (
        r"(?!.*/(?:recommendations|similar|explanation|audience|spread|who-to-follow|bubble|rank|export)$).+"
    )


register_url_convertor("id", _WholeId())

_DECODED = BeforeValidator(lambda sent: unquote_to_bytes(sent.encode("latin-1")).decode())
_LENGTH: dict[str, Any] = {"min_length": 1, "max_length": MAX_ID_LENGTH}

UserPath = Annotated[str, Path(**_LENGTH, description="A user's id.", examples=["u1"]), _DECODED]
PostPath = Annotated[str, Path(**_LENGTH, description="A post's id.", examples=["p1"]), _DECODED]
JobPath = Annotated[str, Path(max_length=64), _DECODED]
UserQuery = Annotated[str, Query(**_LENGTH, description="A user's id.", examples=["u1"])]
PostQuery = Annotated[str, Query(**_LENGTH, description="A post's id.", examples=["p1"])]
Limit = Annotated[int, Query(ge=1, le=100)]
Model = Annotated[
    PostModelName | None,
    Query(description="By default the feed's. Only `feed` has fallbacks and serves unknown users."),
]
FeedName = Annotated[str, Query(max_length=64, description="A named feed.", examples=["default"])]
Hashtag = Annotated[
    str | None, Query(min_length=1, max_length=MAX_LABEL_LENGTH, description="Only posts with this hashtag.")
]
Topic = Annotated[int | None, Query(ge=0, lt=2**31, description="Only posts of the topic with this id.")]
Excluded = Annotated[
    list[str], Query(max_length=MOST_POSTS, description="A post to leave out. Repeat it for more.")
]
Explore = Annotated[
    float, Query(ge=0, le=1, description="How much to favour posts from other bubbles that suit the user.")
]
Languages = Annotated[list[str], Query(description="Only posts in these languages: `en,fr`, or repeated.")]
Groups = Annotated[list[str], Query(description="A group whose posts count too. Repeat it for more.")]


def service_of(request: Request) -> LiveService:
    service: LiveService = request.app.state.service
    return service


def listed(values: list[str]) -> list[str]:
    """Split `en, fr` into languages. This is not for ids, which may hold commas and blanks."""
    return [part.strip() for value in values for part in value.split(",") if part.strip()]


def answer(body: Any, status: int = 200) -> Response:
    """Encode a JSON response directly, which spares FastAPI checking what the engine has just made."""
    return Response(orjson.dumps(body), status, media_type="application/json")


_ID_LISTS = re.compile(rb"(?<![^&])(groups=|exclude=)[^&]*")


class StrictRoute(APIRoute):
    """A route that, under /v1, refuses the query parameters that it does not declare, and two values for one.

    A dependency would cost far more.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def strictly(request: Request) -> Response:
            self.query_of(request.scope)
            return await handle(request)

        return strictly if self.path.startswith("/v1/") else handle

    def query_of(self, scope: Scope) -> dict[str, Any]:
        """Read a request's query as a text, or a list of them, for each name. The scope's is made regular."""
        given: dict[str, Any] = {}
        if query := scope["query_string"]:
            _require_utf8(query)
            scope["query_string"] = query = _with_ids_repeated(query)
            for name, value in parse_qsl(query.decode(), keep_blank_values=True):
                if (is_list := self._is_list.get(name)) is None:
                    advice = ", ".join(self._is_list) or "none"
                    raise InvalidInputError(
                        f"There is no query parameter {name!r:.60}. This route takes {advice}."
                    )
                if is_list:
                    given.setdefault(name, []).append(value)
                elif name in given:
                    raise InvalidInputError(f"{name}: it is given more than once. Send one value.")
                else:
                    given[name] = value
        return given

    @cached_property
    def _is_list(self) -> dict[str, bool]:
        return {field.alias: isinstance(field.default, list) for field in self.dependant.query_params}


def _require_utf8(query: bytes) -> None:
    """Refuse what Starlette would garble into another id."""
    try:
        unquote_to_bytes(query.decode("ascii")).decode()
    except UnicodeDecodeError:
        raise InvalidInputError(f"Cannot read the query {query!r:.60}. Percent-encode it as UTF-8.") from None


def _with_ids_repeated(query: bytes) -> bytes:
    """Turn `groups=a,b` into `groups=a&groups=b`, while a comma still differs from an id's own `%2C`."""
    return (
        _ID_LISTS.sub(lambda found: found[0].replace(b",", b"&" + found[1]), query)
        if b"," in query
        else query
    )
