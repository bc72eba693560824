"""A run's predictions as a judge needs them, from a server or a folder, and the calls that are left."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from tmgrade.client import Client
from tmgrade.core.errors import ConflictError
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.phrasing import plural, quote
from tmgrade.grading.threats import read_threats
from tmgrade.reports.judges import JudgeVerdicts, PinnedThreats, Verdict
from tmgrade.reports.resources import ThreatAsRead
from tmgrade.review.model import reviewer_key
from tmgrade.runner.calling.batch import Job
from tmgrade.runner.calling.call import Failure, Outcome
from tmgrade.runner.judging.request import PROMPT_VERSION, JudgeRequest
from tmgrade.runs.folder import GradedRun, read_prediction
from tmgrade.runs.plan import Slot
from tmgrade.runs.verdicts.checking import pinned_threats


class JudgeTarget(NamedTuple):
    """One prediction, the judge's verdicts on it so far, and how to add to them."""

    label: str
    known: PinnedThreats
    threats: Sequence[ThreatAsRead]
    given: Sequence[Verdict]
    store: Callable[[Sequence[Verdict]], object]


def server_targets(client: Client, run: str, judge: str) -> Iterator[JudgeTarget]:
    graded = [each for each in client.predictions(run, current=True) if each.status == "graded"]
    for slot, id in sorted((Slot(it.system_id, it.format, it.trial), it.id) for it in graded):
        if (known := client.pinned_threats(id)).items:
            given = _given_by(judge, client.verdicts(id, judge).judges)
            store = partial(client.put_verdicts, id, judge)
            yield JudgeTarget(str(slot), known, client.threats(id).items, given, store)


def folder_targets(run: GradedRun, judge: str) -> Iterator[JudgeTarget]:
    for slot, report in run.reports.items():
        gold = run.plan.gold[slot.system_id]
        if report.status == "graded" and gold.known_threats:
            data = read_prediction(run.folder.files[slot])
            threats = read_threats(data, None, run.plan.rubric, DEFAULT_LIMITS).items
            given = _given_by(judge, run.verdicts.read(slot))
            store = partial(run.verdicts.merge, slot, judge, "model")
            yield JudgeTarget(str(slot), pinned_threats(gold), threats, given, store)


def _given_by(judge: str, judges: Iterable[JudgeVerdicts]) -> list[Verdict]:
    return [it for each in judges if reviewer_key(each.judge) == reviewer_key(judge) for it in each.verdicts]


@dataclass
class JudgeWork:
    """The cells that one model has to judge, and those that it has."""

    model: str
    jobs: list[Job] = field(default_factory=list)
    cells: int = 0
    _judged: list[Verdict] = field(default_factory=list)
    _empty: list[tuple[JudgeTarget, JudgeRequest]] = field(default_factory=list)

    @property
    def judged(self) -> int:
        return len(self._judged)

    @property
    def is_done(self) -> bool:
        return self.judged == self.cells

    def add(self, target: JudgeTarget) -> None:
        """One name stands for one model and prompt, so others' verdicts under it are refused."""
        own = [it for it in target.given if (it.model, it.prompt_version) == (self.model, PROMPT_VERSION)]
        if other := next((it for it in target.given if it not in own), None):
            raise ConflictError(
                f"This judge's name has verdicts from {other.model or 'elsewhere'} with the prompt "
                f"{other.prompt_version or 'unknown'}. Choose another --name.",
                code="judge-differs",
            )
        self.cells += len(target.known.items)
        self._judged += own
        done, taken = {it.known_id for it in own}, {it.threat_id for it in own if it.threat_id}
        if left := [known for known in target.known.items if known.id not in done]:
            request = JudgeRequest(target.known.system_name, left, target.threats, taken)
            if target.threats:
                self.jobs.append(Job(target.label, request.call, partial(self._keep, target, request)))
            else:
                self._empty.append((target, request))

    def judge_the_empty(self) -> None:
        for target, request in self._empty:
            self._store(target, request.verdicts_unasked(self.model))

    def _keep(self, target: JudgeTarget, request: JudgeRequest, outcome: Outcome) -> Outcome:
        if outcome.failure:
            return outcome
        if verdicts := request.verdicts(outcome.content, self.model):
            self._store(target, verdicts)
        if lacking := len(request.known) - len(verdicts):
            said = quote(outcome.content.decode(errors="replace"))
            detail = f"No clear verdict on {plural(lacking, 'known threat')} in {said}."
            return replace(outcome, failure=Failure.NONSENSE, detail=detail)
        return outcome

    def _store(self, target: JudgeTarget, verdicts: list[Verdict]) -> None:
        target.store(verdicts)
        self._judged.extend(verdicts)
