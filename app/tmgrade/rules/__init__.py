"""The checks on a prediction."""

from tmgrade.rules.engine import Verdict, check, unreadable
from tmgrade.rules.model import Context
from tmgrade.rules.registry import describe_rule, describe_rules

__all__ = ["Context", "Verdict", "check", "describe_rule", "describe_rules", "unreadable"]
