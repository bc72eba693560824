"""What proxies, monitors and browsers expect of any HTTP service."""

from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tmgrade.server.api.parameters import IGNORED_HEADER


class Mounted:
    """Serves under `root_path`, whether or not a proxy has taken it off, and puts it on every `Location`."""

    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self.app = app
        self.root_path = root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        root = self.root_path or scope.get("root_path", "").rstrip("/")
        if scope["type"] != "http" or not root:
            await self.app(scope, receive, send)
            return
        path: str = scope["path"]
        within = path.removeprefix(root) if f"{path}/".startswith(f"{root}/") else path

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("location", "").startswith("/"):
                    headers["location"] = quote(root) + headers["location"]
            await send(message)

        await self.app({**scope, "root_path": root, "path": root + (within or "/")}, receive, sending)


class HeadAsGet:
    """Every GET route answers HEAD. The server leaves the body out, since its own scope still says HEAD."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "HEAD":
            await self.app(scope, receive, send)
            return
        as_get = {**scope, "method": "GET"}
        try:
            await self.app(as_get, receive, send)
        finally:
            scope["route"] = as_get.get("route")  # for the log and the metrics


def cross_origin(app: ASGIApp, origins: frozenset[str]) -> ASGIApp:
    """Lets pages of `origins` call with a bearer token, but never with a visitor's cookie."""
    return CORSMiddleware(
        app,
        allow_origins=origins,
        allow_methods=["DELETE", "GET", "HEAD", "POST", "PUT"],
        allow_headers=["Authorization", "Content-Encoding", "If-None-Match", "X-Request-ID"],
        expose_headers=["ETag", "Location", "Retry-After", IGNORED_HEADER, "X-Request-ID"],
    )
