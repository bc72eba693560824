"""The route that scores retest verdicts."""

from typing import Annotated

from pydantic import BeforeValidator

from tmgrade.reports.inputs import Input
from tmgrade.retest import RetestReport, score_retest
from tmgrade.retest.inputs import RetestExport, RetestGroundTruth, read_export, read_ground_truth
from tmgrade.server.api.routing import make_router, needs

router = make_router("retests")


class Retest(Input):
    # Our readers go first, so that a refusal reads as it does for a file.
    export: Annotated[RetestExport, BeforeValidator(lambda value: read_export(value))]
    ground_truth: Annotated[RetestGroundTruth, BeforeValidator(lambda value: read_ground_truth(value))]


@router.post("/v1/retests/score", openapi_extra=needs("submit", "read"))
def score_retest_verdicts(retest: Retest) -> RetestReport:
    """Score a retest tool's verdicts and store nothing. A failed retest is a 200 with `passed` false."""
    return score_retest(retest.export, retest.ground_truth)
