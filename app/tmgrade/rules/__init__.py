"""The checks on a prediction."""

from tmgrade.rules.engine import RuleResults, check, unreadable
from tmgrade.rules.export_check import check_export
from tmgrade.rules.model import Context
from tmgrade.rules.registry import describe_rule, describe_rules

__all__ = ["Context", "RuleResults", "check", "check_export", "describe_rule", "describe_rules", "unreadable"]
