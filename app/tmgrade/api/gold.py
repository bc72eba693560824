"""Routes for gold systems: the task that a pipeline fetches, and the answers that it may not."""

import hashlib
import json
from typing import Annotated, Any, Literal

from fastapi import Body, Path, Request, Response

from tmgrade.api.replies import JSON, NOT_MODIFIED, returns, tagged
from tmgrade.api.routing import make_router, needs, service_of
from tmgrade.reports.resources import GoldSummary, Page
from tmgrade.service import gold
from tmgrade.service.core import NAME_PATTERN

router = make_router("gold")

SystemId = Annotated[str, Path(pattern=NAME_PATTERN, examples=["support-copilot"])]
_TASK = needs("read", "submit", "review")
_DIAGRAMS = {"mmd": "text/plain", "svg": "image/svg+xml", "png": "image/png"}


@router.get("/v1/gold", openapi_extra=_TASK)
def list_gold(request: Request) -> Page[GoldSummary]:
    """The systems that a new run expects."""
    return Page(items=gold.summaries(service_of(request)), next_cursor=None)


@router.get(
    "/v1/gold/{system_id}", response_model=dict[str, Any], responses=NOT_MODIFIED, openapi_extra=needs("read")
)
def get_gold(request: Request, system_id: SystemId) -> Response:
    """The inventory (see `/v1/schemas/gold`), with its `contract` and `sha256` added."""
    found = gold.get(service_of(request), system_id)
    return tagged(request, found.sha256, lambda: json.dumps(gold.as_document(found)), JSON)


@router.put(
    "/v1/gold/{system_id}",
    status_code=201,
    responses={200: {"model": GoldSummary, "description": "The system was replaced."}},
    openapi_extra=needs("admin"),
)
def put_gold(
    request: Request,
    response: Response,
    system_id: SystemId,
    inventory: Annotated[
        dict[str, Any], Body(description="An inventory, with any label contract as `contract`.")
    ],
) -> GoldSummary:
    """Add or replace a system, for new runs. It outlives restarts and overrides the gold folder."""
    summary, is_new = gold.upload(service_of(request), system_id, inventory)
    response.status_code = 201 if is_new else 200
    return summary


@router.delete("/v1/gold/{system_id}", status_code=204, openapi_extra=needs("admin"))
def retire_gold(request: Request, system_id: SystemId) -> None:
    """Retire a system for new runs. Runs that pinned it keep it."""
    gold.retire(service_of(request), system_id)


@router.get("/v1/gold/{system_id}/context", openapi_extra=_TASK)
def get_context(request: Request, system_id: SystemId) -> dict[str, Any]:
    """What the operator tells a pipeline, beside the diagram."""
    return gold.get(service_of(request), system_id).context


@router.get(
    "/v1/gold/{system_id}/diagram.{kind}",
    response_class=Response,
    responses=returns(*_DIAGRAMS.values()) | NOT_MODIFIED,
    openapi_extra=_TASK,
)
def get_diagram(request: Request, system_id: SystemId, kind: Literal["mmd", "svg", "png"]) -> Response:
    """The diagram that a pipeline reads."""
    service = service_of(request)
    found = gold.get(service, system_id)
    diagram = gold.diagram(service, found, kind)
    response = tagged(request, hashlib.sha256(diagram).hexdigest()[:32], lambda: diagram, _DIAGRAMS[kind])
    # An SVG from a gold folder is somebody's file, and must not run scripts under this origin.
    response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; sandbox"
    return response
