"""The two files of a retest: a tool's export, and the ground truth that a person writes for it."""

import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from tmgrade.core.errors import TmgradeError
from tmgrade.core.jsonio.validation import Fault, refuse
from tmgrade.core.text.phrasing import did_you_mean, quote, snippet
from tmgrade.reports.inputs import Input

Status = Literal["still_open", "fixed", "inconclusive"]
TODO = "TODO"

_STATUSES = get_args(Status)
_LONGEST_MS = 1e15  # keeps any total finite


class InvalidExportError(TmgradeError):
    code = "invalid-export"


class InvalidGroundTruthError(TmgradeError):
    code = "invalid-ground-truth"


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should not be true or false")
    return value


def _id_text(value: Any) -> Any:
    """A finding's id as text, so that 7 and "7" are the same finding."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if type(value) is int else value


def _status_text(value: Any) -> Any:
    """A status in its canonical form, such as `still_open`. An unknown one stays as typed."""
    spelt = "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else None
    return spelt if spelt in _STATUSES else value


_TypedStatus = Annotated[Status, BeforeValidator(_status_text)]
_FindingId = Annotated[str, BeforeValidator(_id_text, json_schema_input_type=int | str)]
_Title = Annotated[str, Field(pattern=r"\S")]


class _Open(BaseModel):
    """An object that may carry other keys than those that are read."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


class RetestEvidence(_Open):
    elapsed_ms: Annotated[float, Field(ge=0, le=_LONGEST_MS), BeforeValidator(_not_boolean)] | None = None


class RetestVerdict(_Open):
    id: Annotated[int, BeforeValidator(_not_boolean)] = Field(description="The highest of a finding counts.")
    finding_id: _FindingId
    status: _TypedStatus
    evidence: RetestEvidence | None = None

    @model_validator(mode="before")
    @classmethod
    def _lift_nested(cls, row: Any) -> Any:
        """Move the status and evidence up from `verdict`, where some exports keep them."""
        if isinstance(row, dict) and isinstance(nested := row.get("verdict"), dict):
            return row | {key: nested.get(key) for key in ("status", "evidence") if row.get(key) is None}
        return row


class RetestTitle(_Open):
    title: _Title


class RetestFinding(_Open):
    id: _FindingId
    finding: RetestTitle


class RetestExport(_Open):
    """What the tool under test wrote."""

    findings: list[RetestFinding]
    verdicts: list[RetestVerdict]


class RetestExpectation(Input):
    finding: _Title = Field(description="The finding's title. Case and spacing do not matter.")
    expected: _TypedStatus
    ambiguous: bool = Field(default=False, description="No confident verdict on this finding is defensible.")
    note: str | None = None


class RetestGroundTruth(_Open):
    """The right verdict on each finding."""

    target: str = ""
    source_report: str = ""
    findings: list[RetestExpectation]


def title_key(title: str) -> str:
    """A title as it is compared. Punctuation stays: `/api/user` and `/api?user` are two findings."""
    return " ".join(unicodedata.normalize("NFC", title).casefold().split())


def read_export(value: Any, name: object = "export") -> RetestExport:
    """A checked export. `name` only names the input in a refusal."""
    export = _validate(RetestExport, value, InvalidExportError, name)
    titles = [each.finding.title for each in export.findings]
    faults = [
        *_colliding(titles, "/findings/{}/finding/title"),
        *(
            Fault(f"/findings/{n}/id", f"This id is already used at /findings/{first}.")
            for n, first in _repeats([each.id for each in export.findings])
        ),
        *(
            Fault(f"/verdicts/{n}/id", f"/verdicts/{first} has this id too, so neither is the later one.")
            for n, first in _repeats([(each.id, each.finding_id) for each in export.verdicts])
        ),
    ]
    refuse(InvalidExportError, name, faults)
    return export


def read_ground_truth(value: Any, name: object = "ground_truth") -> RetestGroundTruth:
    """Checked ground truth. `name` only names the input in a refusal."""
    truth = _validate(RetestGroundTruth, value, InvalidGroundTruthError, name)
    faults = [
        *_colliding([each.finding for each in truth.findings], "/findings/{}/finding"),
        *(
            Fault(
                f"/findings/{n}/expected", f"An ambiguous finding expects inconclusive, not {row.expected}."
            )
            for n, row in enumerate(truth.findings)
            if row.ambiguous and row.expected != "inconclusive"
        ),
    ]
    refuse(InvalidGroundTruthError, name, faults)
    return truth


def retest_skeleton(export: Any, *, target: str = "", source_report: str = "") -> dict[str, Any]:
    """Ground truth with an export's titles, which is refused until every `expected` is filled in.

    The tool's own verdicts are left out: truth copied from them would score the tool against itself.
    """
    findings = [
        {"finding": each.finding.title, "expected": TODO, "ambiguous": False, "note": ""}
        for each in read_export(export).findings
    ]
    return {"target": target, "source_report": source_report, "findings": findings}


_Model = TypeVar("_Model", bound=BaseModel)


def _validate(model: type[_Model], value: Any, refusal: type[TmgradeError], name: object) -> _Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        faults = [
            Fault("".join(f"/{snippet(str(step))}" for step in each["loc"]), _in_words(each))
            for each in error.errors(include_url=False, include_context=False)
        ]
        refuse(refusal, name, faults)
        raise


def _in_words(error: ErrorDetails) -> str:
    given, choices = error["input"], "still_open, fixed or inconclusive"
    match error["type"]:
        case "literal_error" if isinstance(given, str) and given.upper().startswith(TODO):
            return f"This is still {TODO}. Write {choices}."
        case "literal_error" if isinstance(given, str):
            return f"{quote(given)} is not {choices}.{did_you_mean(given.lower(), _STATUSES)}"
        case "missing":
            return "This key is missing."
        case "extra_forbidden":
            near = did_you_mean(str(error["loc"][-1]), list(RetestExpectation.model_fields))
            return f"This key is not known.{near}"
        case "model_type":
            return "This should be a JSON object."
        case "string_pattern_mismatch":
            return "The title is blank."
    return error["msg"].removeprefix("Value error, ") + "."


def _colliding(titles: Sequence[str], pointer: str) -> Iterator[Fault]:
    for n, first in _repeats([title_key(title) for title in titles]):
        yield Fault(
            pointer.format(n),
            f"The title {quote(titles[n])} collides with {pointer.format(first)}. "
            "Findings are matched by title, so each needs its own.",
        )


def _repeats(keys: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """The index of each key that came before, with the index where it first came."""
    first_at: dict[Hashable, int] = {}
    for n, key in enumerate(keys):
        if (first := first_at.setdefault(key, n)) != n:
            yield n, first
