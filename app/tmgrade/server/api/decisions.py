"""Routes that say whether a run is better, and whether it may ship."""

from typing import Annotated

from fastapi import Request, Response
from pydantic import BeforeValidator

from tmgrade.reports.comparison import Comparison
from tmgrade.reports.gate import Gate, GateResult
from tmgrade.runs.decisions.gate_reader import parse_gate
from tmgrade.server.api.replies import JSON, NOT_MODIFIED, conditional
from tmgrade.server.api.routing import JudgeName, RunName, make_router, needs, service_of
from tmgrade.server.service import decisions

router = make_router("decisions")

# Our reader goes first: it suggests the name that was meant, as it does for a gate in a file.
GateBody = Annotated[Gate, BeforeValidator(parse_gate)]


@router.get(
    "/v1/runs/{run}/compare/{baseline}",
    response_model=Comparison,
    responses=NOT_MODIFIED,
    openapi_extra=needs("read"),
)
async def compare_runs(
    request: Request, run: RunName, baseline: RunName, judge: JudgeName = None
) -> Response:
    """How a run differs from a baseline, paired over the systems that both expect."""
    service = service_of(request)
    return await conditional(
        request,
        lambda: decisions.comparison_tag(service, run, baseline),
        lambda: decisions.compare(service, run, baseline, judge).map(Comparison.model_dump_json),
        JSON,
    )


@router.post("/v1/runs/{run}/gate", openapi_extra=needs("read"))
def gate_run(request: Request, run: RunName, gate: GateBody) -> GateResult:
    """Hold a run to floors, ceilings, drops and requirements. A failed gate is a 200 with `passed` false."""
    return decisions.gate(service_of(request), run, gate)
