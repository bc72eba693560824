"""Every rule, in the order in which findings are listed: causes before their consequences."""

from tmgrade.errors import NotFoundError
from tmgrade.reports.rules import RuleInfo
from tmgrade.rules.families import (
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
from tmgrade.rules.model import Rule
from tmgrade.text.phrasing import did_you_mean, quote

FAMILIES = (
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
    exports,
)
ALL_RULES = tuple(each for family in FAMILIES for each in vars(family).values() if isinstance(each, Rule))
# Those that a grading runs.
RULES = tuple(rule for rule in ALL_RULES if rule.family != "exports")


def describe_rules() -> list[RuleInfo]:
    return [rule.info() for rule in ALL_RULES]


def describe_rule(rule_id: str) -> RuleInfo:
    by_id = {rule.id: rule for rule in ALL_RULES}
    if rule_id not in by_id:
        detail = f"There is no rule {quote(rule_id)}.{did_you_mean(rule_id, list(by_id))}"
        raise NotFoundError(detail, code="unknown-rule")
    return by_id[rule_id].info()
