"""Reads query strings strictly, since a misread one gives a wrong feed that looks right."""

import re
from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import unquote_to_bytes

from fastapi import Request, Response
from fastapi.routing import APIRoute

from simgraph.errors import InvalidInputError

_GROUPS = re.compile(rb"(?<![^&])groups=[^&]*")


class StrictRoute(APIRoute):
    """Under /v1, refuses the query parameters that it does not declare. A dependency would cost far more."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, known = super().get_route_handler(), [field.alias for field in self.dependant.query_params]
        advice = f"This route takes {', '.join(known)}." if known else "This route takes none."

        async def strictly(request: Request) -> Response:
            if query := request.scope["query_string"]:
                _require_utf8(query)
                request.scope["query_string"] = _with_groups_repeated(query)
                for name in request.query_params:
                    if name not in known:
                        raise InvalidInputError(f"There is no query parameter {name!r:.60}. {advice}")
            return await handle(request)

        return strictly if self.path.startswith("/v1/") else handle


def _require_utf8(query: bytes) -> None:
    """Refuse what Starlette would garble into another id."""
    try:
        unquote_to_bytes(query.decode("ascii")).decode()
    except UnicodeDecodeError:
        raise InvalidInputError(f"Cannot read the query {query!r:.60}. Percent-encode it as UTF-8.") from None


def _with_groups_repeated(query: bytes) -> bytes:
    """Turn `groups=a,b` into `groups=a&groups=b`, while a comma still differs from an id's own `%2C`."""
    return _GROUPS.sub(lambda found: found[0].replace(b",", b"&groups="), query) if b"," in query else query
