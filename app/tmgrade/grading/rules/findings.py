"""Turning hits into findings: one for each cause, errors first, within the limit."""

from collections.abc import Hashable, Iterable
from typing import Any

from tmgrade.core.jsonio.paths import existing
from tmgrade.core.text.phrasing import plural
from tmgrade.grading.rules.model import ERROR, Hit, Rule
from tmgrade.reports.base import Severity
from tmgrade.reports.prediction import Finding

# A rule is stopped here, so that a flood of faults costs bounded time and memory.
MOST_HITS = 25_000
_MOST_COUNTED = 1_000


class Findings:
    def __init__(self, root: Any) -> None:
        """Start with no findings. `root` is the JSON that pointers lead into."""
        self._root = root
        self._failed: list[tuple[Rule[Any, Any], list[Hit]]] = []
        # For each cause, the pointers of the hits after its first.
        self._repeats: dict[Hashable, list[str]] = {}

    def add(self, rule: Rule[Any, Any], hits: Iterable[Hit]) -> bool:
        """Take a rule's hits, and say whether any had a new cause."""
        new = []
        for hit in hits:
            cause = hit.cause or hit.message
            if cause in self._repeats:
                self._repeats[cause].append(hit.pointer)
            else:
                self._repeats[cause] = []
                new.append(hit)
        if new:
            self._failed.append((rule, new))
        return bool(new)

    @property
    def severities(self) -> dict[str, Severity]:
        return {rule.id: rule.severity for rule, _ in self._failed}

    def listed(self, most: int) -> tuple[list[Finding], int]:
        """The findings up to a limit, and how many were left out."""
        failed = sorted(self._failed, key=lambda each: each[0].severity != ERROR)
        findings = []
        # One rule's flood must not hide the others, so each failed rule keeps a place in the list.
        spare = max(most - len(failed), 0)
        for rule, hits in failed[:most]:
            shown, fix = hits[: spare + 1], rule.info().fix
            spare -= len(shown) - 1
            findings += [self._finding(rule, hit, fix) for hit in shown]
        return findings, sum(len(hits) for _, hits in failed) - len(findings)

    def _finding(self, rule: Rule[Any, Any], hit: Hit, fix: str) -> Finding:
        pointer = existing(self._root, hit.pointer)
        return Finding(
            rule=rule.id,
            severity=rule.severity,
            pointer=pointer,
            message=hit.message + self._elsewhere(pointer, self._repeats[hit.cause or hit.message]),
            hint=(hit.hint() if callable(hit.hint) else hit.hint) or fix,
        )

    def _elsewhere(self, here: str, pointers: list[str]) -> str:
        others = dict.fromkeys(existing(self._root, pointer) for pointer in pointers[:2])
        shown = [pointer or "/" for pointer in others if pointer != here]
        if not shown:
            return ""
        rest = max(len(pointers) - 2, 0)
        more = f"over {_MOST_COUNTED:,} other places" if rest > _MOST_COUNTED else plural(rest, "other place")
        return f" Also at {', '.join(shown)}{f' and {more}' if rest else ''}."
