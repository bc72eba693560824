"""The calls that a judge still has to make, and storing what it answers.

A cell is one question about one prediction: a known threat, a ruled-out threat, or one threat's standing.
"""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tmgrade.core.errors import ConflictError
from tmgrade.core.text.phrasing import plural, quote
from tmgrade.reports.judges import PinnedRuledOut, PinnedThreat, Standing, Verdict
from tmgrade.reports.resources import ThreatAsRead
from tmgrade.runner.calling.batch import Job
from tmgrade.runner.calling.call import Failure, Outcome
from tmgrade.runner.judging.merging import is_unproven, merged_verdicts, standing_of
from tmgrade.runner.judging.predictions import JudgeTarget
from tmgrade.runner.judging.reply import Reply, read_reply
from tmgrade.runner.judging.request import PROMPT_VERSION, JudgeRequest


class Form(NamedTuple):
    """What a judge answers beside known threats. What it has never given is not asked for a second time."""

    standings_and_ruled_out: bool
    mitigations: bool


FULL_FORM, SHORT_FORM = Form(True, True), Form(False, False)


class JudgeWork:
    """One model's work on some predictions. What it stores is also added to each target's `given`."""

    def __init__(self, model: str, targets: Iterable[JudgeTarget], shown: Form = SHORT_FORM) -> None:
        self._predictions = [_Prediction(model, target) for target in targets]
        self._shown_before = shown
        # The verdicts on an empty prediction are not the judge's own.
        self._asked = [each.target for each in self._predictions if each.threats]

    @property
    def shown(self) -> Form:
        """What the judge has been seen to answer, here or in the earlier work that gave `shown`."""
        verdicts = [verdict for target in self._asked for verdict in target.given.verdicts]
        ruled_out = {each.wording for target in self._asked for each in target.pinned.ruled_out}
        return Form(
            self._shown_before.standings_and_ruled_out
            or any(target.given.threats for target in self._asked)
            or any(each.mitigated is not None or each.wording in ruled_out for each in verdicts),
            self._shown_before.mitigations
            or any(each.mitigated is not None for each in verdicts if each.threat_id),
        )

    @property
    def form(self) -> Form:
        """What the judge is expected to answer: everything, until its verdicts show otherwise."""
        return self.shown if any(target.given.verdicts for target in self._asked) else FULL_FORM

    @property
    def cells(self) -> int:
        form = self.form
        return sum(len(each.known(form)) + len(each.needing_standings(form)) for each in self._predictions)

    @property
    def unjudged(self) -> int:
        form = self.form
        return sum(len(each.open_known(form)) + len(each.open_threats(form)) for each in self._predictions)

    @property
    def is_done(self) -> bool:
        return not self.unjudged

    def jobs(self) -> list[Job]:
        form = self.form
        return [job for each in self._predictions for job in each.jobs(form)]

    def second_jobs(self) -> list[Job]:
        """The calls that ask again about threats called contradicted with no quote from the task."""
        return [job for each in self._predictions for job in each.second_jobs()]

    def judge_the_empty(self) -> None:
        for each in self._predictions:
            if not each.threats:
                missed = partial(Verdict, threat_id=None, reason="The prediction has no threats.")
                each.store(
                    [missed(known_id=it.id, wording=it.wording) for it in each.open_known(FULL_FORM)], []
                )


class _Prediction:
    """One prediction's open cells, and the replies about it that have come so far."""

    def __init__(self, model: str, target: JudgeTarget) -> None:
        self.target, self._author = target, {"model": model, "prompt_version": PROMPT_VERSION}
        for other in target.given.verdicts + target.given.threats:
            if other.model_dump(include=set(self._author)) != self._author:
                raise ConflictError(
                    f"The judge {quote(target.given.judge)} has verdicts from {other.model or 'elsewhere'} "
                    f"with the prompt {other.prompt_version or 'unknown'}. Choose another name.",
                    code="judge-differs",
                )
        place = {id: n for n, id in enumerate(target.threats.review_order)}
        self.threats = sorted(target.threats.items, key=lambda threat: place[threat.id])
        self._answered: list[tuple[JudgeRequest, Reply]] = []
        self._rejected_quotes: dict[str, str] = {}
        self._lock = threading.Lock()

    def known(self, form: Form) -> list[PinnedThreat | PinnedRuledOut]:
        pinned = self.target.pinned
        return [*pinned.items, *(pinned.ruled_out if form.standings_and_ruled_out else ())]

    def needing_standings(self, form: Form) -> list[ThreatAsRead]:
        return self.threats if self.target.pinned.task and form.standings_and_ruled_out else []

    def open_known(self, form: Form) -> list[PinnedThreat | PinnedRuledOut]:
        given = self.target.given.verdicts
        done = {each.known_id for each in given}
        if form.mitigations:
            silent = {each.known_id for each in given if each.threat_id and each.mitigated is None}
            done -= silent & {each.id for each in self.target.pinned.items}
        return [each for each in self.known(form) if each.id not in done]

    def open_threats(self, form: Form) -> list[ThreatAsRead]:
        done = {each.threat_id for each in self.target.given.threats}
        return [each for each in self.needing_standings(form) if each.id not in done]

    def jobs(self, form: Form) -> list[Job]:
        """A call that has to be made anyway asks the whole question, whatever the judge's form."""
        if self.open_known(form):
            return self._jobs(self.open_known(form._replace(standings_and_ruled_out=True)), self.threats)
        return self._jobs([], self.open_threats(form))

    def second_jobs(self) -> list[Job]:
        again = [each for each in self.open_threats(FULL_FORM) if each.id in self._rejected_quotes]
        return self._jobs([], again)

    def store(self, verdicts: list[Verdict], standings: list[Standing]) -> None:
        if verdicts or standings:
            stamp = self._author | {"wording": self.target.pinned.task_wording}
            verdicts = [each.model_copy(update=self._author) for each in verdicts]
            standings = [each.model_copy(update=stamp) for each in standings]
            self.target.store(verdicts, standings)
            given = self.target.given
            given.verdicts = list({each.known_id: each for each in given.verdicts + verdicts}.values())
            given.threats += standings

    def _jobs(self, known: Sequence[PinnedThreat | PinnedRuledOut], threats: list[ThreatAsRead]) -> list[Job]:
        pinned = self.target.pinned
        whole = JudgeRequest(pinned.system_name, pinned.task, known, threats, dict(self._rejected_quotes))
        parts = whole.split()
        return [
            Job(
                self.target.label + (f", part {n} of {len(parts)}" if len(parts) > 1 else ""),
                part.call,
                partial(self._keep, whole, part),
            )
            for n, part in enumerate(parts, 1)
        ]

    def _keep(self, whole: JudgeRequest, part: JudgeRequest, outcome: Outcome) -> Outcome:
        if outcome.failure:
            return outcome
        reply = read_reply(outcome.content, part)
        with self._lock:
            self._answered.append((part, reply))
            self.store(self._verdicts(whole), self._standings(part, reply))
        if lacking := self._lacking(part, reply):
            said = quote(outcome.content.decode(errors="replace"))
            detail = f"No clear answer on {plural(lacking, 'cell')} in {said}."
            return replace(outcome, failure=Failure.NONSENSE, detail=detail)
        return outcome

    def _verdicts(self, whole: JudgeRequest) -> list[Verdict]:
        """The verdicts that the replies so far change. Each reply may move a credit, so all are merged."""
        given = {each.known_id: each for each in self.target.given.verdicts}
        earlier = [given[each.id] for each in self.target.pinned.items if each.id in given]
        merged = merged_verdicts(whole, self._answered, earlier)
        return [each for each in merged if each.model_copy(update=self._author) != given.get(each.known_id)]

    def _standings(self, part: JudgeRequest, reply: Reply) -> list[Standing]:
        standings = []
        for claim in filter(None, (reply.standings.get(each.id) for each in self.open_threats(FULL_FORM))):
            if is_unproven(claim, part.task) and claim.id not in part.rejected_quotes:
                self._rejected_quotes[claim.id] = claim.quote
            else:
                standings.append(standing_of(claim, part.task))
        return standings

    def _lacking(self, part: JudgeRequest, reply: Reply) -> int:
        form = FULL_FORM if reply.is_full or not reply.verdicts else SHORT_FORM
        known = {each.id for each in self.known(form)} & {each.id for each in part.known}
        threats = {each.id for each in self.open_threats(form)} & {each.id for each in part.threats}
        return len(known - reply.verdicts.keys()) + len(threats - reply.standings.keys())
