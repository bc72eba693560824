"""What a model judge still has to judge. It shows no figure, so the scope `judge` is enough to ask."""

from tmgrade.gold import Gold
from tmgrade.reports.judges import RunToJudge, UnjudgedPrediction
from tmgrade.review.model import reviewer_key
from tmgrade.runs.verdicts.checking import enrolled_name, said_by
from tmgrade.runs.verdicts.totals import JudgedSlot
from tmgrade.server.service.access import Caller, require_judge
from tmgrade.server.service.core import Service, get_run
from tmgrade.server.store import predictions, runs, verdicts


def runs_naming(service: Service, caller: Caller, judge: str) -> list[RunToJudge]:
    """The runs whose judge this is, oldest first."""
    with service.db.read() as conn:
        require_judge(conn, caller, judge)
        names = [each for each in runs.judges(conn) if reviewer_key(each) == reviewer_key(judge)]
        return [RunToJudge(run=run, tag=tag) for run, tag in runs.tags(conn, names)]


def unjudged(service: Service, caller: Caller, name: str, judge: str) -> list[UnjudgedPrediction]:
    """A run's current, readable predictions on which the judge has left something unanswered."""
    with service.db.read() as conn:
        require_judge(conn, caller, judge)
        run = get_run(conn, name)
        judge, gold = enrolled_name(judge, "model", verdicts.kinds(conn, run)), runs.gold(conn, run)
        current = list(predictions.in_run(conn, run, is_current=True))
        return [
            UnjudgedPrediction(id=prediction.id, **prediction.slot._asdict())
            for prediction, judged in zip(current, verdicts.judged_slots(conn, current, gold), strict=True)
            if _is_open(judged, judge, gold[prediction.slot.system_id])
        ]


def _is_open(judged: JudgedSlot, judge: str, gold: Gold) -> bool:
    given = said_by(judge, judged.judges)
    cells = len(gold.known_threats) + len(gold.ruled_out) + (len(judged.score.threats) if gold.task else 0)
    known = {each.id for each in gold.known_threats}
    whole = [
        it for it in given.verdicts if not (it.known_id in known and it.threat_id and it.mitigated is None)
    ]
    return judged.score.status == "graded" and len(whole) + len(given.threats) < cells
