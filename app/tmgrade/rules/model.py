"""What a rule is, what it is given and what it yields."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

from tmgrade.document import Document
from tmgrade.gold import Element, Gold
from tmgrade.gold.catalog import Catalog
from tmgrade.matching.alignment import Alignment
from tmgrade.reports.base import Severity
from tmgrade.reports.rules import RuleInfo

ERROR: Final = "error"
WARNING: Final = "warning"


@dataclass(frozen=True)
class Context:
    """What a document is checked against. `alignment` holds the gold, and is None without one."""

    alignment: Alignment | None
    catalog: Catalog
    format: str | None

    @property
    def gold(self) -> Gold:
        """For rules that need gold, which run only when there is one."""
        assert self.alignment is not None
        return self.alignment.gold

    def in_gold(self, key: str) -> Element | None:
        """The gold element that a normalised reference stands for."""
        return self.alignment.resolve(key) if self.alignment else None


class Hit(NamedTuple):
    """One fault. `pointer` may name an absent key; the finding then points at what holds it.

    A hint that takes work is a function, called only if the finding is listed; with none, the rule's fix
    is the hint. Hits with one `cause`, by default their message, become one finding.
    """

    pointer: str
    message: str
    hint: str | Callable[[], str] = ""
    cause: Hashable = None


Check = Callable[..., Iterable[Hit]]


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    severity: Severity
    check: Check
    takes_context: bool
    over: Sequence[str]
    when: Callable[[Document], object] | None
    needs: Sequence[str]
    after: frozenset[str]
    needs_gold: bool

    @property
    def family(self) -> str:
        return self.check.__module__.rpartition(".")[2]

    def info(self) -> RuleInfo:
        text = " ".join((self.check.__doc__ or "").split())
        summary, why, fix = [*re.split(r" (?:Why|Fix): ", text), "", ""][:3]
        return RuleInfo(
            id=self.id,
            severity=self.severity,
            family=self.family,
            summary=summary,
            why=why,
            fix=fix,
            needs_gold=self.needs_gold,
        )


def rule(
    id: str,
    severity: Severity,
    *,
    over: Sequence[str] = (),
    when: Callable[[Document], object] | None = None,
    needs: Sequence[str] = (),
    after: Sequence[str] = (),
    needs_gold: bool = False,
) -> Callable[[Check], Rule]:
    """Make a rule of a function of the document, and of the `Context` if it takes that too.

    Its docstring is its manual: a summary, then `Why:`, then `Fix:`. It does not apply unless the document
    has something at one of the paths in `over`, and `when` holds. It is skipped where the schema refuses
    a path that it `needs`, or where one of the earlier rules in `after` has already found the cause.
    """

    def make(check: Check) -> Rule:
        takes_context = check.__code__.co_argcount == 2
        return Rule(id, severity, check, takes_context, over, when, needs, frozenset(after), needs_gold)

    return make
