"""One reviewer's answers about one prediction, as JSON."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from tmgrade.reports.answers import Again
from tmgrade.reports.inputs import Input
from tmgrade.review.rows import MOST_ROWS, About, Location, Sheet, SheetRow, Upload

_Rating = Annotated[int, Field(ge=1, le=5, strict=True)]
_Stride = Annotated[list[Literal["S", "T", "R", "I", "D", "E"]], Field(max_length=6)]
_Cia = Annotated[list[Literal["C", "I", "A"]], Field(max_length=3)]


class OverallInput(Input):
    clear_scenarios: _Rating
    enhances_experience: _Rating
    would_threat_model_again: Again
    notes: str = ""


class ThreatInput(Input):
    threat_id: str
    realistic: _Rating
    false_positive: StrictBool
    notes: str = ""


class LabelInput(Input):
    """A reviewer's changes to one threat's letters. With none, it confirms the model's."""

    threat_id: str
    stride_add: _Stride = Field(default_factory=list)
    stride_remove: _Stride = Field(default_factory=list)
    cia_add: _Cia = Field(default_factory=list)
    cia_remove: _Cia = Field(default_factory=list)
    notes: str = ""


class ReviewInput(Input):
    """Any part of a review. What it leaves out stays as it was."""

    overall: OverallInput | None = None
    threats: list[ThreatInput] = Field(default_factory=list, max_length=MOST_ROWS)
    labels: list[LabelInput] = Field(default_factory=list, max_length=MOST_ROWS)

    def as_upload(self, prediction_id: str) -> Upload:
        entries: list[tuple[Sheet, str, Input]] = (
            [("overall", "/overall", self.overall)] if self.overall else []
        )
        entries += [("threats", f"/threats/{n}", entry) for n, entry in enumerate(self.threats)]
        entries += [("labels", f"/labels/{n}", entry) for n, entry in enumerate(self.labels)]
        upload, about = Upload(), About(prediction_id)
        for sheet, pointer, entry in entries:
            values = entry.model_dump()
            threat_id, notes = values.pop("threat_id", ""), values.pop("notes")
            place, clears = Location(pointer=pointer), "notes" in entry.model_fields_set
            upload.rows.append(SheetRow(place, sheet, "", about, threat_id, values, notes, clears))
        return upload
