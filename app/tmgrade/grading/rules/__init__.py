"""The checks on a prediction."""

from tmgrade.grading.rules.engine import RuleResults, check, unreadable
from tmgrade.grading.rules.export_check import check_export
from tmgrade.grading.rules.model import Context
from tmgrade.grading.rules.registry import describe_rule, describe_rules

__all__ = ["Context", "RuleResults", "check", "check_export", "describe_rule", "describe_rules", "unreadable"]
