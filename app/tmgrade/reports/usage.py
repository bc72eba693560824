"""What it took to write a prediction."""

from typing import Annotated

from pydantic import Field

from tmgrade.reports.base import Model
from tmgrade.reports.inputs import Input

Tokens = Annotated[int | None, Field(ge=0, le=10**12)]
Amount = Annotated[float | None, Field(ge=0, le=10**9, allow_inf_nan=False)]


class Usage(Input):
    """What one prediction cost, as its sender gave it. What was not given is null, which is not 0."""

    input_tokens: Tokens = None
    output_tokens: Tokens = None
    seconds: Amount = None
    cost_usd: Amount = None

    @property
    def given(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True)


USAGE_FIGURES = tuple(Usage.model_fields)


class UsageTotal(Model):
    """One usage figure, over the current revisions that gave it. A run's includes unreadable ones."""

    total: float | None
    mean: float | None
    predictions: int
