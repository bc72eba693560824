"""Routes that explain the rules."""

from typing import Annotated

from fastapi import Path

from tmgrade.grading.rules import describe_rule, describe_rules
from tmgrade.reports.resources import Page
from tmgrade.reports.rules import RuleInfo
from tmgrade.server.api.routing import make_router, needs

router = make_router("rules")
_ANYONE = needs("read", "submit", "review", "judge")


@router.get("/v1/rules", openapi_extra=_ANYONE)
def list_rules() -> Page[RuleInfo]:
    """Every rule with its why and its fix, on one page."""
    return Page(items=describe_rules(), next_cursor=None)


@router.get("/v1/rules/{rule}", openapi_extra=_ANYONE)
def get_rule(rule: Annotated[str, Path(examples=["unknown-referent"])]) -> RuleInfo:
    """The rule that a finding names."""
    return describe_rule(rule)
