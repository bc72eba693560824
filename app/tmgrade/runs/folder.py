"""Grading a run folder with no server."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from tmgrade.core.errors import TmgradeError
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.core.vocabulary import Rubric
from tmgrade.gold.catalog import Catalog, load_catalog
from tmgrade.gold.loading import GoldSet, load_all_gold
from tmgrade.grading.matchers import MatcherChoice, choose_matcher
from tmgrade.grading.method import Method
from tmgrade.grading.prediction import grade_slot, with_reviews
from tmgrade.grading.rejudging import report_by, score_by
from tmgrade.grading.score import Score
from tmgrade.reports.answers import Answer
from tmgrade.reports.judges import MATCHER, JudgeVerdicts
from tmgrade.reports.prediction import Report
from tmgrade.reports.run import RunReport
from tmgrade.review.model import Reviewed
from tmgrade.runs.files import RunFolder, read_usage, scan_folder
from tmgrade.runs.plan import Plan, Slot, make_plan, subject_of
from tmgrade.runs.report import RunState, run_report
from tmgrade.runs.tally import Filled, tally_slots, trial_of
from tmgrade.runs.verdicts.checking import deciding_judge, prediction_judges, said_by
from tmgrade.runs.verdicts.files import VerdictFiles
from tmgrade.runs.verdicts.summary import RunVerdicts


def read_prediction(file: Path, limits: Limits = DEFAULT_LIMITS) -> bytes:
    """A file's bytes, or just enough of them to show that it is over the limit."""
    with file.open("rb") as stream:
        return stream.read(limits.max_body_bytes + 1)


@dataclass(frozen=True)
class GradedRun:
    """A graded run folder. `reports` and `scores` are the matcher's; all else is by the plan's judge."""

    name: str
    plan: Plan
    folder: RunFolder
    reports: dict[Slot, Report]
    scores: dict[Slot, Score]
    catalog: Catalog
    answers: Mapping[Slot, Sequence[Answer]] = field(default_factory=dict)

    @property
    def report(self) -> RunReport:
        slots = sorted(self.scores, key=trial_of)
        tallies = tally_slots(self.plan.gold, ((slot, Filled(self.scores[slot])) for slot in slots))
        reviewed = [self.reviewed(slot) for slot in sorted(self.answers)]
        verdicts = self.verdicts.of_run() if self.folder.path else RunVerdicts()
        state = RunState(
            self.name, self._plan_by_judge, tallies, reviewed, self.catalog.sha256, verdicts=verdicts
        )
        return run_report(state)

    @property
    def _plan_by_judge(self) -> Plan:
        """The plan, with its judge's name as the folder spells it."""
        return replace(
            self.plan, judge=deciding_judge(self.plan.judge, self.verdicts.kinds if self.folder.path else {})
        )

    def by(self, judge: str) -> "GradedRun":
        """The same run, with another judge's figures in its reports."""
        return replace(self, plan=replace(self.plan, judge=judge))

    @property
    def verdicts(self) -> VerdictFiles:
        """Judges' verdicts, to read and to add to. Reports show them as soon as they are written."""
        if self.folder.path is None:
            raise TmgradeError("Verdicts are kept in a run folder, and this is a single file.")
        return VerdictFiles(self.folder.path, self.plan.gold, self.scores)

    def reviewed(self, slot: Slot) -> Reviewed:
        subject = subject_of(slot, self.scores[slot], self.plan.gold[slot.system_id])
        return Reviewed(subject, self.answers.get(slot, ()))

    def prediction(self, slot: Slot) -> Report:
        """One slot's report, with its reviews and judges."""
        gold, score, given = self.plan.gold[slot.system_id], self.scores[slot], self._given(slot)
        own = said_by(self._plan_by_judge.judge, given)
        report = report_by(
            own, self.reports[slot], score, gold, lambda: read_prediction(self.folder.files[slot])
        )
        judges = prediction_judges(given, gold, score)
        return with_reviews(report, self.reviewed(slot)).model_copy(update={"judges": judges})

    def judged_scores(self) -> list[tuple[Slot, Score]]:
        judge = self._plan_by_judge.judge
        return [
            (slot, score_by(said_by(judge, self._given(slot)), score, self.plan.gold[slot.system_id]))
            for slot, score in self.scores.items()
        ]

    def _given(self, slot: Slot) -> list[JudgeVerdicts]:
        return self.verdicts.read(slot) if self.folder.path else []


def grade_run(
    path: str | PathLike[str],
    gold: GoldSet | None = None,
    *,
    catalog: Catalog | None = None,
    systems: Sequence[str] | None = None,
    formats: Sequence[str] | None = None,
    trials: int = 1,
    limits: Limits = DEFAULT_LIMITS,
    suite: str | None = None,
    rubric: Rubric | None = None,
    matcher: MatcherChoice = "built-in",
    judge: str = MATCHER,
    fields: Mapping[str, str] | None = None,
) -> GradedRun:
    """Grade a run folder. By default it is expected to hold the bundled default suite in three formats."""
    plan = make_plan(
        load_all_gold() if gold is None else gold, systems, formats, trials, suite=suite, rubric=rubric
    )
    method = Method(
        plan.rubric,
        choose_matcher(matcher, plan.gold.values()),
        catalog or load_catalog(),
        limits,
        fields or {},
    )
    plan = replace(plan, matcher=method.matcher.identity, judge=judge, fields=method.fields)
    folder = scan_folder(Path(path), plan.gold, plan.formats, plan.trials, plan.rubric)
    run = GradedRun(Path(path).resolve().name, plan, folder, {}, {}, method.catalog)
    for slot, file in sorted(folder.files.items()):
        try:
            data = read_prediction(file, limits)
        except OSError as error:
            folder.ignored.append(f"{file} cannot be opened ({error.strerror}), so its slot is missing.")
            continue
        graded = grade_slot(data, plan.gold[slot.system_id], slot.format, method, usage=read_usage(file))
        assert graded.score is not None
        run.reports[slot], run.scores[slot] = graded.report, graded.score
    return run
