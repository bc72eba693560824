"""What a call's outcome puts in its slot."""

from tmgrade.runner.calling.call import Failure, Outcome
from tmgrade.runs.failed_calls import failed_call

# Providers' codes, by which grading knows that the failure is the model's own.
_CODES = {Failure.REFUSED: "refusal", Failure.CUT_OFF: "length"}


def answer_of(outcome: Outcome) -> bytes | None:
    """The bytes to store for an outcome. None if it failed through no fault of the model."""
    if outcome.failure is None:
        return outcome.content
    if not outcome.failure.is_the_models:
        return None
    return failed_call(_CODES.get(outcome.failure, "malformed_model_output"), outcome.detail, outcome.content)
