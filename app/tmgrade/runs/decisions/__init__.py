"""Comparing runs, and holding one to a gate."""
