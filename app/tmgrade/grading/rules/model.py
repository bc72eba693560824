"""What a rule is, what it is given and what it yields."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, Generic, NamedTuple, TypedDict, TypeVar, Unpack

from tmgrade.formats.dialects.pack import Document
from tmgrade.gold import Element, Gold
from tmgrade.gold.catalog import Catalog
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.reports.base import Severity
from tmgrade.reports.rules import RuleInfo

ERROR: Final = "error"
WARNING: Final = "warning"

Subject = TypeVar("Subject")
Given = TypeVar("Given")


@dataclass(frozen=True)
class Context:
    """What a document is checked against. `alignment` holds the gold, and is None without one."""

    alignment: Alignment | None
    catalog: Catalog
    format: str | None

    @property
    def gold(self) -> Gold:
        """The gold system. Only a rule that needs gold may ask, and it runs only when there is one."""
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


@dataclass(frozen=True, slots=True)
class Rule(Generic[Subject, Given]):
    """A check on a subject, such as a document, given something to hold it against."""

    id: str
    severity: Severity
    family: str
    manual: str
    check: Callable[[Subject, Given], Iterable[Hit]]
    over: Sequence[str] = ()
    when: Callable[[Document], object] | None = None
    needs: Sequence[str] = ()
    after: Sequence[str] = ()
    needs_gold: bool = False

    def info(self) -> RuleInfo:
        summary, why, fix = [*re.split(r" (?:Why|Fix): ", " ".join(self.manual.split())), "", ""][:3]
        return RuleInfo(
            id=self.id,
            severity=self.severity,
            family=self.family,
            summary=summary,
            why=why,
            fix=fix,
            needs_gold=self.needs_gold,
        )


class Conditions(TypedDict, total=False):
    """When a rule runs.

    It does not apply unless the document has something at one of the paths in `over`, and `when` holds.
    It is skipped where the schema refuses a path that it `needs`, where one of the earlier rules in
    `after` has already found the cause, and where it `needs_gold` and there is none.
    """

    over: Sequence[str]
    when: Callable[[Document], object]
    needs: Sequence[str]
    after: Sequence[str]
    needs_gold: bool


@dataclass
class Family(Generic[Subject, Given]):
    """One section of the manual, with its rules in the order in which they run.

    A rule's docstring is its manual: a summary, then `Why:`, then `Fix:`.
    """

    name: str
    title: str
    rules: list[Rule[Subject, Given]] = field(default_factory=list)

    def rule(
        self, id: str, severity: Severity, **conditions: Unpack[Conditions]
    ) -> Callable[[Callable[[Subject], Iterable[Hit]]], Rule[Subject, Given]]:
        """Declare a rule that reads only its subject."""
        return lambda check: self._add(
            Rule(id, severity, self.name, check.__doc__ or "", lambda it, _: check(it), **conditions)
        )

    def rule_given(
        self, id: str, severity: Severity, **conditions: Unpack[Conditions]
    ) -> Callable[[Callable[[Subject, Given], Iterable[Hit]]], Rule[Subject, Given]]:
        """Declare a rule that also reads what the subject is held against."""
        return lambda check: self._add(
            Rule(id, severity, self.name, check.__doc__ or "", check, **conditions)
        )

    def _add(self, rule: Rule[Subject, Given]) -> Rule[Subject, Given]:
        self.rules.append(rule)
        return rule


PackFamily = Family[Document, Context]
