"""Naming the query parameters that a route does not read: `?epoch=2` must not pass for `?trial=2`."""

from fnmatch import fnmatchcase
from urllib.parse import quote

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import APIRoute

IGNORED_HEADER = "Tmgrade-Ignored-Parameters"
_MOST_NAMES = 20
_LONGEST_NAME = 100
# What routes take from the query without declaring it, as patterns of a path and of a name.
_UNDECLARED = {"/v1/runs": "metadata.*", "/review*": "reviewer"}


class KnownParameters:
    def __init__(self, route: APIRoute) -> None:
        fields = get_flat_params(route.dependant)
        self._names = {field.alias for field in fields if isinstance(field.field_info, Query)}
        self._patterns = [name for path, name in _UNDECLARED.items() if fnmatchcase(route.path, path)]

    def ignored(self, request: Request) -> list[str]:
        """The query parameters that the route does not read, percent-encoded to be safe in a header."""
        if not request.scope["query_string"]:
            return []
        names = [name for name in request.query_params if name and not self._knows(name)]
        return [quote(name, safe="")[:_LONGEST_NAME] for name in names[:_MOST_NAMES]]

    def _knows(self, name: str) -> bool:
        return name in self._names or any(fnmatchcase(name, pattern) for pattern in self._patterns)
