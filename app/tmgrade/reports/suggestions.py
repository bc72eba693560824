"""Drafts of what gold could learn from runs, for a person to accept."""

from pydantic import Field

from tmgrade.core.vocabulary import ThreatSeverity
from tmgrade.reports.base import Model


class DraftThreat(Model):
    """A known or ruled-out threat as `threats.json` takes it, once its empty fields are left out."""

    id: str
    title: str = ""
    description: str
    because: str = Field(default="", description="For a ruled-out threat, the words of the task against it.")
    severity: ThreatSeverity | None = None
    on: list[str] = Field(default_factory=list)
    stride: list[str] = Field(default_factory=list)
    examples: list[str] = Field(default_factory=list, description="Other threats that were pooled with it.")
    notes: str = Field(description="Where it comes from.")


class SystemDrafts(Model):
    threats: list[DraftThreat] = Field(default_factory=list)
    ruled_out: list[DraftThreat] = Field(default_factory=list)
    examples: dict[str, list[str]] = Field(default_factory=dict, description="By known threat's id.")
    aliases: dict[str, list[str]] = Field(default_factory=dict, description="By gold element's id.")


class Suggestions(Model):
    run: str = Field(description="The runs' names, comma-separated.")
    systems: dict[str, SystemDrafts] = Field(description="Only those with a draft.")
