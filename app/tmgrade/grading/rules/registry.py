"""Every rule, in the order in which findings are listed: causes before their consequences."""

from typing import Any

from tmgrade.core.errors import NotFoundError
from tmgrade.core.text.phrasing import did_you_mean, quote
from tmgrade.grading.rules import content, reading
from tmgrade.grading.rules.families import (
    composition,
    context,
    controls,
    document,
    exports,
    inventory,
    phantom,
    phases,
    qa,
    replicas,
    report,
    schema,
    sources,
    stride,
    threats,
    tracks,
    workflow,
)
from tmgrade.grading.rules.model import Family, PackFamily
from tmgrade.reports.rules import RuleInfo

_PACK_MODULES = (
    document,
    schema,
    inventory,
    context,
    controls,
    threats,
    replicas,
    phases,
    stride,
    phantom,
    composition,
    sources,
    tracks,
    workflow,
    report,
    qa,
)
PACK_FAMILIES: list[PackFamily] = [module.family for module in _PACK_MODULES]
FAMILIES: list[Family[Any, Any]] = [reading.family, content.family, *PACK_FAMILIES, exports.family]
ALL_RULES = tuple(rule for family in FAMILIES for rule in family.rules)
# Those that the rubric `full` runs.
RULES = tuple(rule for family in PACK_FAMILIES for rule in family.rules)


def describe_rules() -> list[RuleInfo]:
    return [rule.info() for rule in ALL_RULES]


def describe_rule(rule_id: str) -> RuleInfo:
    by_id = {rule.id: rule for rule in ALL_RULES}
    if rule_id not in by_id:
        detail = f"There is no rule {quote(rule_id)}.{did_you_mean(rule_id, list(by_id))}"
        raise NotFoundError(detail, code="unknown-rule")
    return by_id[rule_id].info()
