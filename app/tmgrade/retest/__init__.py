"""Retest verdicts: how often a tool that re-checks reported findings says the right thing about them."""

from tmgrade.retest.inputs import retest_skeleton
from tmgrade.retest.scoring import RetestReport, score_retest

__all__ = ["RetestReport", "retest_skeleton", "score_retest"]
