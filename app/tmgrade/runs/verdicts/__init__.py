"""Verdicts on known threats from anyone but the matcher, and how far each judge can be trusted."""
