"""The web application: the page's files, its calls, and its frames and clips.

A call is a function in a routes module's `CALLS`. It is served as POST /api/NAME, and gets the `AppState`
and the JSON body's fields, which pydantic checks against its annotations. It returns JSON or a Response.
A function in `UPLOADS` gets the body itself as `content`, and its other arguments from the query string.
"""

import json
import mimetypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError, validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from posesearch.errors import Error
from posesearch.web.guard import OriginGuard, TooLarge, limited_body
from posesearch.web.records import json_response
from posesearch.web.routes import exports, files, folders, frames, search, study, verdicts
from posesearch.web.state import AppState

CALLS = (
    *search.CALLS,
    *frames.CALLS,
    *files.CALLS,
    *folders.CALLS,
    *exports.CALLS,
    *study.CALLS,
    *verdicts.CALLS,
)
UPLOADS = (*frames.UPLOADS, *verdicts.UPLOADS, *study.UPLOADS)
MAX_CALL_MEGABYTES, MAX_UPLOAD_MEGABYTES = 2, 64
CACHE_FOREVER = {"Cache-Control": "private, max-age=31536000, immutable"}  # a film's key names its content


async def _call_arguments(request: Request) -> dict[str, Any]:
    body = await limited_body(request, MAX_CALL_MEGABYTES)
    try:
        return {**json.loads(body or b"{}")}  # pydantic's own parser refuses a file name that is not Unicode
    except (ValueError, TypeError, RecursionError):
        raise Error("this call takes a JSON object; reload the page") from None


async def _upload_arguments(request: Request) -> dict[str, Any]:
    return {**request.query_params, "content": await limited_body(request, MAX_UPLOAD_MEGABYTES)}


def api_route(app: AppState, function: Callable[..., Any]) -> Route:
    """Return the route of one call or upload."""
    validated = validate_call(config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))(function)
    read_arguments = _upload_arguments if function in UPLOADS else _call_arguments

    async def endpoint(request: Request) -> Response:
        arguments = await read_arguments(request)
        value = await run_in_threadpool(lambda: validated(app, **arguments))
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

    def frame(request: Request) -> Response:
        try:
            return FileResponse(frames.frame_file(app, **request.path_params), headers=CACHE_FOREVER)
        except (Error, OSError):  # as on an unplugged drive: the page then shows the stickman alone
            return Response(status_code=204)

    def clip(request: Request) -> Response:
        return FileResponse(frames.clip_file(app, **request.path_params), headers=CACHE_FOREVER)

    mimetypes.add_type("text/javascript", ".js")  # Windows may know it as plain text, which no browser runs
    routes = [
        *(api_route(app, function) for function in (*CALLS, *UPLOADS)),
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
