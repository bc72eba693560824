"""What the rules say of themselves, and of an export."""

from typing import Literal

from pydantic import Field

from tmgrade.reports.base import Model, Severity
from tmgrade.reports.prediction import Finding


class RuleInfo(Model):
    id: str = Field(examples=["unknown-referent"])
    severity: Severity = Field(description="An error makes a document invalid; a warning does not.")
    family: str = Field(examples=["threats"])
    summary: str = Field(description="What the rule finds.")
    why: str
    fix: str
    needs_gold: bool = Field(description="Whether the rule is skipped without a gold system.")


class ExportCheck(Model):
    """How a pipeline's own export compares with its stored document. Pointers are into the document."""

    kind: Literal["md", "json", "csv", "mmd"]
    valid: bool = Field(description="True when no finding is an error.")
    findings: list[Finding]
    findings_omitted: int = Field(description="Findings beyond the limit on those listed.")
