"""The OpenAPI document: FastAPI's, with our refusals in place of its own."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from tmgrade.server.api.examples import PREDICTION, reply_examples
from tmgrade.server.api.problems import PROBLEM_JSON, Problem

_REFUSED = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}


def describe(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(
        title=app.title, version=app.version, description=app.description, routes=app.routes
    )
    components = document["components"]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    components["schemas"]["Problem"] = Problem.model_json_schema(mode="serialization")
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    for name, example in reply_examples().items():
        components["schemas"][name]["examples"] = [example]
    for path in ("/v1/grade", "/v1/runs/{run}/predictions"):
        document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["example"] = PREDICTION
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            for status, meaning in _refusals(path, method, operation).items():
                operation["responses"][str(status)] = {"description": meaning, "content": _REFUSED}
    return document


def _refusals(path: str, method: str, operation: dict[str, Any]) -> dict[int, str]:
    has_body = "requestBody" in operation
    possible = {
        401: (operation["security"], "No token, or an unknown one."),
        403: (True, "The token lacks the scope, or the request comes from another site or host name."),
        404: ("{" in path, "There is no such thing."),
        408: (has_body, "The body did not arrive in time."),
        409: (method in ("put", "post") and "{" in path, "The run's state does not allow it."),
        413: (has_body, "The body is over the limit, as sent or once inflated."),
        415: (has_body, "The Content-Encoding is not gzip."),
        422: (has_body or "parameters" in operation, "The request cannot be carried out; `detail` says why."),
        503: (path != "/healthz", "The service is busy, or cannot use its database. See `Retry-After`."),
    }
    return {status: meaning for status, (applies, meaning) in possible.items() if applies}
