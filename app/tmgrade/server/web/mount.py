"""The addresses on a page: under the request's sub-path (its ASGI `root_path`), and by its chosen judge.

Code names a page by its address within the service. The prefix goes on at the edge: in a template's `url`,
and for a redirect in the server's middleware.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import quote

from fastapi import Request

from tmgrade.server.web.wording import url

# Not template variables, since an imported macro sees none of those.
_prefix: ContextVar[str | None] = ContextVar("prefix", default=None)
_judge: ContextVar[str | None] = ContextVar("judge", default=None)


def prefix_of(request: Request) -> str:
    return quote(request.scope.get("root_path", "").rstrip("/"))


def path_within(request: Request) -> str:
    """The request's path within the service, whether or not a proxy has taken the prefix off."""
    path: str = request.scope["path"]
    root = request.scope.get("root_path", "").rstrip("/")
    return (path.removeprefix(root) if f"{path}/".startswith(f"{root}/") else path) or "/"


@contextmanager
def links_for(request: Request, judge: str | None = None) -> Iterator[None]:
    prefix, chosen = _prefix.set(prefix_of(request)), _judge.set(judge or None)
    try:
        yield
    finally:
        _prefix.reset(prefix)
        _judge.reset(chosen)


def mounted_url(path: str, /, **query: object) -> str:
    """Empty outside `links_for`: a download stands alone, and links to nothing."""
    prefix = _prefix.get()
    return "" if prefix is None else prefix + url(path, **query)


def judged_url(path: str, /, **query: object) -> str:
    """The address of a result, by the judge that this page was asked to show."""
    return mounted_url(path, **({"judge": _judge.get()} | query))
