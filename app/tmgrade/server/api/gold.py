"""Routes for gold systems: the task that a pipeline fetches, and the answers that it may not."""

import hashlib
import json
from typing import Annotated, Any

from fastapi import Body, Path, Query, Request, Response

from tmgrade.reports.resources import GoldSummary, Page
from tmgrade.server.api.replies import JSON, MARKDOWN, NOT_MODIFIED, returns, tagged
from tmgrade.server.api.routing import caller_of, make_router, needs, service_of
from tmgrade.server.service import gold
from tmgrade.server.service.core import NAME_PATTERN

router = make_router("gold")

SystemId = Annotated[str, Path(pattern=NAME_PATTERN, examples=["support-copilot"])]
_TASK = needs("read", "submit", "review", "judge")


@router.get("/v1/gold", openapi_extra=_TASK)
def list_gold(
    request: Request, suite: Annotated[str | None, Query(description="By default, the default suite.")] = None
) -> Page[GoldSummary]:
    """The systems that a new run expects."""
    return Page(items=gold.summaries(service_of(request), suite), next_cursor=None)


@router.get(
    "/v1/gold/{system_id}", response_model=dict[str, Any], responses=NOT_MODIFIED, openapi_extra=needs("read")
)
def get_gold(request: Request, system_id: SystemId) -> Response:
    """The inventory (see `/v1/schemas/gold`), with its `contract`, `known_threats` and `sha256` added."""
    found = gold.get(service_of(request), system_id)
    return tagged(request, found.key, lambda: json.dumps(gold.as_document(found)), JSON)


@router.get(
    "/v1/gold/{system_id}/threats",
    response_model=dict[str, Any],
    responses=NOT_MODIFIED,
    openapi_extra=needs("read", "review", "judge"),
)
def get_known_threats(request: Request, system_id: SystemId) -> Response:
    """The system's `threats.json` (see `/v1/schemas/threats`). These are answers, not the task."""
    found = gold.get(service_of(request), system_id)
    known = gold.known_threats(found)
    return tagged(request, found.key, lambda: json.dumps(known), JSON)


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
        dict[str, Any],
        Body(description="An inventory, with any `contract`, `known_threats` and `task_files`."),
    ],
) -> GoldSummary:
    """Add or replace a system, for new runs. It outlives restarts and overrides the gold folder."""
    summary, is_new = gold.upload(service_of(request), system_id, inventory, caller_of(request))
    response.status_code = 201 if is_new else 200
    return summary


@router.delete("/v1/gold/{system_id}", status_code=204, openapi_extra=needs("admin"))
def retire_gold(request: Request, system_id: SystemId) -> None:
    """Retire a system for new runs. Runs that pinned it keep it."""
    gold.retire(service_of(request), system_id)


@router.get(
    "/v1/gold/{system_id}/description.md",
    response_class=Response,
    responses=returns(MARKDOWN) | NOT_MODIFIED,
    openapi_extra=_TASK,
)
def get_description(request: Request, system_id: SystemId) -> Response:
    """The design document that a pipeline reads in the format `text`, in UTF-8."""
    content = gold.description(service_of(request), system_id)
    return tagged(request, hashlib.sha256(content).hexdigest()[:32], lambda: content, MARKDOWN)


@router.get("/v1/gold/{system_id}/context", openapi_extra=_TASK)
def get_context(request: Request, system_id: SystemId) -> dict[str, Any]:
    """What the operator tells a pipeline, beside the diagram."""
    return gold.get(service_of(request), system_id).context
