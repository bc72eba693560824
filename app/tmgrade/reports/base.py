from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

REPORT_VERSION = 1

Severity = Literal["error", "warning"]

# Full precision in Python, four places in JSON. Adding 0.0 turns -0.0 into 0.0.
Number = Annotated[float, PlainSerializer(lambda value: round(value, 4) + 0.0, float, when_used="json")]


class Model(BaseModel):
    # Building validators on first use keeps the command quick to start.
    model_config = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)


class Figure(Model):
    value: Number | None = Field(description="Null when there was nothing to check.")
    reason: str | None = Field(default=None, description="Why the value is null.")
