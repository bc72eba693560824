"""What the rules say of themselves."""

from pydantic import Field

from tmgrade.reports.base import Model, Severity


class RuleInfo(Model):
    id: str = Field(examples=["unknown-referent"])
    severity: Severity = Field(description="An error makes a document invalid; a warning does not.")
    family: str = Field(examples=["threats"])
    summary: str = Field(description="What the rule finds.")
    why: str
    fix: str
    needs_gold: bool = Field(description="Whether the rule is skipped without a gold system.")
