from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """How much one document may ask of the grader."""

    max_body_bytes: int = 16 * 1024 * 1024
    max_depth: int = 64
    max_items: int = 20_000
    max_values: int = 2_000_000
    max_findings: int = 500


DEFAULT_LIMITS = Limits()
MOST_TRIALS = 10_000
