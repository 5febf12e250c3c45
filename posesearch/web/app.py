"""The routes. A call is a POST whose JSON object holds the keywords of one plain function."""

import inspect
import json
import mimetypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from posesearch.errors import Error
from posesearch.web.guard import Guard, TooLarge, limited_body
from posesearch.web.routes import exports, files, frames, search
from posesearch.web.state import AppState

CALLS: tuple[Callable[..., Any], ...] = (
    *(
        search.skeleton,
        search.search,
        search.timelines,
        search.film_hits,
        search.overview,
        search.save_classifier,
    ),
    *(frames.people, frames.playback, exports.export, exports.counts),
    *(files.status, files.films, files.folder, files.add, files.stop),
    *(files.remove, files.remove_classifier),
)
CALL_MEGABYTES, PICTURE_MEGABYTES = 2, 64
FOREVER = {"Cache-Control": "private, max-age=31536000, immutable"}  # a film's key names its content


def json_response(value: Any, status: int = 200) -> Response:
    """Escaped to ASCII, which also carries a file name that is not valid Unicode."""
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


def keywords(function: Callable[..., Any], body: bytes) -> dict[str, Any]:
    """A body's fields, if they are the function's parameters after the site and have their types."""
    _, *parameters = inspect.signature(function).parameters.values()
    kinds = {each.name: int | float if each.annotation is float else each.annotation for each in parameters}
    try:
        fields = json.loads(body or b"{}")
        if fields.keys() == kinds.keys() and all(isinstance(fields[name], kinds[name]) for name in kinds):
            return fields
    except (ValueError, AttributeError, RecursionError):
        pass
    raise Error(
        f"{function.__name__} takes a JSON object of {', '.join(kinds) or 'nothing'}; reload the page"
    )


def create_app(site: AppState) -> Starlette:
    def call(function: Callable[..., Any]) -> Route:
        async def endpoint(request: Request) -> Response:
            fields = keywords(function, await limited_body(request, CALL_MEGABYTES))
            value = await run_in_threadpool(function, site, **fields)
            return value if isinstance(value, Response) else json_response(value)

        return Route(f"/api/{function.__name__}", endpoint, methods=["POST"])

    async def picture(request: Request) -> Response:
        content = await limited_body(request, PICTURE_MEGABYTES)
        return json_response(await run_in_threadpool(frames.picture, site, content))

    def still(request: Request) -> Response:
        """A frame that cannot be read, as on an unplugged drive, is no fault: its stickman is shown alone."""
        try:
            return FileResponse(frames.still(site, **request.path_params), headers=FOREVER)
        except (Error, OSError):
            return Response(status_code=204)

    def clip(request: Request) -> Response:
        return FileResponse(frames.clip(site, **request.path_params), headers=FOREVER)

    def refuse(request: Request, error: Exception) -> Response:
        text = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        return json_response({"error": str(text)}, 413 if isinstance(error, TooLarge) else 400)

    mimetypes.add_type("text/javascript", ".js")  # Windows may know it as plain text, which no browser runs
    routes = [
        *map(call, CALLS),
        Route("/api/picture", picture, methods=["POST"]),
        Route("/stills/{film}/{time:float}", still),
        Route("/clips/{film}/{start:float}/{end:float}", clip),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard)],
        exception_handlers=dict.fromkeys((Error, OSError, ClientDisconnect), refuse),
    )
