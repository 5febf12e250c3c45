"""Only the page itself, in a browser on this machine, may talk to the server."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from posesearch.errors import Error

LOCAL_HOSTS = ("127.0.0.1", "localhost")
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def is_foreign(headers: Headers, path: str) -> bool:
    """Return whether a request comes from another site, by DNS rebinding or as a cross-site request.

    Any port is accepted, as a tunnel may change it. A link from elsewhere may open the page, but no more.
    """
    host = headers.get("host", "").lower()
    name, _, port = host.partition(":")
    return (
        name not in LOCAL_HOSTS
        or not (port or "80").isdecimal()
        or headers.get("origin", f"http://{host}") != f"http://{host}"
        or (path != "/" and headers.get("sec-fetch-site", "none") not in ("same-origin", "none"))
    )


class OriginGuard:
    """ASGI middleware that refuses other sites' requests, and adds the security headers to every response."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on to the app, or answer 403 if it comes from another site."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if is_foreign(Headers(scope=scope), scope["path"]):
            app = PlainTextResponse("posesearch answers only its own page, at 127.0.0.1 or localhost", 403)
        await app(scope, receive, send_with_headers)


class TooLarge(Error):
    """A request's body is over its limit."""


async def limited_body(request: Request, megabytes: int) -> bytes:
    """Return a request's body. Raise `TooLarge` as soon as it is announced as, or turns out, too long."""
    refusal = TooLarge(f"that is larger than the {megabytes} MB that the page takes; send something smaller")
    if int(request.headers.get("content-length", 0)) > megabytes << 20:
        raise refusal
    body = bytearray()
    async for block in request.stream():
        body += block
        if len(body) > megabytes << 20:
            raise refusal
    return bytes(body)
