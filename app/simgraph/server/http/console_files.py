"""The console's static files, which hold no data and so need no key."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from xstatic.pkg import d3

_FOLDER = Path(__file__).with_name("console")

# With Trusted Types required and none allowed, no string can become markup, whatever a script tries.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
# A report brings its own styles and pictures, so it is shown in a frame that can run and fetch nothing.
_FRAME_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


class _Files(StaticFiles):
    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        response.headers.update(
            {
                "Content-Security-Policy": _FRAME_POLICY if Path(full_path).name == "frame.html" else _POLICY,
                "X-Content-Type-Options": "nosniff",
                "Referrer-Policy": "no-referrer",
                "Cache-Control": "no-cache",  # an upgrade must not meet modules from before it
            }
        )
        return response


def add_console(app: FastAPI) -> None:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain
    files = _Files(directory=_FOLDER)
    app.mount("/static/console", files)
    app.mount("/static/d3", _Files(directory=d3.BASE_DIR))

    @app.get("/", include_in_schema=False)
    async def console(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)
