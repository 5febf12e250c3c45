"""The web application: the page's files, its calls, and its frames and clips.

A call is a function in a routes module's `CALLS`. It is served as POST /api/NAME, and gets the `AppState`
and the JSON body's fields, which pydantic checks against its annotations. It returns JSON or a Response.
"""

import json
import mimetypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ValidationError, validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from posesearch.errors import Error
from posesearch.web.guard import OriginGuard, TooLarge, limited_body
from posesearch.web.routes import exports, files, folders, frames, search
from posesearch.web.state import AppState

CALLS = (*search.CALLS, *frames.CALLS, *files.CALLS, *folders.CALLS, *exports.CALLS)
MAX_CALL_MEGABYTES, MAX_PICTURE_MEGABYTES = 2, 64
CACHE_FOREVER = {"Cache-Control": "private, max-age=31536000, immutable"}  # a film's key names its content


def json_response(value: Any, status: int = 200) -> Response:
    """Return JSON that is escaped to ASCII, which also carries a file name that is not valid Unicode."""
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


def call_route(app: AppState, function: Callable[..., Any]) -> Route:
    """Return the route of one call."""
    validated = validate_call(function, config={"arbitrary_types_allowed": True, "allow_inf_nan": False})

    async def endpoint(request: Request) -> Response:
        body = await limited_body(request, MAX_CALL_MEGABYTES)
        try:
            fields = {**json.loads(body or b"{}")}  # pydantic's own parser refuses such file names
        except (ValueError, TypeError, RecursionError):
            raise Error(f"{function.__name__} takes a JSON object; reload the page") from None
        value = await run_in_threadpool(lambda: validated(app, **fields))
        return value if isinstance(value, Response) else json_response(value)

    return Route(f"/api/{function.__name__}", endpoint, methods=["POST"])


def error_response(request: Request, error: Exception) -> Response:
    """Return an expected failure as `{"error": message}`."""
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    elif isinstance(error, ValidationError):
        first = error.errors()[0]
        name = next((part for part in reversed(first["loc"]) if isinstance(part, str)), "the request")
        message = f"{name} cannot be used ({first['msg'].lower()}); check the address, or reload the page"
    return json_response({"error": message}, 413 if isinstance(error, TooLarge) else 400)


def create_app(app: AppState) -> Starlette:
    """Return the ASGI application that serves a library."""

    async def picture(request: Request) -> Response:
        content = await limited_body(request, MAX_PICTURE_MEGABYTES)
        return json_response(await run_in_threadpool(frames.picture, app, content))

    def frame(request: Request) -> Response:
        try:
            return FileResponse(frames.frame_file(app, **request.path_params), headers=CACHE_FOREVER)
        except (Error, OSError):  # as on an unplugged drive: the page then shows the stickman alone
            return Response(status_code=204)

    def clip(request: Request) -> Response:
        return FileResponse(frames.clip_file(app, **request.path_params), headers=CACHE_FOREVER)

    mimetypes.add_type("text/javascript", ".js")  # Windows may know it as plain text, which no browser runs
    routes = [
        *(call_route(app, function) for function in CALLS),
        Route("/api/picture", picture, methods=["POST"]),
        Route("/frames/{film}/{time:float}", frame),
        Route("/clips/{film}/{start:float}/{end:float}", clip),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
    ]
    expected = (Error, OSError, ValidationError, ClientDisconnect)
    return Starlette(
        routes=routes,
        middleware=[Middleware(OriginGuard)],
        exception_handlers=dict.fromkeys(expected, error_response),
    )
